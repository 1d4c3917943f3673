"""Tag each turn of some dialogues with the norm at play, using NormMark or a baseline."""

import argparse
import dataclasses
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.options import (
    add_dtype_option,
    add_input_options,
    add_output_options,
    count,
    forked,
    source,
)
from deontic_jax.cli.output import output_format, write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.data.dialogues import read_dialogues, with_turn_results

if TYPE_CHECKING:
    from deontic_jax.tagging.tagger import Tagger

Rows = Iterator[Mapping[str, Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("file", nargs="?", metavar="FILE", help="dialogues; - for standard input")
    what.add_argument("--transitions", action="store_true", help="print p(label | previous label)")
    what.add_argument(
        "--sample", metavar="LABEL", help="print turns that the model draws for LABEL"
    )
    parser.add_argument(
        "--model", required=True, metavar="WORKDIR", help="a tagger's run or export"
    )
    parser.add_argument("--count", type=count, default=5, help="with --sample: how many turns")
    parser.add_argument("--seed", type=count, default=0, help="with --sample")
    add_dtype_option(parser)
    add_input_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    protect_inputs(args)
    rows = _transitions if args.transitions else _tags if args.sample is None else _samples
    write_rows(rows(args), args)


def _tags(args: argparse.Namespace) -> Rows:
    dialogues, ahead = forked(read_dialogues(source(args, args.file)))
    tagged = _load(args).dialogues(dialogue.turns for dialogue in ahead)
    chosen = output_format(args)
    results = ([_results(dataclasses.asdict(tag), chosen) for tag in tags] for tags in tagged)
    flat = chosen not in ("json", "jsonl")
    yield from with_turn_results(zip(dialogues, results, strict=True), flat=flat)


def _results(tag: dict[str, Any], chosen: str) -> dict[str, Any]:
    """A table has a column for each label. CSV keeps `probs` too, for programs that read it."""
    if chosen in ("json", "jsonl"):
        return tag
    probs = tag.pop("probs")
    columns = {f"p_{label}": p for label, p in (probs or {}).items()}
    return tag | ({"probs": probs} if chosen in ("csv", "tsv") else {}) | columns


def _transitions(args: argparse.Namespace) -> Rows:
    for before, probs in _load(args).transitions().items():
        yield {"previous label": before or "(first turn)", **probs}


def _samples(args: argparse.Namespace) -> Rows:
    for text in _load(args).sample(args.sample, args.count, seed=args.seed):
        yield {"label": args.sample, "text": text}


def _load(args: argparse.Namespace) -> "Tagger":
    from deontic_jax.tagging.tagger import Tagger

    return Tagger(args.model, dtype=args.dtype)
