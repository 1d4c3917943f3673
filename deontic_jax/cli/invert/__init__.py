"""Rewrite each norm into its contrary and its optional counterpart.

With --sets, FILE has the columns norm, action and label, and training sets are derived from it.
With --audit, an anti set that was made from FILE is checked. Both can take a --corpus for FILE.
"""

import argparse
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from deontic_jax.cli.invert.audit import audit_rows
from deontic_jax.cli.invert.inputs import input_files
from deontic_jax.cli.invert.inverter import load_inverter, note_writers
from deontic_jax.cli.invert.sets import run_sets
from deontic_jax.cli.norm_input import add_norm_arguments, read_norms
from deontic_jax.cli.options import add_output_options
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.cli.streams import forked
from deontic_jax.data.corpora.corpus import SPLITS
from deontic_jax.data.files import with_results
from deontic_jax.errors import InputError

_NAMING_FLAGS = ("sets", "audit", "corpus", "model", "only", "leave_out", "predictions", "output")
_NEEDS = {
    "only": ("sets",),
    "share": ("sets",),
    "leave_out": ("sets",),
    "predictions": ("audit",),
    "corpus": ("sets", "audit"),
    "split": ("sets", "audit"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    given = add_norm_arguments(parser)
    given.add_argument("--corpus", metavar="NAME", help="such as moral_stories")
    parser.add_argument(
        "--split",
        choices=SPLITS,
        help="the split to take, or the one that FILE is if it has no split column "
        "(default for --sets: all, or train)",
    )
    parser.add_argument("--model", help="a generator's run or export (default: rewrite by grammar)")
    parser.add_argument("--seed", type=int, default=0, help="for the phrases and --share")
    parser.add_argument(
        "--built-in-phrases", action="store_true", help="even if Social Chemistry is on disk"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--sets", metavar="DIR", help="write the anti, optional and conflicting sets")
    mode.add_argument("--audit", metavar="ANTI", help="list the failed rows of this file or corpus")

    sets = parser.add_argument_group("with --sets")
    sets.add_argument("--only", metavar="NORMS", help="invert only the norms in this file")
    sets.add_argument("--share", type=float, help="invert about this share of the norms, as in 0.3")
    sets.add_argument("--leave-out", metavar="NORMS", help="put the norms in this file in no set")
    parser.add_argument_group("with --audit").add_argument(
        "--predictions", metavar="FILE", help="score these with and without the failed rows"
    )
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    for flag in _NAMING_FLAGS:
        if (name := getattr(args, flag)) is not None and not name.strip():
            raise InputError(f"--{flag.replace('_', '-')} is empty. Give it a name.")
    for flag, modes in _NEEDS.items():
        if getattr(args, flag) is not None and not any(getattr(args, mode) for mode in modes):
            needed = " or ".join(f"--{mode}" for mode in modes)
            raise InputError(f"--{flag.replace('_', '-')} applies only with {needed}.")
    if args.norm is not None and (args.sets or args.audit):
        raise InputError("--sets and --audit need norms with actions. Give FILE or --corpus.")
    if args.audit and args.model:
        raise InputError("--audit writes no norms, so it takes no --model.")
    if [args.file, args.only, args.leave_out, args.audit, args.predictions].count("-") > 1:
        raise InputError("Only one file can be standard input.")
    protect_inputs(args, *input_files(args))
    if args.sets:
        run_sets(args)
    else:
        write_rows(audit_rows(args) if args.audit else _inversions(args), args)


def _inversions(args: argparse.Namespace) -> Iterator[Mapping[str, Any]]:
    rows, ahead = forked(read_norms(args))
    inverter = load_inverter(args)
    inversions = inverter.norms(norm for norm, _ in ahead)
    for (_, cells), inversion in zip(rows, inversions, strict=True):
        results = dataclasses.asdict(inversion)
        del results["norm"]
        yield with_results(cells, results)
    note_writers(args, inverter)
