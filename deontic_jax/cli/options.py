"""The flags shared by every command that reads a user's file or prints rows."""

import argparse
from pathlib import Path

from deontic_jax.data.files import Source
from deontic_jax.errors import InputError


def add_input_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input")
    group.add_argument(
        "--column",
        action="append",
        default=[],
        type=_name_and_header,
        metavar="NAME=HEADER",
        help="read the column NAME from your column HEADER, as in norm=Rule; may be repeated",
    )
    group.add_argument("--encoding", help="the text encoding, such as cp1252 (default: detected)")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--format",
        choices=("table", "jsonl", "json", "csv", "tsv"),
        help="how to write the rows (default: by the extension of --output, else table)",
    )
    group.add_argument("--output", metavar="FILE", help="write to FILE, not to standard output")


def source(args: argparse.Namespace, path: str | Path) -> Source:
    """The file at `path`, to be read as the input flags say."""
    columns: dict[str, str] = {}
    for name, header in args.column:
        if columns.setdefault(name, header) != header:
            raise InputError(f"--column maps {name} to {columns[name]!r} and {header!r}. Keep one.")
    return Source(path, columns, args.encoding)


def count(text: str) -> int:
    """The type of a flag that takes a whole number, 0 or more."""
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def _name_and_header(text: str) -> tuple[str, str]:
    name, _, header = text.partition("=")
    if not name.strip() or not header.strip():
        raise argparse.ArgumentTypeError(f"expected NAME=HEADER, as in norm=Rule, not {text!r}")
    return name.strip().lower(), header
