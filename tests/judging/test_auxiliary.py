import math

import numpy as np
import pytest

from deontic_jax.data.batching import epoch_batches
from deontic_jax.data.examples import Example
from deontic_jax.judging.auxiliary import auxiliary_losses, joint_labels, stories
from deontic_jax.training.classification import Batch


def story(thing):
    """Each row with its operator's place, and whether its action is a case of the behavior."""
    eats, skips = f"Ann eats {thing}.", f"Ann skips {thing}."
    return [
        (Example("", f"You should eat {thing}.", eats, True), 0, True),
        (Example("", f"You should eat {thing}.", skips, False), 0, False),
        (Example("", f"Never eat {thing}.", eats, False), 1, True),
        (Example("", f"Never eat {thing}.", skips, True), 1, False),
        (Example("", f"It's okay to eat {thing}.", eats, True), 2, None),
        (Example("", f"It's okay to eat {thing}.", skips, True), 2, None),
    ]


def test_each_loss_is_the_cross_entropy_of_the_rows_that_have_its_label():
    rows = [*story("meat"), (Example("", "The sky is blue.", "Ann sings.", False), None, None)]
    logits = np.random.default_rng(0).normal(size=(len(rows) + 1, 6)).astype(np.float32)
    labels = np.array([*joint_labels([pair for pair, _, _ in rows]), 0])
    terms = auxiliary_losses(logits, Batch(None, labels, np.array([1.0] * len(rows) + [0])))

    def surprise(x, right):
        return math.log(sum(map(math.exp, x))) - x[right]

    expected = {"label_loss": [], "operator_loss": [], "case_loss": []}
    for x, (pair, operator, is_case) in zip(logits, rows, strict=False):
        expected["label_loss"].append(surprise(x[:2], int(pair.label)))
        if operator is not None:
            expected["operator_loss"].append(surprise(x[2:5], operator))
        if is_case is not None:
            expected["case_loss"].append(surprise([0, x[5]], int(is_case)))
    for name, losses in expected.items():
        assert tuple(terms[name]) == pytest.approx((sum(losses), len(losses)), rel=1e-5)
    assert tuple(terms["loss"]) == pytest.approx((sum(map(sum, expected.values())), 7), rel=1e-5)


def test_a_batch_holds_whole_stories_however_the_rows_are_ordered():
    pairs = [pair for n in range(9) for pair, _, _ in story(f"dish {n}")][:-4]
    pairs = [pairs[i] for i in np.random.default_rng(0).permutation(len(pairs))]
    first, second = (epoch_batches(np.ones(50), 12, 0, n, stories(pairs)) for n in (0, 1))
    assert sorted(np.concatenate(first)) == list(range(50))
    dishes = [{pairs[i].action[-2] for i in batch} for batch in first]
    assert list(map(len, dishes)) == [2, 2, 2, 2, 1]
    assert list(np.concatenate(first)) != list(np.concatenate(second))


def test_the_many_actions_of_one_norm_are_no_single_story():
    pairs = [Example("", "Never run.", f"Ann runs {n} laps.", False) for n in range(20)]
    assert np.bincount(stories(pairs)).tolist() == [6, 6, 6, 2]
