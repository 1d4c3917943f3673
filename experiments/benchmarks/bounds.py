"""How far a side's answers may be from those of PyTorch in float32. Every side has the same."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Bound(NamedTuple):
    what: str
    limit: float
    deviation: Callable[[Any, Any], float]  # Of an answer from the exact one.


def _moved_probability(logits: Any, exact: Any) -> float:
    both = np.array([logits, exact], float)
    odds = np.exp(both - both.max(-1, keepdims=True))
    ours, theirs = odds / odds.sum(-1, keepdims=True)
    return float(np.abs(ours - theirs).sum(-1).mean() / 2)


def _other_texts(texts: list[str], exact: list[str]) -> float:
    return float(np.mean([a != b for a, b in zip(texts, exact, strict=True)]))


def first_step(output: Any, before: list, after: list) -> tuple[np.ndarray, float]:
    """A trainer's answer: an output without noise, and the share of weights that one step moved.

    Adam's first step moves every weight by the rate, whatever the dropout, unless that is too
    little for the weight's type to hold.
    """
    moved = [np.mean(np.asarray(a) != np.asarray(b)) for a, b in zip(before, after, strict=True)]
    return np.asarray(output, float), float(np.median(moved))


def _training_error(answer: tuple, exact: tuple) -> float:
    error = np.linalg.norm(answer[0] - exact[0]) / np.linalg.norm(exact[0])
    return float(np.maximum(error, abs(answer[1] - exact[1])))


PROBABILITIES = Bound("mean total variation of the labels' probabilities", 0.01, _moved_probability)
TEXTS = Bound("share of texts that differ", 0.05, _other_texts)
STEPS = Bound("relative error of an output, or share of updates lost", 0.05, _training_error)
