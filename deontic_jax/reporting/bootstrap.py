"""Bootstrap intervals for a score, and paired ones for the difference between two rows' means."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deontic_jax.reporting.predictions import Scored

RESAMPLES = 2000
_FEWEST_CLUSTERS = 5
_ROUNDING = 0.011  # Of the scores in results.json.


class Resampled(NamedTuple):
    """A run's score on each resample. Runs with the same items get the same resamples."""

    identity: str
    clusters: int
    scores: np.ndarray  # [resample]


class Difference(NamedTuple):
    value: float | None
    interval: tuple[float, float] | None = None  # 95%
    clusters: int | None = None
    problem: str | None = None  # Why there is no interval.


def resampled(scored: Scored | None, stored: float) -> Resampled | None:
    """None unless the predictions give the score that the run stored."""
    if scored is None:
        return None
    counts, score = scored.tally
    sums = np.zeros((scored.clusters.max() + 1, counts.shape[1]))
    np.add.at(sums, scored.clusters, counts)
    if not abs(score(sums.sum(axis=0, keepdims=True))[0] - stored) <= _ROUNDING:
        return None
    return Resampled(scored.identity, len(sums), score(_draws(len(sums)) @ sums))


def interval(scored: Scored | None, value: float) -> tuple[float, float] | None:
    """95%, for one run's score."""
    drawn = resampled(scored, value)
    if drawn is None or drawn.clusters < _FEWEST_CLUSTERS:
        return None
    low, high = np.nanpercentile(drawn.scores, [2.5, 97.5]).round(2).tolist()
    return low, high


def difference(
    value: float, ours: Sequence[Resampled | None], theirs: Sequence[Resampled | None]
) -> Difference:
    """Each side has one entry for each seed. Seeds are averaged, and not resampled."""
    known = [each for each in (*ours, *theirs) if each]
    if len({each.identity for each in known}) > 1:
        return Difference(None, problem="test items differ")
    if len(known) < len(ours) + len(theirs):
        return Difference(value, problem="no predictions for this score")
    if known[0].clusters < _FEWEST_CLUSTERS:
        return Difference(value, clusters=known[0].clusters, problem="too few independent items")
    scores = np.array([each.scores for each in known])
    gaps = scores[: len(ours)].mean(axis=0) - scores[len(ours) :].mean(axis=0)
    low, high = np.percentile(gaps, [2.5, 97.5]).tolist()
    return Difference(value, (low, high), known[0].clusters)


@functools.lru_cache(maxsize=4)
def _draws(clusters: int) -> np.ndarray:
    """[resample, cluster]: how often each is drawn."""
    rng = np.random.default_rng(0)
    draws = np.empty((RESAMPLES, clusters), np.uint8)
    for row in draws:
        row[:] = np.bincount(rng.integers(clusters, size=clusters), minlength=clusters)
    return draws
