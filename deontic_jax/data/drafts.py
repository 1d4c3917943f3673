"""Writing a file or a folder so that it appears whole or not at all."""

import contextlib
import errno
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

_OPEN: set[Path] = set()  # The drafts of every thread.


@contextlib.contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yields a free name beside `path`, under which to make a file or a folder.

    If the block ends well, the draft is flushed to disk and takes the place of `path`, or of what
    `path` links to. Otherwise it is removed. A folder replaces only an empty one. The parent must
    exist, and an OSError is the caller's to explain.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.part"  # Several writers may race.
    with removed_on_signal():
        _OPEN.add(draft)
        try:
            yield draft
            for part in (*draft.rglob("*"), draft):
                flush(part)
            draft.replace(target)
        except BaseException:
            _remove(draft)
            raise
        finally:
            _OPEN.discard(draft)
    with contextlib.suppress(OSError):  # It is in place; this only hurries the new name to disk.
        flush(target.parent)


@contextlib.contextmanager
def removed_on_signal() -> Iterator[None]:
    """Within it, SIGTERM and SIGHUP remove all drafts before they end the process as usual.

    A signal that is ignored or handled stays so. Only the main thread may set a handler, so it
    must enter this on behalf of other threads that write drafts.
    """
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGHUP) if is_main else ()
    unhandled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, _end)
    try:
        yield
    finally:
        for number in unhandled:
            if signal.getsignal(number) is _end:
                signal.signal(number, signal.SIG_DFL)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some mounts cannot do it.
            raise
    finally:
        os.close(descriptor)


def _end(number: int, _: object) -> None:
    for draft in list(_OPEN):
        _remove(draft)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # The first process of a container survives its own signals.


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with contextlib.suppress(OSError):
        draft.unlink()
