import numpy as np
from ml_collections import ConfigDict

from deontic_jax.training.optimizer import make_optimizer, schedule


def settings(**changes):
    plain = {"warmup": 0.0, "schedule": "constant", "clip_norm": 0.0, "weight_decay": 0.0}
    return ConfigDict(plain | changes)


def test_the_rate_rises_then_falls_and_no_step_is_idle():
    share = schedule(settings(warmup=0.5, schedule="linear"), 6)
    np.testing.assert_allclose(
        [share(i) for i in range(6)], [1 / 4, 1 / 2, 3 / 4, 1, 2 / 3, 1 / 3], 1e-6
    )


def test_each_parameter_has_its_own_rate_and_only_matrices_decay():
    params = {"kernel": np.full((1, 1), 2.0), "bias": np.full(1, 2.0)}
    optimizer = make_optimizer(
        settings(weight_decay=0.5), {"kernel": 0.1, "bias": 0.01}, {"kernel"}, 10
    )
    updates, _ = optimizer.update(params, optimizer.init(params), params)
    # Adam's first step is the gradient's sign.
    np.testing.assert_allclose([updates["kernel"][0, 0], updates["bias"][0]], [-0.2, -0.01], 1e-4)
