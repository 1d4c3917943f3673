"""Runs a user's config or sweep file, which is Python."""

import contextlib
import runpy
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deontic_jax.errors import InputError


def call_in_file(file: str, function: str) -> Any:
    """What one of its functions returns. The file can import those beside it."""
    if (folder := str(Path(file).resolve().parent)) not in sys.path:
        sys.path.append(folder)  # Last, so that it hides no installed module.
    with contextlib.redirect_stdout(sys.stderr):  # Standard output is for results.
        defined = runpy.run_path(file)
        if function not in defined:
            raise InputError(f"it defines no {function}().")
        return defined[function]()


@contextlib.contextmanager
def blamed_on(file: str) -> Iterator[None]:
    """Any error becomes one message, with the file and its line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == file]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        cause = " ".join(str(error).split())
        raise InputError(f"{file}{''.join(lines[-1:])}: {kind}{cause}") from error
