import numpy as np
from scipy.special import expit

from deontic_jax.models.lstm import run_lstm


def test_each_step_is_that_of_a_plain_lstm():
    rng = np.random.default_rng(0)
    from_inputs = rng.normal(0, 3, (4, 5, 12)).astype(np.float32)
    recurrent = rng.normal(size=(3, 12)).astype(np.float32)
    cell, output = rng.normal(size=(2, 5, 3)).astype(np.float32)
    _, outputs = run_lstm(recurrent, (cell, output), from_inputs)

    for x, ours in zip(from_inputs, outputs, strict=True):
        write, forget, content, show = np.split(x + output @ recurrent, 4, axis=-1)
        cell = expit(forget + 2) * cell + expit(write) * np.tanh(content)
        output = expit(show) * np.tanh(cell)
        np.testing.assert_allclose(ours, output, atol=1e-6)
