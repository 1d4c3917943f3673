"""Norms from a file or from --norm, for the commands that take nothing else."""

import argparse
from collections.abc import Iterator, Mapping
from typing import Any

from deontic_jax.cli.options import add_input_options, source
from deontic_jax.data.files import read_rows


def add_norm_arguments(parser: argparse.ArgumentParser) -> argparse._MutuallyExclusiveGroup:
    """Returns the group, to which a command may add another source of norms."""
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument(
        "file", nargs="?", metavar="FILE", help="rows with a norm; - for standard input"
    )
    given.add_argument("--norm", metavar="TEXT", help="one norm")
    add_input_options(parser)
    return given


def read_norms(args: argparse.Namespace) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each norm with the cells of its row."""
    if args.file is None:
        return iter([(args.norm, {"norm": args.norm})])
    return ((row.text("norm"), row.cells) for row in read_rows(source(args, args.file), ["norm"]))
