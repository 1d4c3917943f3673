"""The one way that rows are printed: where they go, and in which format."""

import argparse
import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

from deontic_jax.cli.formats import PACKERS, WRITERS, Rows, write_csv
from deontic_jax.data.drafts import drafted
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
_BINARY_SUFFIXES = (".xls", ".gz", ".zip")


def write_rows(rows: Rows, args: argparse.Namespace) -> None:
    """Writes rows where and how the output flags say. A bad path fails before any row is made."""
    chosen = output_format(args)
    if args.output not in (None, "-"):
        with output_file(args.output) as file:
            if chosen in PACKERS:
                content = PACKERS[chosen](rows)
                with _explained(args.output):
                    file.buffer.write(content)
            elif chosen in ("csv", "tsv"):
                delimiter = "," if chosen == "csv" else "\t"
                write_csv(rows, file, delimiter, for_excel=True)
            else:
                WRITERS[chosen](rows, file)
        return
    if hasattr(sys.stdout, "reconfigure"):  # Data is UTF-8; a table is for this terminal.
        encoding = sys.stdout.encoding if chosen == "table" else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        WRITERS[chosen](rows, sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python flushes again at exit, so redirect that.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_table(rows: Rows) -> None:
    """For a command without output flags."""
    write_rows(rows, argparse.Namespace(format="table", output=None))


def score_rows(
    split: str, scores: Mapping[str, float], counts: Mapping[str, int]
) -> Iterator[dict[str, Any]]:
    """Scores as the rows that `train` and `evaluate` print."""
    for name, value in scores.items():
        yield {
            "split": split,
            "score": name,
            "value": value,
            "rows": counts.get(name, counts.get("scored")),
        }


def output_format(args: argparse.Namespace) -> str:
    """One of table, csv, tsv, jsonl, json, xlsx and parquet."""
    suffix = Path(args.output or "").suffix.lower()
    if suffix in _BINARY_SUFFIXES:
        raise InputError(f"{args.output}: cannot write {suffix} files. Use .csv or .xlsx.")
    implied = _FORMAT_OF_SUFFIX.get(suffix, "table")
    chosen = args.format or implied
    if chosen != implied and implied in PACKERS:
        raise InputError(f"{args.output}: cannot hold {chosen}. Leave out --format.")
    if chosen in PACKERS and args.output in (None, "-"):
        raise InputError(f"--format {chosen} cannot be printed. Give --output FILE.{chosen}.")
    return chosen


@contextlib.contextmanager
def output_file(name: str) -> Iterator[TextIO]:
    """Opens a draft beside the file, which takes its place only once it is complete."""
    if not name.strip() or name.endswith("/"):
        raise InputError(f"{name!r} is no file's name. Give one such as results.csv.")
    path = draft = user_path(name)
    with contextlib.ExitStack() as held:
        with _explained(name):
            if is_file := path.is_file():
                path.open("a").close()  # Replacing it would get round its write protection.
            if is_file or not path.exists():  # A device, such as /dev/null, is never replaced.
                draft = held.enter_context(drafted(path))
            file = draft.open("w", encoding="utf-8", errors="backslashreplace", newline="")
            # A full disk fails the closing too, which tells it from a fault in making the rows.
            held.callback(_explained(name)(file.close))
            if is_file:
                shutil.copymode(path, draft)
        yield file
        with _explained(name):
            held.close()


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{name}: cannot be written ({error.strerror}). "
            "Name a file in a folder that exists, has room, and that you may write to."
        ) from None
