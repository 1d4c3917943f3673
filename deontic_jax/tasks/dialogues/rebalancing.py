"""A shift of every prediction towards the rare classes, as far as dev supports it.

A model that fits a few labels perfectly has no loss left for class weights to act on, and goes on
to call most new turns by the commonest label. This acts after training, on any model.
"""

from collections.abc import Iterator
from typing import TypeVar

import jax
import numpy as np

from deontic_jax.training.task import Calibration

POWERS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3)

Probabilities = TypeVar("Probabilities", np.ndarray, jax.Array)


def candidates(counts: list[int]) -> Iterator[Calibration]:
    """A class's factor is its count in train to the power of minus one of `POWERS`."""
    for power in POWERS:
        yield {"rebalance": power, "factors": [(max(counts) / n) ** power for n in counts]}


def rebalanced(probs: Probabilities, calibration: Calibration) -> Probabilities:
    if not calibration.get("rebalance"):
        return probs
    scaled = probs * np.array(calibration["factors"], np.float32)
    return scaled / scaled.sum(-1, keepdims=True)
