"""Keeps a command from writing over a file that it needs."""

import argparse
import os
from pathlib import Path

from deontic_jax.errors import InputError
from deontic_jax.paths import refuse_overwriting, user_path

RUN_FILES = ("run.json", "config.json", "results.json", "metrics.jsonl", "predictions.jsonl")

_ROW_SUFFIXES = (".csv", ".tsv", ".jsonl")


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


def _is_part_of(model: str, file: str) -> bool:
    """Rows that the user keeps in a model's folder are not."""
    folder, path = (Path(os.path.realpath(user_path(name))) for name in (model, file))
    if not (path.is_relative_to(folder) and os.path.isfile(path)):  # noqa: PTH113  (never raises)
        return False
    return path.name in RUN_FILES or path.suffix not in _ROW_SUFFIXES
