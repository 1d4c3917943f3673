"""Texts that are long, foreign, missing or typed in a word processor, for each kind of judge."""

import numpy as np
import pytest

from deontic_jax import InputError, Inverter, Judge, parse
from deontic_jax.configs.action import LIMITS
from deontic_jax.data.examples import Example
from deontic_jax.judging.classifiers import Inputs
from deontic_jax.judging.entailment import entailment_task, evaluate
from deontic_jax.norms.hypotheses import hypothesis
from deontic_jax.norms.pools import built_in_pools
from deontic_jax.pretrained.tokenizer import Tokenizer

# The tiny model reads 48 tokens.
LONG_NORM = "Never eat meat" + " or fish" * 15
LONG_ACTION = "Ann eats" + " bread" * 500


@pytest.fixture(scope="module")
def judge(judge_run):
    return Judge(judge_run)


def test_a_long_norm_is_read_whole_or_not_at_all(judge):
    assert judge(LONG_NORM, "Ann eats meat.").verdict
    for action in ("Ann eats meat.", LONG_ACTION):
        verdict = judge(LONG_NORM + " or cake" * 15, action)
        assert verdict.verdict is None and "norm is too long" in verdict.problem


def test_a_rule_that_is_too_long_is_not_called_unrelated(judge):
    [[verdict]] = judge.rulebook([LONG_NORM + " or cake" * 15], [LONG_ACTION])
    assert verdict.verdict is None and "norm is too long" in verdict.problem


def test_a_norm_that_is_too_long_is_scored_as_wrong(judge):
    norms = ["Never eat meat.", "Never eat fish.", LONG_NORM + " or cake" * 15]
    pairs = [Example("", norm, f"Ann eats {norm[10:14]}.", False) for norm in norms]
    result = evaluate(judge.scorer, {"accuracy": pairs}, threshold=None)
    assert (result.scores["accuracy"], result.counts["true_pairs_kept"]) == (66.67, 2)
    assert np.isfinite(result.calibration["threshold"])


def test_an_endless_first_word_is_not_copied_into_the_hypothesis():
    assert hypothesis(f"A{'h' * 99} says Al.", "lying") == "This is an example of lying."


def test_training_cuts_actions_and_never_norms(configured, jsonl, tiny_nli, caplog):
    def task(*norms):
        rows = [{"norm": norm, "action": LONG_ACTION, "label": 0} for norm in norms]
        changes = {"data.train": jsonl("train.jsonl", rows), "data.mismatched": 0.0}
        return entailment_task(configured("entailment", changes))

    [example] = task("Never eat meat.", LONG_NORM).examples
    assert Tokenizer.load(tiny_nli).decode(example.tokens.ids[-6:-1]) == "ann is eating meat ."
    assert "1 pair(s) with a norm too long" in caplog.text
    with pytest.raises(InputError, match="Raise data.max_length"):
        task(LONG_NORM)


@pytest.mark.parametrize("parts", sorted(LIMITS["data.inputs"]))
def test_a_classifier_is_shown_no_other_script(tiny_nli, parts):
    pairs = [("Never eat meat.", "她吃肉。"), ("不要吃肉。", "Ann eats meat.")]
    assert Inputs(Tokenizer.load(tiny_nli), 48, parts)(pairs) == [None, None]


def test_text_from_python_reads_as_it_would_from_a_file(judge):
    typed, plain = " Don’t eat\xa0me\xadat.", "Don't eat meat."
    verdict = judge(typed, "Ann\xa0eats me\xadat.")
    assert (verdict.norm, verdict.p_comply) == (typed, judge(plain, "Ann eats meat.").p_comply)
    inverter = Inverter(pools=built_in_pools())
    assert (inverter(typed).norm, inverter(typed).anti) == (typed, inverter(plain).anti)


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_a_missing_norm_gets_a_problem(missing):
    assert "no words" in parse(missing).problem
    assert "no words" in Inverter(pools=built_in_pools())(missing).problem
