"""A shift of every prediction towards the rare classes, as far as dev supports it.

A model that fits a few labels perfectly has no loss left for class weights to act on, and goes on
to call most new turns by the commonest label. This acts after training, on any model.
"""

from collections.abc import Sequence
from typing import TypeVar

import jax
import numpy as np

from deontic_jax.training.task import Calibration

POWERS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3)

Probabilities = TypeVar("Probabilities", np.ndarray, jax.Array)


def by_frequency(counts: list[int]) -> list[Calibration]:
    """A class's factor is its count in train to the power of minus one of `POWERS`."""
    return _at_each_power(max(counts) / np.array(counts), POWERS)


def by_habit(probs: np.ndarray) -> list[Calibration]:
    """For a prompted model, which favours some names whatever the turn. It reads no label.

    At a power of 1, every class then has the same geometric mean over the turns.
    """
    habit = np.log(np.maximum(probs, 1e-20)).mean(0, dtype=float)
    return _at_each_power(np.exp(habit.max() - habit), [p for p in POWERS if p <= 1])


def _at_each_power(base: np.ndarray, powers: Sequence[float]) -> list[Calibration]:
    return [{"rebalance": power, "factors": (base**power).tolist()} for power in powers]


def rebalanced(probs: Probabilities, calibration: Calibration) -> Probabilities:
    if not calibration.get("rebalance"):
        return probs
    scaled = probs * np.array(calibration["factors"], np.float32)
    return scaled / scaled.sum(-1, keepdims=True)
