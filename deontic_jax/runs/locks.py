"""One live run to a workdir. Neither kind of lock outlasts a run that is killed."""

import contextlib
import errno
import fcntl
import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator

from deontic_jax.errors import InputError, WorkdirBusy
from deontic_jax.runs.storage import Bucket, Folder

log = logging.getLogger(__name__)

LOCK = ".lock"
_BEAT_SECONDS = 15.0
_BEATS_TO_LAPSE = 4


@contextlib.contextmanager
def locked(storage: Folder) -> Iterator[None]:
    """The system's file lock where there is one, and otherwise a lease."""
    storage.refuse_links()
    is_new = not storage.path.exists()
    with contextlib.ExitStack() as held:
        if isinstance(storage, Bucket) or not _lock_file(storage, held):
            held.enter_context(_Lease(storage))
        held.callback(_leave_no_trace, storage, is_new)
        yield


def _lock_file(storage: Folder, held: contextlib.ExitStack) -> bool:
    path = storage.path / LOCK
    with storage.explained():
        storage.path.mkdir(parents=True, exist_ok=True)
        file = held.enter_context(path.open("a"))
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        is_current = os.path.samestat(os.fstat(file.fileno()), path.stat())
    except OSError as error:
        if error.errno in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP):  # As on some clusters.
            return False
        is_current = False
    if not is_current:
        raise _busy(storage)
    return True


def _leave_no_trace(storage: Folder, is_new: bool) -> None:
    """Of a run that never began."""
    with contextlib.suppress(InputError, OSError):
        if storage.names() == [LOCK]:
            storage.remove(LOCK)
            if is_new:
                storage.path.rmdir()


def _busy(storage: Folder) -> WorkdirBusy:
    return WorkdirBusy(
        f"A live run holds {storage}. Let it finish, stop it, or give a new workdir."
    )


class _Lease(contextlib.AbstractContextManager):
    """A file that its holder rewrites at every beat. It compares no clocks of two machines."""

    def __init__(self, storage: Folder):
        self._storage = storage
        self._owner = f"{socket.gethostname()} {os.getpid()} {uuid.uuid4().hex}"
        self._ended, self._mutex = threading.Event(), threading.RLock()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> None:
        if seen := self._read():
            log.info("Watching whether the last run in %s is still alive.", self._storage)
            for _ in range(_BEATS_TO_LAPSE):
                time.sleep(_BEAT_SECONDS)
                if self._read() not in (seen, ""):
                    raise _busy(self._storage)
        self._write(self._owner)
        time.sleep(_BEAT_SECONDS / 10)  # Of two runs that start at once, the later writer wins.
        self._check()
        self._storage.check = self._check
        self._heart.start()

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._heart.join()
        with contextlib.suppress(InputError):
            self._write("")
        self._storage.check = lambda: None

    def _check(self) -> None:
        """A run that slept through its lease must not write over its successor."""
        if not self._read().startswith(self._owner):
            raise _busy(self._storage)

    def _beat(self) -> None:
        while not self._ended.wait(_BEAT_SECONDS):
            with contextlib.suppress(InputError):  # The run's next write reports it.
                self._write(f"{self._owner} {time.time()}")

    def _read(self) -> str:
        with self._mutex, self._storage.explained("read"):
            path = self._storage.fetch(LOCK)
            return path.read_text(errors="replace") if path.is_file() else ""

    def _write(self, text: str) -> None:
        with self._mutex:
            self._storage.write(LOCK, [text] if text else [])
