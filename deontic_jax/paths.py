"""Paths as users type them, and the check that an output is no input."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from deontic_jax.errors import InputError

_Paths = Iterable[str | Path | None]

# The files that the running command will write, by their flags. Empty outside a command.
OUTPUTS: dict[str, str] = {}


def user_path(name: str | os.PathLike[str]) -> Path:
    """With a leading ~ expanded. `Path.expanduser` would raise for a file such as ~$survey.xlsx."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def real_path(name: str | os.PathLike[str]) -> Path:
    """With links followed. `Path.resolve` would raise for a loop of them."""
    return Path(os.path.realpath(user_path(name)))


def protect(needed: _Paths) -> None:
    """Refuses if the running command would write one of these files. "-" is standard input."""
    if OUTPUTS:
        needed = list(needed)
        for flag, output in list(OUTPUTS.items()):
            refuse_overwriting(flag, [output], needed)


def refuse_overwriting(writer: str, written: _Paths, needed: _Paths) -> None:
    """Refuses if a file that `writer` would write is a needed one, under any of its names."""
    targets = {_identity(path) for path in written if path != "-"} - {None}
    for path in needed:
        if _identity(path) in targets:
            name = "the file on standard input" if path == "-" else path
            raise InputError(f"{writer} would overwrite {name}. Name another place.")


def _identity(path: str | Path | None) -> tuple[int, int] | Path | None:
    """None for a pipe, a device or a folder, which no output replaces."""
    if not path or "\0" in str(path):
        return None
    try:
        status = os.fstat(0) if path == "-" else user_path(path).stat()
    except OSError:  # Not there yet, so it has only its name.
        return real_path(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
