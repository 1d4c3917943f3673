"""Write a run's best checkpoint as a Hugging Face folder.

transformers loads a classifier, an entailment model or a generator from it. NormMark is written as
safetensors with its config, beside its encoder. --model takes an export as it takes the run.
"""

import argparse

from deontic_jax.cli.terminal import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("workdir", metavar="WORKDIR", help="the run")
    parser.add_argument("--output", required=True, metavar="DIR", help="a new or empty folder")


def run(args: argparse.Namespace) -> None:
    from deontic_jax.api.export import export

    export(args.workdir, args.output)
    note(f"The export is in {args.output}.")
