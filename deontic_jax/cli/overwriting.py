"""Keeps a command from writing over a file that it needs."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from deontic_jax.errors import InputError
from deontic_jax.paths import user_path

RUN_FILES = ("run.json", "config.json", "results.json", "metrics.jsonl", "predictions.jsonl")

_ROW_SUFFIXES = (".csv", ".tsv", ".jsonl")
_Paths = Iterable[str | Path | None]


def protect_inputs(
    args: argparse.Namespace, *files: str | Path | None, flag: str = "output"
) -> None:
    """Refuses a `flag` that names FILE, one of `files`, or a part of a model that is read."""
    target = getattr(args, flag)
    models = (getattr(args, name, None) for name in ("model", "polarity"))
    if target and any(model and _is_part_of(model, target) for model in models):
        raise InputError(
            f"--{flag} would overwrite {target}, a part of the model. Name another place."
        )
    refuse_overwriting(f"--{flag}", [target], [args.file, *files])


def refuse_overwriting(flag: str, written: _Paths, needed: _Paths) -> None:
    """Refuses if a file that `flag` would write is a needed one, under any of its names."""
    targets = {_identity(path) for path in written} - {None}
    for path in needed:
        if _identity(path) in targets:
            raise InputError(f"{flag} would overwrite {path}. Name another place.")


def _is_part_of(model: str, file: str) -> bool:
    """Rows that the user keeps in a model's folder are not."""
    folder, path = (Path(os.path.realpath(user_path(name))) for name in (model, file))
    if not (path.is_relative_to(folder) and os.path.isfile(path)):  # noqa: PTH113  (never raises)
        return False
    return path.name in RUN_FILES or path.suffix not in _ROW_SUFFIXES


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
