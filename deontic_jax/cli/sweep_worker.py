"""The process in which a sweep trains its points; see `sweeps.worker`."""

import contextlib
import gc
import os
import signal
import sys
import threading
from multiprocessing.connection import Connection

from deontic_jax.cli.allocator import return_freed_memory, reuse_freed_memory
from deontic_jax.cli.terminal import log_as_notes
from deontic_jax.data.cache import cache_dir


def serve(connection: Connection) -> None:
    reuse_freed_memory()
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache_dir() / "compiled"))

    import jax

    from deontic_jax.sweeps.points import train_point

    with log_as_notes(), contextlib.suppress(EOFError, ConnectionError):  # The sweep was killed.
        while job := connection.recv():
            connection.send(tuple(train_point(**job)))
            jax.clear_caches()  # They hold a task's functions, and so its data and weights.
            gc.collect()
            return_freed_memory()


def _stop_with_the_sweep() -> None:
    """A sweep that is killed outright cannot pass a signal on, but its pipe closes."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_the_sweep, daemon=True).start()
    try:
        serve(Connection(int(sys.argv[1])))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
