import json

import numpy as np
import pytest

from deontic_jax import InputError, Point, Sweep, Tagger, run_sweep, train
from deontic_jax.api.checking import Checker
from deontic_jax.api.tasks import entry
from deontic_jax.tagging.described import Described
from tests.conftest import PHRASES, small_talk

BRIEF = {"training.steps": 4, "training.eval_every": 2}


def noisy(count, seed):
    """A fifth of the labels are drawn anew, so that no tagger is perfect."""
    rng, dialogues = np.random.default_rng(seed), small_talk(count, seed)
    for turn in (turn for dialogue in dialogues for turn in dialogue["turns"]):
        turn["label"] = rng.choice(sorted(PHRASES)) if rng.random() < 0.2 else turn["label"]
    return dialogues


def bare(dialogues):
    return [{"turns": [turn | {"label": None} for turn in d["turns"]]} for d in dialogues]


@pytest.fixture
def described(tmp_path, tiny_nli, monkeypatch):
    """The keys for descriptions, under an NLI model that knows the phrases of each label."""

    def log_odds(self, texts, claims):
        asked.extend((text, claim) for text in texts for claim in claims if text in known)
        odds = [[20.0 * (text in PHRASES[claim[:-1]]) - 5 for claim in claims] for text in texts]
        return np.array(odds), 0

    asked, known = [], {text for phrases in PHRASES.values() for text in phrases}
    monkeypatch.setattr(Described, "_log_odds", log_odds)
    monkeypatch.setattr("deontic_jax.tagging.described.cache_dir", lambda: tmp_path)
    table = tmp_path / "labels.csv"
    table.write_text("label,description\nrequest,request.\nnone,\ngreeting,greeting.\n")
    return {"data.labels": table, "model.nli": tiny_nli, **BRIEF}, asked


def test_an_untrained_chain_scores_no_less_on_dev_than_the_evidence_or_the_probe(
    configured, jsonl, tmp_path
):
    files = {
        "data.train": jsonl("a.jsonl", noisy(20, 0)),
        "data.dev": jsonl("b.jsonl", noisy(60, 1)),
    }
    probe, alone, whole = (
        train(configured(task, files | BRIEF | {"data.labelled_windows": 9}), tmp_path / task)
        for task in ("probe", "selftrained", "normmark")
    )
    assert 100 > whole["dev"]["macro_f1"] >= alone["dev"]["macro_f1"] >= probe["dev"]["macro_f1"]

    # The mixture that won is the one that was stored, and tags alike whole and turn by turn.
    tagger, dialogue = Tagger(tmp_path / "normmark"), small_talk(40, 2)[7]
    tested = map(json.loads, (tmp_path / "normmark/predictions.jsonl").read_text().splitlines())
    own, carry = [row for row in tested if row["dialogue_id"] == dialogue["id"]], tagger.start()
    for turn, row in zip(dialogue["turns"], own, strict=True):
        carry, tag = tagger.step(carry, turn)
        assert tag.probs == pytest.approx(row["probs"], abs=1e-4)
    share = tagger.params["evidence"]["chain_weight"].item()
    assert share == pytest.approx(whole["findings"]["chain_share"])


def test_the_steps_get_guesses_and_no_label_beyond_the_budget(configured, jsonl):
    def unlabelled(dialogues, changes=None):
        changes = {"data.train": jsonl("a.jsonl", dialogues), **(changes or {})}
        task = entry("normmark").build(
            configured("normmark", changes | {"data.labelled_windows": 9})
        )
        return [turn for window in task.data.unlabelled for turn in window.turns], task

    dialogues = small_talk(30, 0)
    turns, task = unlabelled(dialogues)
    guessed = [turn for turn in turns if turn.label]
    assert len(guessed) > len(turns) / 2
    assert np.mean([turn.text in PHRASES[turn.label] for turn in guessed]) > 0.9

    given = (turn for window in task.data.windows for turn in window.turns)
    for turn, seen in zip((t for d in dialogues for t in d["turns"]), given, strict=True):
        turn["label"] = seen.label or "none"
    assert unlabelled(dialogues)[0] == turns
    assert not any(turn.label for turn in unlabelled(dialogues, {"evidence.guesses": False})[0])


def test_a_run_begins_from_descriptions_alone_and_needs_no_nli_model_afterwards(
    described, configured, jsonl, deontic, tmp_path
):
    keys, asked = described
    keys |= {"data.train": jsonl("bare.jsonl", bare(small_talk(30, 0))), "data.dev": ""}
    sweep = Sweep([Point(configured(task, keys), task) for task in ("normmark", "selftrained")])
    for point in sweep.points:
        results = train(point.config, tmp_path / point.row)
        assert results["dev"] == {} and results["test"]["macro_f1"] > 90
        assert results["best_step"] == results["steps"]
    assert len(asked) == len(set(asked)) > 0  # The second run found the first's answers.

    asked.clear()
    assert deontic("export", tmp_path / "normmark", "--output", tmp_path / "export")[0] == 0
    assert "labels.csv" not in (tmp_path / "export/deontic.json").read_text()
    assert Tagger(tmp_path / "export")(PHRASES["greeting"][:1])[0].predicted == "greeting"
    assert not asked
    assert deontic("report", tmp_path / "normmark")[0] == 0

    keys["data.labels"].write_text("label\nrequest\nnone\n")
    with pytest.raises(InputError, match="labels.csv changed"):
        train(sweep.points[0].config, tmp_path / "normmark")


def test_a_few_labels_of_one_class_do_not_drown_the_described_ones(
    described, configured, jsonl, tmp_path, caplog
):
    dialogues = bare(small_talk(30, 0))
    for dialogue in dialogues[:10]:
        dialogue["turns"][0]["label"] = "greeting"
    keys = described[0] | {"data.train": jsonl("few.jsonl", dialogues), "data.dev": ""}
    results = train(configured("selftrained", keys), tmp_path / "run")
    assert results["test"]["macro_f1"] > 90 and "labelled none or request" in caplog.text


def test_a_sweep_reports_runs_that_have_no_dev(configured, jsonl, tiny_nli, deontic, tmp_path):
    keys = {"data.train": jsonl("bare.jsonl", bare(small_talk(9, 0))), "data.dev": ""}
    keys |= {"data.labels": "greeting,request,none", "model.nli": tiny_nli}
    (record,) = run_sweep(Sweep([Point(configured("selftrained", keys), "Bare")]), tmp_path / "s")
    assert (record["state"], record["dev"]) == ("finished", None)
    status, printed, _ = deontic("report", tmp_path / "s")
    assert status == 0 and "Bare" in printed and "nan" not in printed


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"data.labels": "greeting,none"}, "'request', which data.labels lacks"),
        ({"data.labels": "normmark", "model.evidence": False}, "while model.evidence is false"),
        ({"data.labels": "absent.csv"}, "absent.csv"),
    ],
)
def test_descriptions_that_cannot_serve_are_refused(changes, message, configured, tmp_path):
    with pytest.raises(InputError, match=message):
        train(configured("normmark", changes), tmp_path / "run")


def test_the_check_before_a_launch_reads_the_nli_model(configured, tiny_nli, tmp_path):
    keys = {"data.labels": "greeting,request,none"}
    assert Checker(1)(configured("normmark", keys | {"model.nli": tiny_nli}))["examples"]
    with pytest.raises(InputError, match="absent"):
        Checker(1)(configured("normmark", keys | {"model.nli": tmp_path / "absent"}))


def test_a_small_dev_set_does_not_choose_alone(configured, jsonl, tmp_path):
    """Its two turns would have every greeting called a request."""
    turns = [{"text": text, "label": "request"} for text in PHRASES["greeting"][:2]]
    changes = BRIEF | {"data.dev": jsonl("dev.jsonl", [{"turns": turns}])}
    results = train(configured("normmark", changes), tmp_path / "run")
    assert results["test"]["macro_f1"] > 95 and results["best_step"] == 4
