"""Writing a file or a folder so that it appears whole or not at all."""

import contextlib
import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yields a free name beside `path`, under which to make a file or a folder.

    If the block ends well, the draft is flushed to disk and takes the place of `path`, or of what
    `path` links to. Otherwise it is removed. A folder replaces only an empty one. The parent must
    exist, and an OSError is the caller's to explain.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.part"  # Several writers may race.
    try:
        yield draft
        for part in (*draft.rglob("*"), draft):
            flush(part)
        draft.replace(target)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        with contextlib.suppress(OSError):
            draft.unlink()
        raise
    with contextlib.suppress(OSError):  # It is in place; this only hurries the new name to disk.
        flush(target.parent)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some mounts cannot do it.
            raise
    finally:
        os.close(descriptor)
