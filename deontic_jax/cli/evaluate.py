"""Score a run or a hub model on the published sets, or on your own labelled file.

A judge is scored on the original, anti, optional and conflicting sets of Moral Stories; one that
works by entailment also on telling true pairs from random ones, as a rulebook needs. Any other run
is scored on its own data.
"""

import argparse
import functools
from collections.abc import Iterator
from typing import Any

from deontic_jax.cli.options import (
    add_input_options,
    add_model_options,
    add_output_options,
    count,
    source,
)
from deontic_jax.cli.output import score_rows, write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.cli.terminal import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="labelled rows (default: the corpus)"
    )
    add_model_options(parser)
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="of the corpus")
    parser.add_argument(
        "--max-rows", type=count, default=0, metavar="N", help="score only the first N"
    )
    parser.add_argument("--predictions", metavar="FILE", help="also write each row's prediction")
    add_input_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    protect_inputs(args, args.predictions)
    protect_inputs(args, flag="predictions")
    write_rows(_scores(args), args)


def _scores(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from deontic_jax.api.evaluation import evaluate
    from deontic_jax.training.entry import Scoring

    file = source(args, args.file) if args.file else None
    scoring = Scoring(file, args.split, args.max_rows, args.labels, args.polarity)
    evaluated = functools.cache(lambda: evaluate(args.model, scoring))

    def predictions() -> Iterator[dict[str, Any]]:  # Lazy, so that a bad path fails first.
        yield from evaluated().predictions

    if args.predictions:
        write_rows(predictions(), argparse.Namespace(output=args.predictions, format=None))
    result = evaluated()
    for name, value in result.calibration.items():
        if not isinstance(value, list):
            note(f"{name}: {value}")
    yield from score_rows(args.file or args.split, result.scores, result.counts)
