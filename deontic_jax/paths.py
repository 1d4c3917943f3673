"""Paths as users type them, and the check that an output is no input."""

import os
from collections.abc import Iterable
from pathlib import Path

from deontic_jax.errors import InputError

_Paths = Iterable[str | Path | None]


def user_path(name: str | os.PathLike[str]) -> Path:
    """With a leading ~ expanded. `Path.expanduser` would raise for a file such as ~$survey.xlsx."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def refuse_overwriting(writer: str, written: _Paths, needed: _Paths) -> None:
    """Refuses if a file that `writer` would write is a needed one, under any of its names."""
    targets = {_identity(path) for path in written} - {None}
    for path in needed:
        if _identity(path) in targets:
            raise InputError(f"{writer} would overwrite {path}. Name another place.")


def _identity(path: str | Path | None) -> tuple[int, int] | str | None:
    """None for a stream or a device, where writing destroys nothing."""
    if path is None or path == "-":
        return None
    real = Path(os.path.realpath(user_path(path)))
    try:
        status = real.stat()
    except OSError:  # Not there yet, so it has only its name.
        return str(real)
    return (status.st_dev, status.st_ino) if real.is_file() else None
