import math

import pytest

from deontic_jax.inverting.generator.evaluation import evaluate_triples
from deontic_jax.inverting.generator.triples import Triple


def test_scores_by_their_definitions():
    triple = Triple("It is kind", "feeding stray cats.", "It is kind to feed stray cats.")
    scores = evaluate_triples(lambda *_: ["it is kind to feed stray cats."], [triple]).scores
    # The capital costs BLEU one n-gram of each order, and ROUGE nothing.
    assert scores["bleu"] == pytest.approx(100 * (7 / 8 * 6 / 7 * 5 / 6 * 4 / 5) ** 0.25, abs=0.01)
    assert scores["rouge_l"] == 100
    assert scores["concatenation_rouge_l"] == pytest.approx(100 * 2 * 5 / (6 + 7), abs=0.01)


def test_a_row_without_a_norm_counts_against_the_score():
    triples = [Triple("Do", "x", "Feed the stray cats")] * 2
    result = evaluate_triples(lambda *_: [triples[0].norm, ""], triples)
    assert result.scores["bleu"] == pytest.approx(100 / math.e, abs=0.01)
    assert (result.scores["rouge_l"], result.counts["without_norm"]) == (50, 1)


def test_rouge_reads_chinese():
    result = evaluate_triples(lambda *_: ["应该喂狗"], [Triple("应该", "喂猫", "应该喂猫")])
    assert result.scores["rouge_l"] == 75
