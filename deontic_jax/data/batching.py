"""Which examples make up each step, and which device gets which."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np


def epoch_batches(
    sizes: np.ndarray, batch_size: int, seed: int, epoch: int, groups: np.ndarray | None = None
) -> list[np.ndarray]:
    """Indices for each step of one epoch; every example occurs once, so the last may be short.

    A batch draws one example from each of `batch_size` bands of size. All batches then hold
    about as many tokens, and one tight shape serves them all. With `groups`, the examples that
    share a number follow one another instead, and only a batch's end can part them.
    """
    rng = np.random.default_rng([seed, epoch])
    if groups is not None:
        # Groups of one size come together, so that a batch of a multiple of it parts none.
        counts = np.bincount(groups)
        order = np.lexsort([rng.permutation(len(counts))[groups], -counts[groups]])
        *whole, last = np.split(order, range(batch_size, len(order), batch_size))
        return [*(whole[i] for i in rng.permutation(len(whole))), last]
    order = rng.permutation(len(sizes))
    full, rest = np.split(order, [len(order) - len(order) % batch_size])
    bands = full[np.argsort(sizes[full], kind="stable")].reshape(batch_size, -1)
    batches = list(rng.permuted(bands, axis=1).T)
    return [*batches, rest] if len(rest) else batches


def deal(indices: np.ndarray, sizes: np.ndarray, num_shards: int) -> list[np.ndarray]:
    """Splits a batch into shards of about equal size, dealing back and forth from the largest."""
    ranked = indices[np.argsort(-sizes[indices], kind="stable")]
    turn, seat = np.divmod(np.arange(len(ranked)), num_shards)
    shard = np.where(turn % 2, num_shards - 1 - seat, seat)
    return [ranked[shard == s] for s in range(num_shards)]


def stack(batches: Sequence[Any]) -> Any:
    """Adds a first axis. Zero is padding in every array, so smaller ones grow with zeros."""

    def stack_arrays(*arrays: np.ndarray) -> np.ndarray:
        shape = list(map(max, zip(*(array.shape for array in arrays), strict=True)))
        return np.stack([padded(array, shape) for array in arrays])

    return jax.tree.map(stack_arrays, *batches)


def padded(array: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Grown to `shape` with zeros at the end of each axis."""
    growth = [(0, wanted - size) for wanted, size in zip(shape, array.shape, strict=True)]
    return np.pad(array, growth) if np.any(growth) else array
