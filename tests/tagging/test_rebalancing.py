import numpy as np

from deontic_jax.tagging.rebalancing import by_frequency, by_habit, rebalanced


def at_power_one(calibrations):
    return next(each for each in calibrations if each["rebalance"] == 1)


def test_a_model_that_knows_only_the_frequencies_becomes_uniform():
    probs = rebalanced(np.array([[0.7, 0.2, 0.1]]), at_power_one(by_frequency([7, 2, 1])))
    np.testing.assert_allclose(probs, [[1 / 3] * 3], atol=1e-6)


def test_a_liking_for_one_name_is_taken_out():
    fair = np.array([[0.8, 0.2], [0.2, 0.8]])
    biased = fair * [99, 1] / (fair @ [99, 1])[:, None]
    np.testing.assert_allclose(rebalanced(biased, at_power_one(by_habit(biased))), fair, atol=1e-6)
