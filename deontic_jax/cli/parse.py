"""Read each norm's operator and behavior, and whom it binds and when.

FILE gives one row for each of its rows. --norms reads a document or a table as a rulebook, and
gives one row for each rule that is found in it.
"""

import argparse
import dataclasses
from collections.abc import Iterator
from typing import Any

from deontic_jax.cli.options import add_norm_arguments, add_output_options, read_norms, source
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.data.files import with_results

_PARTS = ("operator", "behavior", "who", "when", "unless")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_norm_arguments(parser)
    parser.add_argument("--model", help="the entailment model that settles unknown judgment words")
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    protect_inputs(args, args.norms)
    write_rows(_readings(args) if args.norms is None else _rules(args), args)


def _readings(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from deontic_jax.judging.parsing import parse

    for norm, cells in read_norms(args):
        yield with_results(cells, dataclasses.asdict(parse(norm, model=args.model)))


def _rules(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from deontic_jax.judging.rulebooks import read_rulebook, rule_columns

    rules = read_rulebook(source(args, args.norms), args.model)
    for rule, cells in zip(rules, rule_columns(rules), strict=True):
        parts = {name: getattr(rule.reading, name) for name in _PARTS}
        yield with_results(cells, {**parts, "place": rule.place, "problem": rule.reading.problem})
