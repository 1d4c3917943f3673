"""Actions paired with other rows' norms, to teach and to score `unrelated`."""

from collections.abc import Sequence

import numpy as np


def other_norms(norms: Sequence[str | None], seed: int) -> np.ndarray:
    """For each norm, the index of a random one that differs from it; empty if all are alike."""
    if len(set(norms)) < 2:
        return np.zeros(0, int)
    rng = np.random.default_rng(seed)
    own = np.unique([norm or "" for norm in norms], return_inverse=True)[1]
    others = np.arange(len(norms))
    while (same := own[others] == own).any():
        others[same] = rng.integers(len(norms), size=same.sum())
    return others
