import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from deontic_jax.tagging.selftraining import UNKNOWN, Features, Pool, SelfTraining

WIDTHS = (40, 0)


def dialogues(count, seed=0):
    """Six turns each. A turn's class shows faintly in itself, and plainly in the turn after it."""
    rng = np.random.default_rng(seed)
    labels, places = rng.integers(0, 2, 6 * count), np.tile(np.arange(6), count)
    encodings = rng.normal(size=(len(labels), 40)).astype(np.float32)
    encodings[:, :10] += 0.3 * (2 * labels[:, None] - 1)
    encodings[:, 10:20] += (2 * np.roll(labels, 1)[:, None] - 1) * (places[:, None] > 0)
    rows = np.arange(len(labels))
    return Pool(encodings, places, rows >= 0, rows >= 60, None), labels


def first(labels, count):
    return np.where(np.arange(len(labels)) < count, labels, UNKNOWN)


def accuracy(features, weights):
    pool, labels = dialogues(300, seed=1)
    return np.mean((features.of(pool.encodings, pool.places) @ weights).argmax(1) == labels)


def test_a_fit_is_scikit_learns_and_its_layer_reads_raw_encodings():
    pool, labels = dialogues(30)
    features = Features(pool, WIDTHS, foretells=True, reads_previous=True)
    fits = SelfTraining(pool, features, 2, 0, guesses=False).fits(labels, previous_weight=0.5)
    weights, settings = next(fits)
    x = features.seen @ features.prior(0.5)
    # Two columns of weights under one penalty are as their difference under half of it.
    theirs = LogisticRegression(C=2 * settings["C"], fit_intercept=False, tol=1e-8).fit(x, labels)

    layer, previous = features.layer(weights), np.roll(pool.encodings, 1, 0)
    both = np.hstack([pool.encodings, previous * (pool.places[:, None] > 0)])
    ours = np.diff(both @ layer["kernel"] + layer["bias"])[:, 0]
    assert ours == pytest.approx(theirs.decision_function(x), abs=0.02)


def test_what_foretells_the_next_turn_is_learned_from_fewer_labels():
    pool, labels = dialogues(500)

    def score(foretells):
        features = Features(pool, WIDTHS, foretells, reads_previous=True)
        training = SelfTraining(pool, features, 2, 0, guesses=False)
        return accuracy(features, next(training.fits(first(labels, 24), 0.35))[0])

    assert score(True) > score(False) + 0.03


def test_a_teacher_that_looks_ahead_guesses_better_and_only_open_turns():
    pool, labels = dialogues(200)
    pool = pool._replace(is_open=pool.is_open & (np.arange(len(labels)) < 900))
    features = Features(pool, WIDTHS, foretells=False, reads_previous=True)

    def share_right(looks_ahead):
        training = SelfTraining(pool, features, 2, 0, looks_ahead=looks_ahead)
        guesses = training.guesses(first(labels, 60), 0.0)[0.8]
        rows = np.flatnonzero(guesses != UNKNOWN)
        assert rows.min() >= 60 and rows.max() < 900 and len(rows) > 600
        return np.mean(guesses[rows] == labels[rows])

    assert share_right(True) > share_right(False) + 0.05


@pytest.mark.parametrize("gold_of_one_class", [0, 3])
def test_descriptions_teach_a_class_that_no_gold_label_has(gold_of_one_class):
    pool, labels = dialogues(200)
    noise = np.random.default_rng(2).normal(size=(len(labels), 2))
    pool = pool._replace(described=np.eye(2)[labels] + noise)  # Right on three turns in four.
    known = np.full(len(labels), UNKNOWN)
    known[np.flatnonzero(labels == 0)[:gold_of_one_class]] = 0
    features = Features(pool, WIDTHS, foretells=True, reads_previous=True)
    student, _ = next(SelfTraining(pool, features, 2, 0.5).fits(known, 0.0))
    assert accuracy(features, student) > 0.78
