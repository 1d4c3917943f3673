"""Keeps a command's output files off everything that it reads, and off each other.

What the arguments name is checked before any work. Whatever else the command turns out to read is
checked as it is opened, which is before any output takes its place.
"""

import argparse
import contextlib
import functools
import importlib.util
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from deontic_jax.errors import InputError
from deontic_jax.paths import OUTPUTS, protect, real_path, refuse_overwriting, user_path
from deontic_jax.runs.storage import AnyPath, names, open_path, read_object
from deontic_jax.sweeps.folder import stored_config

_RUN_FILES = ("run.json", "config.json", "results.json", "metrics.jsonl", "predictions.jsonl")
_RUN_PARTS = (*_RUN_FILES, ".lock", "model", "checkpoints")
_FILE_KEYS = ("data.train", "data.dev", "data.test", "data.unlabelled")
_ROW_SUFFIXES = (".csv", ".tsv", ".jsonl")


class _Refusal(BaseException):
    """Passes the handlers around an `open`, which would take an InputError for a damaged file."""


@contextlib.contextmanager
def output_guarded(args: argparse.Namespace) -> Iterator[None]:
    """Around a whole command."""
    try:
        _claim(args, "output")
        yield
    except _Refusal as refusal:
        raise InputError(str(refusal)) from None
    finally:
        OUTPUTS.clear()


def protect_inputs(
    args: argparse.Namespace, *files: str | Path | None, flag: str = "output"
) -> None:
    """Refuses a `flag` that names FILE, one of `files`, another output, or what a model needs."""
    _claim(args, flag)
    refuse_overwriting(f"--{flag}", [getattr(args, flag)], [args.file, *files])
    for model in (getattr(args, name, None) for name in ("model", "polarity")):
        if model and OUTPUTS:
            _protect_model(model)
            folder = open_path(model) if model.startswith("gs://") else user_path(model)
            if "run.json" in names(folder):
                protect_config(stored_config(folder))
                _protect_recorded(folder)


def protect_config(config: Mapping[str, Any]) -> None:
    """The data and the model that a config names, by dotted key, whether or not they are read."""
    if not OUTPUTS:
        return
    named = {key: value for key, value in config.items() if value and isinstance(value, str)}
    protect(map(named.get, _FILE_KEYS))
    for folder in filter(None, map(named.get, ("data.corpus", "data.test_sets"))):
        for split in ("train", "dev", "test"):
            protect(user_path(folder).glob(f"{split}.jsonl"))
            protect(user_path(folder).glob(f"*/{split}.jsonl"))
    if (model := named.get("model.pretrained")) and _is_file(user_path(model) / "config.json"):
        _protect_model(model)


def protect_run(workdir: str | Path) -> None:
    """All that a run has written or will write."""
    protect_parts(*(user_path(workdir) / name for name in _RUN_PARTS))


def protect_parts(*parts: Path) -> None:
    """Files, and folders with all that is in them or may come to be."""
    protect(parts)
    for flag, output in OUTPUTS.items():
        for part in parts:
            if real_path(output).is_relative_to(real_path(part)):
                raise InputError(f"{flag} would overwrite a part of {part}. Name another place.")


def _protect_model(model: str) -> None:
    """Rows that the user keeps in a model's folder are no part of it."""
    folder = user_path(model)
    if _is_file(folder / "run.json"):
        protect_run(folder)
    for parent, _, files in os.walk(folder) if any(map(_is_file, OUTPUTS.values())) else ():
        parts = (name for name in files if name in _RUN_FILES or not name.endswith(_ROW_SUFFIXES))
        protect(Path(parent, name) for name in parts)


def _protect_recorded(workdir: AnyPath) -> None:
    """A run's data by its digests, since a relative name finds it only from where the run began."""
    from deontic_jax.runs.sources import file_digest  # Slow to import.

    run = read_object(workdir / "run.json") or {}
    recorded = (run[kind] for kind in ("files", "sources") if isinstance(run.get(kind), dict))
    digests = [digest for by_name in recorded for digest in by_name.values()]
    outputs = dict(OUTPUTS)
    OUTPUTS.clear()  # Or reading an output for its digest would itself make it an input.
    try:
        same = [output for output in outputs.values() if (file_digest(output) or "") in digests]
    finally:
        OUTPUTS.update(outputs)
    protect(same)


def _is_file(path: str | Path) -> bool:
    return os.path.isfile(user_path(path))  # noqa: PTH113  (never raises)


def _claim(args: argparse.Namespace, name: str) -> None:
    flag, output = f"--{name}", getattr(args, name, None)
    if output and output != "-":
        refuse_overwriting(flag, [output], (OUTPUTS[other] for other in OUTPUTS if other != flag))
        OUTPUTS[flag] = output
        if _is_file(output):
            _watch_reading()


@functools.cache  # A hook stays for as long as the process does.
def _watch_reading() -> None:
    def check(event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or not OUTPUTS:
            return
        file, _, flags = details
        if isinstance(file, int) or flags & os.O_ACCMODE == os.O_WRONLY:
            return
        name = os.fsdecode(file)
        with contextlib.suppress(ValueError):  # An import may open only the compiled copy.
            name = importlib.util.source_from_cache(name)
        try:
            protect([name])
        except InputError as error:
            raise _Refusal(error) from None

    sys.addaudithook(check)
