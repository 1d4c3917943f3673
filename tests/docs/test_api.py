"""Runs the examples of docs/api.md as they stand, but for a tiny model in the hub's place."""

import csv
import json
import re
import shlex
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import deontic_jax
from tests.docs.pages import ROOT, blocks, sections

SECTIONS = sections(ROOT / "docs" / "api.md")


@pytest.fixture
def run(tiny_nli, deontic, tmp_path, monkeypatch, registries):
    """Gives the names that a section defines. A block that begins with a file's name is saved."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(heading):
        names = {}
        for language, code in blocks(SECTIONS[heading]):
            if language == "sh":
                for line in code.splitlines():
                    status, names["printed"], errors = deontic(*shlex.split(line)[1:])
                    assert status == 0, errors
            elif file := re.match(r"# (\w+\.py)\n", code):
                Path(file[1]).write_text(code)
            else:
                hub_id = r"(?:sentence-transformers|MoritzLaurer)/[\w-]+"
                exec(re.sub(hub_id, str(tiny_nli), code), names)
        return names

    return run


def test_the_table_lists_the_public_names():
    rows = re.findall(r"^\| (`.*?) \|", SECTIONS["Public names"], re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", " ".join(rows))) == sorted(deontic_jax.__all__)


def test_an_optax_loop_fits_its_batch(run):
    assert run("Our encoder in your optax loop")["predicted"].tolist() == [0, 1, 0, 1]


def test_the_judge_rewards_a_distribution_over_words(run, tiny_nli, monkeypatch):
    monkeypatch.setattr("deontic_jax.judging.judge.DEFAULT_MODEL", str(tiny_nli))
    names = run("The judge as a reward")
    verdict = names["judge"]("Never eat meat unless you are ill.", "Ann eats meat.")
    reward = names["reward"](names["logits"], names["judge"].params)
    assert [*names["p_comply"], reward] == pytest.approx([verdict.p_comply] * 2, abs=1e-4)
    assert np.isfinite(names["grads"]).all() and np.any(names["grads"], axis=1).all()


def test_each_word_of_an_action_gets_an_attribution(run):
    words, scores = zip(*run("Word attributions for a verdict")["attributions"], strict=True)
    assert words == ("ann", "eats", "the", "meat", ".")
    assert np.isfinite(scores).all() and all(scores)


def test_the_elbo_reaches_the_words_that_an_own_encoder_read(run):
    grads = np.asarray(run("NormMark over your encoder")["grads"]["words"])
    assert np.isfinite(grads).all()
    assert np.flatnonzero(grads.any(1)).tolist() == [1, 5, 7, 9]


def test_the_tagger_streams_under_jit(run, tagger_run, tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "tagger").symlink_to(tagger_run)
    assert run("The streaming tagger under `jit`")["heard"] == ["greeting", "request"]


def test_a_new_corpus_trains_a_tagger(run):
    run("A new corpus")
    tagger = deontic_jax.Tagger("runs/helpdesk")
    assert tagger.labels == ("greeting", "none", "request")
    assert [tag.predicted for tag in tagger(["Hello", "Please help"])] == ["greeting", "request"]


def test_a_new_task_is_swept_and_reported(run):
    run("A new task")
    names = run("A new sweep")
    by_rows = {
        results["counts"]["train"]["rows"]: results["test"]["accuracy"]
        for path in Path("runs/rows/runs").glob("*/results.json")
        for results in [json.loads(path.read_text())]
    }
    assert by_rows[4] < 90 and by_rows[500] == 100
    assert "500 rows" in names["printed"] and "100.0" in names["printed"]
    assert names["accuracy"] == {f"{rows} rows": score for rows, score in by_rows.items()}
    with Path("runs/rows/report/differences.csv").open() as file:
        (gain,) = csv.DictReader(file)
    assert 0 < float(gain["low"]) < 100 - by_rows[4] < float(gain["high"])


def test_a_model_runs_on_a_mesh(run):
    names = run("On a mesh")
    plain = names["model"].apply({"params": names["params"]}, **jax.device_get(names["batch"]))
    np.testing.assert_allclose(names["states"], plain, atol=1e-5)


def test_an_nnx_module_gets_gradients_for_its_prompt_and_our_weights(run):
    grads = run("Inside Flax NNX")["grads"]
    assert np.abs(grads["prompt"][...]).min() > 0
    assert np.any(grads["weights"]["layer_0"]["attention"]["query"]["kernel"][...])
