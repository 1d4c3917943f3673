"""Several processes as one run. All go through the same code; only the first has the workdir.

With one process, everything here is a plain call.
"""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.experimental.compilation_cache import compilation_cache

from deontic_jax.errors import InputError, WorkdirBusy
from deontic_jax.training import cluster

T = TypeVar("T")


def join() -> None:
    """Connects to the processes that the environment names, if any, and starts JAX's devices."""
    if not jax.distributed.is_initialized() and (settings := cluster.settings()):
        _connect(settings)
    if _backend() == "gpu" and jax.process_count() > 1:
        # Only process 0 writes the cache. Where it finds a program and the others do not, they
        # wait for ever for its share of the autotuning.
        jax.config.update("jax_enable_compilation_cache", False)
        compilation_cache.reset_cache()
    if jax.process_count() > 1:
        gather(None)  # The first exchange has a short time-out, so make it while all are here.


def _backend() -> str:
    """The one that JAX_PLATFORMS puts first. JAX skips "cuda" in silence where it sees no GPU."""
    asked = (jax.config.values["jax_platforms"] or "").partition(",")[0]
    try:
        if (backend := jax.default_backend()) != "cpu" or asked in ("", "cpu"):
            return backend
        cause = "it sees no such device"
    except (RuntimeError, AssertionError) as error:  # The latter if it has skipped them all.
        if not asked:
            raise
        cause = str(error).partition(" (set JAX_PLATFORMS")[0] or "it sees no such device"
    raise InputError(
        f"JAX_PLATFORMS asks for {asked}, which JAX cannot use here: {cause}. Check the driver "
        "and the installation or, to train on the CPU, set JAX_PLATFORMS=cpu."
    )


def _connect(settings: dict[str, Any]) -> None:
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    try:
        jax.distributed.initialize(**settings, shutdown_timeout_seconds=30)
    except ValueError as error:
        if "coordinator_address" in settings:
            raise
        raise InputError(
            f"DEONTIC_CLUSTER is {os.environ['DEONTIC_CLUSTER']}, but JAX finds no such cluster "
            f"here ({error}). Start the command with srun or on a TPU's workers, or unset it."
        ) from error


def is_first() -> bool:
    return jax.process_index() == 0


def own_share(count: int) -> slice:
    """This host's part of `count` things that are dealt to the hosts in blocks."""
    each = count // jax.process_count()
    return slice(jax.process_index() * each, (jax.process_index() + 1) * each)


def concatenate(arrays: Any) -> Any:
    """Each array of a tree, joined along its first axis with those of the other hosts."""
    if jax.process_count() == 1:
        return arrays
    return multihost_utils.process_allgather(arrays, tiled=True)


def gather(value: Any) -> list[Any]:
    """Every host's JSON value."""
    text = json.dumps(value).encode()
    longest = int(concatenate(np.array([len(text)], np.int32)).max())
    size = max(1 << longest.bit_length(), 4096)  # Few sizes, as each compiles.
    rows = concatenate(np.frombuffer(text.ljust(size), np.uint8)[None])
    return [json.loads(row.tobytes()) for row in rows]


@contextlib.contextmanager
def together() -> Iterator[None]:
    """Raises one host's InputError on all, so that none waits for a host that has given up."""
    try:
        yield
    except InputError as error:
        gather([str(error), isinstance(error, WorkdirBusy)])
        raise
    for index, failure in enumerate(gather(None)):
        if failure:
            message, is_busy = failure  # To a sweep, a busy workdir is no failure.
            raise (WorkdirBusy if is_busy else InputError)(f"On process {index}: {message}")


def on_first(act: Callable[[], T]) -> T:
    """Calls `act` on the first host, and gives all its JSON result."""
    with together():
        result = act() if is_first() else None
    return gather(result)[0]


def arrays_from_first(load: Callable[[], T], like: Any) -> T:
    """The same for a tree of arrays with the shapes of `like`, sent one array at a time."""
    with together():
        arrays = load() if is_first() else jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), like)
    send = multihost_utils.broadcast_one_to_all if jax.process_count() > 1 else np.asarray
    return jax.tree.map(send, arrays)


def require_same(facts: dict[str, Any]) -> None:
    """Hosts that differ in config or data would train on nonsense, or wait for ever."""
    first, *others = gather(facts)
    for index, other in enumerate(others, 1):
        if differing := [name for name in first | other if first.get(name) != other.get(name)]:
            raise InputError(
                f"Process {index} differs from process 0 in: {', '.join(differing)}. "
                "Give every host the same command, the same files and as many devices."
            )
