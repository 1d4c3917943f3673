import jax
import numpy as np
import pytest

from deontic_jax.models.dropout import Dropout

SHAPE = (512, 768)
NOISE = 5 / np.sqrt(np.prod(SHAPE))  # Five standard errors of a correlation.


def dropped_out(rate, seed):
    rngs = {"dropout": jax.random.key(seed)}
    return np.asarray(Dropout(rate).apply({}, np.ones(SHAPE, np.float32), True, rngs=rngs))


def correlation(a, b):
    return abs(np.corrcoef(a.ravel(), b.ravel())[0, 1])


@pytest.mark.parametrize("rate", [0.1, 0.6])
def test_drops_its_share_and_keeps_the_mean(rate):
    x = dropped_out(rate, seed=0)
    assert (x == 0).mean() == pytest.approx(rate, abs=NOISE / 2)
    np.testing.assert_allclose(x[x != 0], 1 / (1 - rate), rtol=1e-6)
    # No feature is favored: the columns' rates spread as a binomial's do.
    assert (x == 0).mean(0).var() == pytest.approx(rate * (1 - rate) / len(x), rel=0.25)


def test_masks_of_different_keys_are_independent():
    masks = np.array([dropped_out(0.1, seed).ravel() for seed in range(12)])
    assert np.abs(np.corrcoef(masks) - np.eye(len(masks))).max() < NOISE


def test_neighbours_are_independent():
    x = dropped_out(0.1, seed=0)
    assert max(correlation(x, np.roll(x, lag)) for lag in (1, 2, 3, 64, 768, 1024)) < NOISE


def test_does_nothing_outside_training():
    x = np.arange(6.0)
    np.testing.assert_array_equal(Dropout(0.5).apply({}, x, False), x)
