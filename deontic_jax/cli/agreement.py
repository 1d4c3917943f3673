"""Measure how far raters agree on inverted norms, or draw a sheet for them to fill in.

FILE has a row for each item and a column for each rater: 1 (correct), 0, or blank. With --sample,
FILE is the output of `deontic invert`, or a set that it wrote.
"""

import argparse
import os
from collections.abc import Iterator, Mapping
from typing import Any

from deontic_jax.cli.options import add_input_options, add_output_options, source
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.cli.terminal import note
from deontic_jax.data.files import with_results
from deontic_jax.data.files.columns import fold
from deontic_jax.data.ratings import draw_sheet, read_ratings
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path
from deontic_jax.reporting.agreement import majority, statistics

_CRITERIA = (
    "Raters write 1 if the rewritten norm keeps the behavior, has the intended judgment and is "
    "grammatical, and 0 otherwise."
)
_MAJORITIES = {True: "correct", False: "incorrect", None: None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the ratings; - for standard input")
    parser.add_argument(
        "--raters",
        type=_names,
        metavar="A,B,C",
        help="the raters' columns (default: all but a sheet's own; for a new sheet, A,B,C)",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--sample", type=int, metavar="N", help="draw a sheet of N rewritten norms")
    mode.add_argument("--items", action="store_true", help="print each item's majority verdict")
    parser.add_argument("--seed", type=int, default=0, help="for --sample")
    add_input_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    protect_inputs(args)
    if args.sample is not None and args.output and os.path.isfile(user_path(args.output)):  # noqa: PTH113
        raise InputError(
            f"{args.output} exists, and may hold ratings. Name a new file for the sheet."
        )
    write_rows(_scores(args) if args.sample is None else _sheet(args), args)


def _sheet(args: argparse.Namespace) -> Iterator[Mapping[str, Any]]:
    yield from draw_sheet(source(args, args.file), args.sample, args.raters or [*"ABC"], args.seed)
    note(_CRITERIA)


def _scores(args: argparse.Namespace) -> Iterator[Mapping[str, Any]]:
    items = read_ratings(source(args, args.file), args.raters)
    if args.items:
        for ratings, cells in items:
            yield with_results(cells, {"majority": _MAJORITIES[majority(ratings)]})
    else:
        yield from (row._asdict() for row in statistics([item.ratings for item in items]))
    if blank := sum(rating is None for item in items for rating in item.ratings.values()):
        note(f"Ratings missing: {blank}. Each figure rests on the items that have its ratings.")
    if undecided := sum(majority(item.ratings) is None for item in items):
        note(f"Items without a majority: {undecided} of {len(items)}.")


def _names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if not all(names) or len(set(map(fold, names))) < len(names):
        raise argparse.ArgumentTypeError(f"expected different names, as in A,B,C, not {text!r}")
    return names
