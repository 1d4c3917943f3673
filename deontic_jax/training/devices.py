"""Arrays onto this host's devices and back, and prediction across devices and hosts."""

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
from deontic_jax.training import hosts

AXIS = "batch"


def all_devices() -> list[jax.Device]:
    """Host by host, so that a host's devices are its `hosts.own_share` of the axis."""
    return [d for index in range(jax.process_count()) for d in jax.local_devices(index)]


def spread(array: np.ndarray) -> jax.Array:
    """A row on each local device."""
    return jax.device_put(array, _layout(AXIS))


def replicate(tree: Any) -> Any:
    """A copy on every local device, for pmap's `in_axes=None`.

    With a device axis in its place, XLA on a CPU copies every array that a step updates.
    """
    return jax.device_put(tree, _layout())


def to_host(tree: Any) -> Any:
    """NumPy arrays that outlive the step that reuses the devices' memory, with one copy of each.

    JAX keeps the copy that it makes of an accelerator's array, or of one in slices. Of a whole
    array on a CPU it gives only a view.
    """

    def fetch(x: Any) -> np.ndarray:
        is_view = isinstance(x, jax.Array) and x.is_fully_replicated and is_cpu
        return np.array(x) if is_view else np.asarray(x)

    is_cpu = jax.default_backend() == "cpu"
    return jax.tree.map(fetch, tree)


def _layout(*axes: str) -> NamedSharding:
    """As pmap returns its arrays, so that steps compile once."""
    return NamedSharding(Mesh(np.array(jax.local_devices()), (AXIS,)), PartitionSpec(*axes))


@functools.lru_cache(maxsize=8)
def _pmapped(predict: Callable[[Params, Any], Any]) -> Callable[[Params, Any], Any]:
    return jax.pmap(predict, AXIS, in_axes=(None, 0), devices=jax.local_devices())


def forget_predictors() -> None:
    """Lets go of the functions that were compiled for prediction, and of all that they hold."""
    _pmapped.cache_clear()


class Predictor:
    """Runs a pure `predict(params, batch)` over batches, one to a device at a time.

    If `shared`, all hosts call it with the same batches; each computes its own share of them,
    and all get every output.
    """

    def __init__(
        self,
        predict: Callable[[Params, Any], Any],
        replicated_params: Params,
        *,
        shared: bool = False,
    ):
        self._predict = _pmapped(predict)
        self._params = replicated_params
        self._shared = shared

    def __call__(self, batches: Iterable[Any]) -> Iterator[Any]:
        """Yields one NumPy output for each batch, in order."""
        count = jax.device_count() if self._shared else jax.local_device_count()
        own = hosts.own_share(count) if self._shared else slice(None)
        pending = None
        for _, alike in itertools.groupby(batches, key=_shapes):
            while group := list(itertools.islice(alike, count)):
                filled = group + group[:1] * (count - len(group))
                # Dispatched before the last result is read, so host and devices overlap.
                # pmap refuses a caller's mesh, which can be set aside only outside of `grad`.
                with jax.core.eval_context(), jax.set_mesh(None):
                    launched = self._predict(self._params, stack(filled[own])), len(group)
                if pending:
                    yield from self._unstack(*pending)
                pending = launched
        if pending:
            yield from self._unstack(*pending)

    def _unstack(self, outputs: Any, count: int) -> Iterator[Any]:
        outputs = jax.device_get(outputs)
        outputs = hosts.concatenate(outputs) if self._shared else outputs
        for device in range(count):
            yield jax.tree.map(operator.itemgetter(device), outputs)


def _shapes(batch: Any) -> list[tuple[int, ...]]:
    return [leaf.shape for leaf in jax.tree.leaves(batch)]
