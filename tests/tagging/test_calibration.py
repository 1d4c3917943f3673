import numpy as np
import pytest

from deontic_jax.tagging.calibration import (
    best_temperature,
    by_frequency,
    by_mean_probability,
    calibrated,
    calibration_error,
)


def at_power_one(calibrations):
    return next(each for each in calibrations if each["rebalance"] == 1)


def test_a_model_that_knows_only_the_frequencies_becomes_uniform():
    prior = np.array([[0.7, 0.2, 0.1]])
    probs = calibrated(prior, at_power_one(by_frequency([7, 2, 1], prior)))
    np.testing.assert_allclose(probs, [[1 / 3] * 3], atol=1e-6)


def test_a_liking_for_one_name_is_taken_out():
    fair = np.array([[0.8, 0.2], [0.2, 0.8]])
    biased = fair * [99, 1] / (fair @ [99, 1])[:, None]
    np.testing.assert_allclose(
        calibrated(biased, at_power_one(by_mean_probability([1, 1], biased))), fair, atol=1e-6
    )


def test_the_temperature_undoes_overconfidence_and_changes_no_tag():
    rng = np.random.default_rng(0)
    true = rng.dirichlet([1, 1, 1], 4000)
    gold = (rng.random((4000, 1)) > true.cumsum(1)).sum(1)
    sure = true**4 / (true**4).sum(1, keepdims=True)
    is_right = true.argmax(1) == gold
    temperature = best_temperature(sure, is_right)
    mended = calibrated(sure, {"temperature": temperature})
    assert 3.5 < temperature < 4.5 and (mended.argmax(1) == sure.argmax(1)).all()
    assert calibration_error(mended, is_right) < 0.03 < 0.2 < calibration_error(sure, is_right)


def test_a_few_right_tags_give_no_certainty_and_no_answer_stays_none():
    probs = np.array([[1.0, 0]] * 3 + [[0, 0]])
    temperature = best_temperature(probs, np.array([True, True, True, False]))
    mended = calibrated(probs, {"temperature": temperature})
    np.testing.assert_allclose(mended, [[0.8, 0.2]] * 3 + [[0, 0]], atol=0.01)  # Laplace's rule.


def test_the_calibration_error_weighs_each_bin_by_its_turns():
    probs = np.array([[0.9, 0.1]] * 3 + [[0.45, 0.55]])
    expected = 3 / 4 * (0.9 - 2 / 3) + 1 / 4 * (1 - 0.55)
    assert calibration_error(probs, np.array([1, 1, 0, 1], bool)) == pytest.approx(expected)
