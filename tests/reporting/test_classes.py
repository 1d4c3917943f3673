import json

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from tests.conftest import small_talk


def test_evaluate_gives_each_class_its_scores_and_intervals(tagger_run, deontic, jsonl, tmp_path):
    dialogues, rng = small_talk(60, 7), np.random.default_rng(0)
    for turn in (turn for dialogue in dialogues for turn in dialogue["turns"]):
        turn["label"] = rng.choice([turn["label"], "request", "joke"], p=[0.7, 0.2, 0.1])
    flags = "--model", tagger_run, "--format", "json", "--predictions", tmp_path / "tags.jsonl"
    _, out, _ = deontic("evaluate", jsonl("noisy.jsonl", dialogues), *flags)
    rows = {row["score"]: row for row in json.loads(out)}
    tags = list(map(json.loads, (tmp_path / "tags.jsonl").read_text().splitlines()))
    gold, predicted = (np.array([tag[key] for tag in tags]) for key in ("label", "predicted"))

    expected = precision_recall_fscore_support(gold, predicted, zero_division=0)
    for label, *scores, size in zip(sorted(set(gold)), *expected, strict=True):
        for name, score in zip(("precision", "recall", "f1"), scores, strict=True):
            row = rows[f"{name}_{label}"]
            assert (row["value"], row["rows"]) == (pytest.approx(100 * score, abs=0.01), size)
            assert row["low"] <= row["value"] <= row["high"]

    width = 2 * 196 * np.std(gold == predicted) / len(gold) ** 0.5  # The turns are independent.
    assert rows["accuracy"]["high"] - rows["accuracy"]["low"] == pytest.approx(width, rel=0.25)
    error = rows["calibration_error"]
    assert 10 < error["low"] < error["value"] < error["high"]
