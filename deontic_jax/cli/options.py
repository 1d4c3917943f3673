"""The flags that several commands share, and the reading of the input that they name."""

import argparse
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from deontic_jax.data.files import Source, read_rows
from deontic_jax.data.files.source import AS_WRITTEN, DIALOGUE_PER, SETTINGS
from deontic_jax.errors import InputError
from deontic_jax.runs.precision import DTYPES

T = TypeVar("T")

RULEBOOK_HELP = "a rulebook: Markdown, text, or a table with the column norm"
LABELS_HELP = "a table of label and description, names such as A,B,C, or normmark for the paper's"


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
    group.add_argument(
        "--dialogue-per",
        choices=DIALOGUE_PER,
        help="whether a table of turns without a dialogue_id is one dialogue, or each row is one",
    )
    group.add_argument(
        "--missing-label",
        action="append",
        default=[],
        metavar="LABEL",
        help="a label that means unlabelled, such as NA or -1; may be repeated",
    )
    group.add_argument(
        "--sort-turns", action="store_true", help="order turns by their numbers or times"
    )
    group.add_argument(
        "--skip-extra-headers",
        action="store_true",
        help="leave out the rows below a survey's header that describe its columns",
    )
    group.add_argument(
        "--as-written",
        action="append",
        default=[],
        metavar="WHAT",
        help=f"take as it stands what would be refused or interpreted: {', '.join(AS_WRITTEN)}",
    )


def add_output_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--format",
        choices=("table", "jsonl", "json", "csv", "tsv", "xlsx", "parquet"),
        help="how to write the rows (default: by the extension of --output, else table)",
    )
    group.add_argument("--output", metavar="FILE", help="write to FILE, not to standard output")


def source(args: argparse.Namespace, path: str | Path) -> Source:
    """The file at `path`, to be read as the input flags say."""
    columns: dict[str, str] = {}
    for name, header in args.column:
        if columns.setdefault(name, header) != header:
            raise InputError(f"--column maps {name} to {columns[name]!r} and {header!r}. Keep one.")
    return Source(
        path,
        columns,
        args.encoding,
        as_written=",".join(args.as_written),
        missing_labels=",".join(args.missing_label),
        dialogue_per=args.dialogue_per,
        sort_turns=args.sort_turns,
        skip_extra_headers=args.skip_extra_headers,
    )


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


def add_dtype_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dtype",
        choices=DTYPES,
        default="auto",
        help="the precision of the model's products (default: bfloat16 where it is faster)",
    )


def add_model_options(parser: argparse.ArgumentParser, other_labels: str = "") -> None:
    """The flags that choose a judge's models."""
    parser.add_argument(
        "--model",
        help="base (the default), large, a hub id, a model's folder, an export or a workdir",
    )
    parser.add_argument(
        "--labels",
        type=lambda text: text.split(","),
        metavar="A,B,C",
        help="the order of entailment, neutral and contradiction, if the model does not name them"
        + other_labels,
    )
    parser.add_argument(
        "--polarity", metavar="RUN", help="a polarity run, to give operators in place of the parser"
    )
    add_dtype_option(parser)


def add_norm_arguments(parser: argparse.ArgumentParser) -> argparse._MutuallyExclusiveGroup:
    """FILE, --norm or --norms. Returns their group, to which a command may add another source."""
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument(
        "file", nargs="?", metavar="FILE", help="rows with a norm; - for standard input"
    )
    given.add_argument("--norm", metavar="TEXT", help="one norm")
    given.add_argument("--norms", metavar="RULEBOOK", help=RULEBOOK_HELP)
    add_input_options(parser)
    return given


def read_norms(args: argparse.Namespace) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each norm with the cells of its row."""
    if args.file is None:
        return iter([(args.norm, {"norm": args.norm})])
    return ((row.text("norm"), row.cells) for row in read_rows(source(args, args.file), ["norm"]))


def forked(rows: Iterable[T]) -> tuple[Iterator[T], ...]:
    """Two copies of a stream: one for a model to work off, one to join its results to.

    The first rows are read now, so that most faults in a file show before a model loads.
    """
    rows = iter(rows)
    return itertools.tee(itertools.chain(list(itertools.islice(rows, 1000)), rows))


def config_changes(args: argparse.Namespace) -> dict[str, str]:
    """By dotted key, from `--config.KEY` and the input flags."""
    given = source(args, "")
    changes = {f"data.columns.{name}": header for name, header in given.columns.items()}
    for name in SETTINGS:
        if value := getattr(given, name):
            changes[f"data.{name}"] = ",".join(value) if isinstance(value, tuple) else str(value)
    return parse_overrides(args.overrides) | changes


def parse_overrides(flags: Sequence[str]) -> dict[str, str]:
    """Reads `--config.a.b=x` and `--config.a.b x`."""
    changes, rest = {}, iter(flags)
    for flag in rest:
        key, equals, value = flag.removeprefix("--config.").partition("=")
        if not flag.startswith("--config."):
            raise InputError(f"Unknown argument {flag}. Set a config key as --config.KEY=VALUE.")
        if not equals and (value := next(rest, "--")).startswith("--"):
            raise InputError(f"{flag} needs a value, as in {flag}=VALUE.")
        changes[key] = value
    return changes
