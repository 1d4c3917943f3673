import numpy as np
from scipy.special import expit

from deontic_jax.models.lstm import _gates


def test_gates_from_one_tanh_are_those_of_an_lstm():
    x = np.random.default_rng(0).normal(0, 3, (5, 12)).astype(np.float32)
    write, forget, content, show = np.split(x, 4, axis=-1)
    plain = expit(write), expit(forget + 2), np.tanh(content), expit(show)
    np.testing.assert_allclose(_gates(x), plain, atol=1e-6)
