"""What a run sets on dev to correct its probabilities: a rebalancing, and then a temperature.

A model that fits a few labels perfectly has no loss left for class weights to act on, and goes on
to call most new turns by the commonest label. Rebalancing acts after training, on any model: it
shifts every prediction towards the rare classes, as far as dev supports it. The temperature changes
no prediction, and makes a tag about as sure as it is right.
"""

from collections.abc import Sequence
from typing import TypeVar

import jax
import numpy as np

from deontic_jax.training.task import Calibration

POWERS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3)
_TEMPERATURES = 2 ** (np.arange(-16, 65) / 8)  # The highest soften answers that are only 0 or 1.
_LEAST = 1e-30

Probabilities = TypeVar("Probabilities", np.ndarray, jax.Array)


def by_frequency(class_sizes: Sequence[int], dev_probs: np.ndarray) -> list[Calibration]:
    """A class's factor is its count in train to the power of minus one of `POWERS`."""
    sizes = np.maximum(class_sizes, 1)  # A class may be described, and have no turn.
    return _at_each_power(sizes.max() / sizes, POWERS)


def by_mean_probability(class_sizes: Sequence[int], dev_probs: np.ndarray) -> list[Calibration]:
    """For a prompted model, which favours some names whatever the turn. It reads no label.

    At a power of 1, every class then has the same geometric mean over the turns.
    """
    log_mean = np.log(np.maximum(dev_probs, 1e-20)).mean(0, dtype=float)
    return _at_each_power(np.exp(log_mean.max() - log_mean), [p for p in POWERS if p <= 1])


def _at_each_power(base: np.ndarray, powers: Sequence[float]) -> list[Calibration]:
    return [{"rebalance": power, "factors": (base**power).tolist()} for power in powers]


def calibrated(probs: Probabilities, calibration: Calibration) -> Probabilities:
    """A row of zeros, which is no answer, stays one."""
    if calibration.get("rebalance"):
        scaled = probs * np.array(calibration["factors"], np.float32)
        probs = scaled / scaled.sum(-1, keepdims=True)
    if temperature := calibration.get("temperature"):
        scaled = probs.clip(_LEAST) ** (1 / temperature)
        probs = scaled / scaled.sum(-1, keepdims=True) * probs.any(-1, keepdims=True)
    return probs


def best_temperature(probs: np.ndarray, is_right: np.ndarray) -> float:
    """The one under which each tag's probability best foretells whether it is right.

    The targets are Platt's (1999), so that a few turns that are all right do not give certainty.
    """
    is_answered = probs.any(-1)
    if not is_answered.any():
        return 1.0
    probs, is_right = probs[is_answered].astype(float), is_right[is_answered]
    targets = np.where(is_right, 1 - 1 / (is_right.sum() + 2), 1 / ((~is_right).sum() + 2))

    def loss(temperature: float) -> float:
        sure = calibrated(probs, {"temperature": temperature}).max(-1).clip(max=1 - 1e-12)
        return -np.mean(targets * np.log(sure) + (1 - targets) * np.log1p(-sure))

    return round(float(min(_TEMPERATURES, key=loss)), 3)


def calibration_gaps(sure: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """[turn, bin]: how much surer a tag is than right, in its own of 15 equal bins."""
    return np.eye(15)[np.minimum(15 * sure, 14).astype(int)] * (sure - is_right)[:, None]


def calibration_error(probs: np.ndarray, is_right: np.ndarray) -> float:
    return float(np.abs(calibration_gaps(probs.max(-1).astype(float), is_right).mean(0)).sum())
