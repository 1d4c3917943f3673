"""One live run to a workdir. Neither kind of lock outlasts a run that is killed."""

import contextlib
import errno
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from deontic_jax.errors import InputError, WorkdirBusy
from deontic_jax.runs import storage
from deontic_jax.runs.storage import AnyPath

log = logging.getLogger(__name__)

LOCK = ".lock"
BEAT_SECONDS = 15.0
BEATS_TO_LAPSE = 4


@contextlib.contextmanager
def locked(folder: AnyPath) -> Iterator[Callable[[], None]]:
    """Holds the system's file lock where there is one, and otherwise a lease.

    It yields a function to call before each change, which raises if the lease has been lost.
    """
    with contextlib.ExitStack() as held:
        if isinstance(folder, Path) and _lock_file(folder, held):
            yield lambda: None
        else:
            yield held.enter_context(_leased(folder))


def _lock_file(folder: Path, held: contextlib.ExitStack) -> bool:
    import filelock

    with storage.explained(folder):
        try:
            # Its own fallback cannot tell that a run on another machine was killed.
            lock = filelock.FileLock(folder / LOCK, blocking=False, fallback_to_soft=False)
            held.enter_context(lock)
        except filelock.Timeout:
            raise _busy(folder) from None
        except OSError as error:
            if error.errno in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP):  # As on some clusters.
                return False
            raise
    return True


@contextlib.contextmanager
def _leased(folder: AnyPath) -> Iterator[Callable[[], None]]:
    """A file that its holder rewrites at every beat. It compares no clocks of two machines."""
    owner, ended = uuid.uuid4().hex, threading.Event()

    def read() -> bytes:
        return storage.read_bytes(folder / LOCK) or b""

    def check() -> None:
        if not read().startswith(owner.encode()):
            raise _busy(folder)

    def rewrite(text: str) -> None:
        with contextlib.suppress(InputError):  # The run's next change reports it.
            check()
            storage.write_text(folder, LOCK, text)

    def beat() -> None:
        while not ended.wait(BEAT_SECONDS):
            rewrite(f"{owner} {time.time()}")

    if seen := read():
        log.info("Watching whether the last run in %s is still alive.", folder)
        for _ in range(BEATS_TO_LAPSE):
            time.sleep(BEAT_SECONDS)
            if read() not in (seen, b""):
                raise _busy(folder)
    storage.write_text(folder, LOCK, owner)
    time.sleep(BEAT_SECONDS / 10)  # Of two runs that start at once, the later writer wins.
    check()
    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield check
    finally:
        ended.set()
        heart.join()
        rewrite("")


def _busy(folder: AnyPath) -> WorkdirBusy:
    return WorkdirBusy(f"A live run holds {folder}. Let it finish, stop it, or give a new workdir.")
