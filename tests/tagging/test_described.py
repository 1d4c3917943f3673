import json
import os
from pathlib import Path

import numpy as np
import pytest

from deontic_jax import InputError, Tagger, load, load_tokenizer
from deontic_jax.tagging import described
from tests.conftest import small_talk

LABELS = {"greeting": "hello there", "request": "please help", "none": None}
TURNS = ["good morning", "please pass the fish", "the cake is good", "good morning"]


@pytest.fixture(scope="module")
def tagger(tiny_nli):
    return Tagger(tiny_nli, labels=LABELS)


def probs(tags):
    return np.array([list(tag.probs.values()) for tag in tags])


def test_a_score_is_the_log_odds_of_entailment_above_those_of_ordinary_turns(tagger, tiny_nli):
    model, params = load(tiny_nli)
    ordinary = Path(described.__file__).with_name("ordinary_turns.txt").read_text().splitlines()[1:]
    texts, scores = TURNS + ordinary, []
    for claim in ("hello there", "please help"):
        batch = load_tokenizer(tiny_nli)(texts, [claim] * len(texts))
        odds = np.exp(np.array(model.apply({"params": params}, **batch)))
        log_odds = np.log(odds[:, 1] / (odds[:, 0] + odds[:, 2]))
        scores.append(log_odds[:4] - log_odds[4:].mean())
    found = np.log(probs(tagger(TURNS))) * described._TEMPERATURE
    assert np.ptp(scores) > 0.01
    np.testing.assert_allclose(
        found[:, :2] - found[:, 2:] + described._LEAD, np.transpose(scores), atol=1e-4
    )


def test_a_tag_depends_on_no_other_turn(tagger):
    first, nothing, second = tagger.dialogues([TURNS[:1], [], TURNS[1:]])
    assert nothing == [] == tagger([])
    np.testing.assert_allclose(probs(first + second), probs(tagger(TURNS)), atol=1e-5)


def test_an_empty_turn_is_none_and_a_long_one_is_counted(tagger, caplog):
    assert tagger(["", "hello " * 100])[0].predicted == "none"
    assert "1 of 2 turns are cut to 48 tokens" in caplog.text


def test_what_cannot_work_is_refused(tagger, tiny_nli, tagger_run):
    with pytest.raises(InputError, match="knows its labels"):
        Tagger(tagger_run, labels=LABELS)
    with pytest.raises(InputError, match="--labels"):
        Tagger()
    with pytest.raises(InputError, match="limit of 20 tokens"):
        Tagger(tiny_nli, labels={"a": "hello " * 21, "b": "help"})
    for use in (tagger.start, tagger.transitions, lambda: tagger.turns(TURNS)):
        with pytest.raises(InputError, match="without a run"):
            use()


def test_the_default_model_refuses_a_script_that_it_cannot_read(tiny_nli, monkeypatch):
    monkeypatch.setattr(described, "NLI_MODEL", str(tiny_nli))
    with pytest.raises(InputError, match="multilingual"):
        Tagger(tiny_nli, labels=LABELS)(["你好", "谢谢你", "再见"])
    with pytest.raises(InputError, match="in English"):
        Tagger(tiny_nli, labels=["问候", "感谢"])


def test_the_commands_tag_and_score_by_a_table(tagger, tiny_nli, deontic, jsonl, tmp_path):
    (table := tmp_path / "labels.csv").write_text(
        "Label,Description\nGreeting,hello there\nRequest,please help\nNone,\n"
    )
    dialogues = small_talk(6, 0)
    flags = jsonl("talk.jsonl", dialogues), "--model", tiny_nli, "--labels", table
    _, out, _ = deontic("tag", *flags, "--format", "jsonl")
    found = [turn for line in out.splitlines() for turn in json.loads(line)["turns"]]
    expected = tagger([turn["text"] for turn in found])
    assert found[3]["probs"] == pytest.approx(expected[3].probs, abs=1e-5)

    _, out, _ = deontic("evaluate", *flags, "--format", "json")
    accuracy = next(row["value"] for row in json.loads(out) if row["score"] == "accuracy")
    right = np.mean([turn["predicted"] == turn["label"] for turn in found])
    assert accuracy == pytest.approx(100 * right, abs=0.01)

    for command in ("tag", "evaluate"):
        assert deontic(command, *flags, "--output", table)[0] == 2
    assert table.read_text().startswith("Label,Description")


@pytest.mark.skipif(not os.environ.get("DEONTIC_REAL_MODELS"), reason="downloads a model")
def test_the_real_model_knows_the_papers_norms():
    turns = {
        "apology": "I'm so sorry that I kept you waiting.",
        "criticism": "Your report is sloppy, and you never check your work.",
        "greeting": "Good morning, Anna!",
        "none": "The train leaves at nine.",
        "request": "Could you send me the file?",
        "taking_leave": "I have to go now. Goodbye!",
        "thanks": "Thank you very much for your help.",
    }
    assert [tag.predicted for tag in Tagger(labels="normmark")(list(turns.values()))] == list(turns)
