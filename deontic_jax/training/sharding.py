"""Optimizer state in slices over the pmap axis, as in ZeRO (Rajbhandari et al. 2020).

An array is flattened, padded with zeros and cut into one slice for each device. Scalars, such as
step counts, are repeated. Slices exist only in memory: checkpoints hold the plain arrays.
"""

import math
from typing import Any

import jax
import numpy as np

from deontic_jax.training import hosts
from deontic_jax.training.devices import AXIS, spread, to_host


def slices(array: Any, count: int) -> Any:
    """[count, size / count], for a NumPy or a JAX array."""
    padding = -array.size % count
    return array.__array_namespace__().pad(array.ravel(), (0, padding)).reshape(count, -1)


def joined(parts: Any, shape: tuple[int, ...]) -> Any:
    return parts.ravel()[: math.prod(shape)].reshape(shape)


def own_slice(array: jax.Array) -> jax.Array:
    """Under pmap: this device's slice of an array that all hold."""
    return slices(array, jax.lax.axis_size(AXIS))[jax.lax.axis_index(AXIS)]


def summed_slice(array: jax.Array) -> jax.Array:
    """Under pmap: this device's slice of the sum over all devices."""
    return jax.lax.psum_scatter(slices(array, jax.lax.axis_size(AXIS)), AXIS)


def shard(tree: Any) -> Any:
    """Plain arrays on the host, as slices on its devices."""
    count = jax.device_count()

    def place(x: np.ndarray) -> jax.Array:
        return spread((slices(x, count) if x.ndim else np.full(count, x))[hosts.own_share(count)])

    return jax.tree.map(place, tree)


def unshard(tree: Any, like: Any) -> Any:
    """The reverse, one array at a time. Every host must call it, and the first keeps them."""

    def collect(x: jax.Array, plain: Any) -> np.ndarray | None:
        whole = hosts.concatenate(to_host(x))
        return joined(whole, plain.shape) if hosts.is_first() else None

    return jax.tree.map(collect, tree, like)
