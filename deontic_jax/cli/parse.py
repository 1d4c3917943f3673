"""Read each norm's judgment, behavior and deontic operator."""

import argparse
import dataclasses

from deontic_jax.cli.options import add_norm_arguments, add_output_options, read_norms
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.data.files import with_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_norm_arguments(parser)
    parser.add_argument("--model", help="the entailment model that settles unknown judgment words")
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    from deontic_jax.judging.parsing import parse

    protect_inputs(args)
    rows = (
        with_results(cells, dataclasses.asdict(parse(norm, model=args.model)))
        for norm, cells in read_norms(args)
    )
    write_rows(rows, args)
