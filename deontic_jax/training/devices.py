"""Parameters onto all local devices and back, and prediction across them."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from deontic_jax.data.batching import stack
from deontic_jax.models.layers import Params

AXIS = "batch"


def replicate(tree: Any) -> Any:
    """A copy on every local device, laid out as pmap returns it, so that steps compile once."""
    devices = jax.local_devices()
    sharding = NamedSharding(Mesh(np.array(devices), (AXIS,)), PartitionSpec(AXIS))

    def copies(leaf: Any) -> jax.Array:
        leaf = np.asarray(leaf)
        return jax.device_put(np.broadcast_to(leaf, (len(devices), *leaf.shape)), sharding)

    return jax.tree.map(copies, tree)


def to_host(tree: Any) -> Any:
    """The first device's copy as NumPy arrays. Indexing the device axis would compile."""
    return jax.tree.map(lambda leaf: np.array(leaf.addressable_shards[0].data)[0], tree)


@functools.lru_cache(maxsize=8)
def _pmapped(predict: Callable[[Params, Any], Any]) -> Callable[[Params, Any], Any]:
    return jax.pmap(predict, axis_name=AXIS)


class Predictor:
    """Runs a pure `predict(params, batch)` over batches, one to a device at a time."""

    def __init__(self, predict: Callable[[Params, Any], Any], replicated_params: Params):
        self._predict = _pmapped(predict)
        self._params = replicated_params

    def __call__(self, batches: Iterable[Any]) -> Iterator[Any]:
        """Yields one NumPy output for each batch, in order."""
        num_devices = jax.local_device_count()
        pending = None
        for _, alike in itertools.groupby(batches, key=_shapes):
            while group := list(itertools.islice(alike, num_devices)):
                filler = group[:1] * (num_devices - len(group))
                # Dispatched before the last result is read, so host and devices overlap.
                launched = self._predict(self._params, stack(group + filler)), len(group)
                if pending:
                    yield from _unstack(*pending)
                pending = launched
        if pending:
            yield from _unstack(*pending)


def _shapes(batch: Any) -> list[tuple[int, ...]]:
    return [leaf.shape for leaf in jax.tree.leaves(batch)]


def _unstack(outputs: Any, count: int) -> Iterator[Any]:
    outputs = jax.device_get(outputs)
    for device in range(count):
        yield jax.tree.map(operator.itemgetter(device), outputs)
