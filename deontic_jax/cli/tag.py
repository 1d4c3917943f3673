"""Tag each turn of some dialogues with the norm at play, by a trained run or by descriptions.

With --suggest, it writes the windows that are most worth labelling, as a table. Fill in its column
label where to_label says yes, and give it to `deontic train` as --config.data.train.
"""

import argparse
import dataclasses
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.options import (
    LABELS_HELP,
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
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path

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
    parser.add_argument("--model", help="a tagger's run or export; with --labels, an NLI model")
    parser.add_argument("--labels", help=f"tag with no run, by {LABELS_HELP}")
    parser.add_argument(
        "--suggest", type=count, metavar="N", help="write the N windows to label next"
    )
    parser.add_argument(
        "--labelled",
        action="append",
        default=[],
        metavar="TABLE",
        help="with --suggest: a table that you filled in; may be repeated",
    )
    parser.add_argument("--count", type=count, default=5, help="with --sample: how many turns")
    parser.add_argument("--seed", type=count, default=0, help="with --sample")
    add_dtype_option(parser)
    add_input_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.suggest == 0 or args.suggest and args.file is None:
        raise InputError("--suggest needs a FILE of dialogues, and a number above 0.")
    if args.labelled and not args.suggest:
        raise InputError("--labelled goes with --suggest. To score tags, use `deontic evaluate`.")
    protect_inputs(args, args.labels, *args.labelled)
    if args.suggest and args.output not in (None, "-") and user_path(args.output).is_file():
        raise InputError(f"{args.output} exists, and may hold your labels. Name a new file.")
    rows = _transitions if args.transitions else _tags if args.sample is None else _samples
    write_rows(_suggestions(args) if args.suggest else rows(args), args)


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


def _suggestions(args: argparse.Namespace) -> Rows:
    from deontic_jax.tagging.suggestions import suggestions, with_labels

    dialogues = list(read_dialogues(source(args, args.file)))
    for table in args.labelled:  # Its columns are ours, whatever those of FILE are called.
        dialogues = with_labels(dialogues, dataclasses.replace(source(args, table), columns={}))
    yield from suggestions(_load(args), dialogues, args.suggest)


def _transitions(args: argparse.Namespace) -> Rows:
    for before, probs in _load(args).transitions().items():
        yield {"previous label": before or "(first turn)", **probs}


def _samples(args: argparse.Namespace) -> Rows:
    for text in _load(args).sample(args.sample, args.count, seed=args.seed):
        yield {"label": args.sample, "text": text}


def _load(args: argparse.Namespace) -> "Tagger":
    from deontic_jax.tagging.tagger import Tagger

    labels = None if args.labels is None else source(args, args.labels)
    return Tagger(args.model, labels=labels, dtype=args.dtype)
