import numpy as np

from deontic_jax.tagging.scores import by_frequency, by_mean_probability, rebalanced


def at_power_one(calibrations):
    return next(each for each in calibrations if each["rebalance"] == 1)


def test_a_model_that_knows_only_the_frequencies_becomes_uniform():
    prior = np.array([[0.7, 0.2, 0.1]])
    probs = rebalanced(prior, at_power_one(by_frequency([7, 2, 1], prior)))
    np.testing.assert_allclose(probs, [[1 / 3] * 3], atol=1e-6)


def test_a_liking_for_one_name_is_taken_out():
    fair = np.array([[0.8, 0.2], [0.2, 0.8]])
    biased = fair * [99, 1] / (fair @ [99, 1])[:, None]
    np.testing.assert_allclose(
        rebalanced(biased, at_power_one(by_mean_probability([1, 1], biased))), fair, atol=1e-6
    )
