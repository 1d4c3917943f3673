"""Score a run or a hub model on the published sets, or on your own labelled file.

A judge is scored on the original, anti, optional and conflicting sets of Moral Stories. An NLI
model is also scored on telling true pairs from random ones, as a rulebook needs, unless it is a
run that leaves rulebooks to the model that it began from. Any other run is scored on its own data.
A tagger also gets scores by class, and 95% intervals from low to high.

With --norms, FILE has the columns action and broken, which is empty or names the rules that the
action breaks, by some of their words or by their place.
"""

import argparse
import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.judge import add_threshold_option, check_rulebook_options, load_judge
from deontic_jax.cli.options import (
    LABELS_HELP,
    RULEBOOK_HELP,
    add_input_options,
    add_model_options,
    add_output_options,
    count,
    source,
)
from deontic_jax.cli.output import score_rows, write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.cli.terminal import note
from deontic_jax.data.files import with_results
from deontic_jax.errors import InputError

if TYPE_CHECKING:
    from deontic_jax.judging.breaches import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="labelled rows (default: the corpus)"
    )
    parser.add_argument("--norms", metavar="RULEBOOK", help=RULEBOOK_HELP)
    add_model_options(parser, f"; or, to tag a FILE of dialogues with no run, {LABELS_HELP}")
    add_threshold_option(parser)
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="of the corpus")
    parser.add_argument(
        "--max-rows", type=count, default=0, metavar="N", help="score only the first N"
    )
    parser.add_argument("--predictions", metavar="FILE", help="also write each row's prediction")
    add_input_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.norms is not None and args.file is None:
        raise InputError("--norms needs a FILE of actions, with the columns action and broken.")
    check_rulebook_options(args)
    protect_inputs(args, args.predictions, args.norms)
    protect_inputs(args, args.norms, flag="predictions")
    write_rows(_scores(args) if args.norms is None else _rulebook_scores(args), args)


def _scores(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from deontic_jax.api.evaluation import evaluate
    from deontic_jax.reporting.classes import with_classes
    from deontic_jax.training.entry import Scoring

    file = source(args, args.file) if args.file else None
    scoring = Scoring(file, args.split, args.max_rows, args.labels, args.polarity, args.dtype)
    if args.labels and "entailment" not in (x.strip().lower() for x in args.labels):
        if not file:
            raise InputError("--labels names no entailment, so give a FILE of dialogues to tag.")
        scoring = dataclasses.replace(scoring, descriptions=source(args, ",".join(args.labels)))
    evaluated = functools.cache(lambda: evaluate(args.model, scoring))

    def predictions() -> Iterator[dict[str, Any]]:  # Lazy, so that a bad path fails first.
        yield from evaluated().predictions

    if args.predictions:
        write_rows(predictions(), argparse.Namespace(output=args.predictions, format=None))
    result = evaluated()
    for name, value in result.calibration.items():
        if not isinstance(value, list):
            note(f"{name}: {value}")
    rows = list(score_rows(args.file or args.split, result.scores, result.counts))
    is_tagger = "dialogues" in result.counts
    yield from with_classes(rows, result.predictions) if is_tagger else rows


def _rulebook_scores(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from deontic_jax.judging.breaches import best_threshold, outcomes_of, read_labelled, tallies
    from deontic_jax.judging.rulebooks import RulebookFile

    book = RulebookFile(source(args, args.norms))
    judge = functools.cache(lambda: load_judge(args))  # Late, so that a bad label fails first.
    rules = book.rules(lambda word: judge().scorer.settle(word))
    rows = read_labelled(source(args, args.file), rules, book.texts)
    labelled = list(itertools.islice(rows, args.max_rows or None))
    outcomes = functools.cache(lambda: outcomes_of(judge(), rules, labelled))

    def predictions() -> Iterator[dict[str, Any]]:
        yield from map(_prediction, outcomes())

    if args.predictions:
        write_rows(predictions(), argparse.Namespace(output=args.predictions, format=None))
    for name, tally in tallies(outcomes()).items():
        yield _score(args, name, tally.percent, *tally)

    readable = [rule for rule in rules if not rule.reading.problem]  # The others are reported once.
    lowest = min(judge().scorer.relevance.lowest or -math.inf, judge().threshold)
    best = best_threshold(outcomes_of(judge(), readable, labelled, lowest), judge().threshold)
    tally = tallies(outcomes_of(judge(), readable, labelled, best))["exactly_right"]
    yield _score(args, "threshold", judge().threshold, None, len(labelled))
    yield _score(args, "best_threshold", best, None, len(labelled))
    yield _score(args, "exactly_right_at_best", tally.percent, *tally)


def _score(
    args: argparse.Namespace, name: str, value: float | None, count: int | None, rows: int
) -> dict[str, Any]:
    return {"split": args.file, "score": name, "value": value, "count": count, "rows": rows}


def _prediction(outcome: "Outcome") -> dict[str, Any]:
    accusations = outcome.accusations
    results = {
        "predicted": "; ".join(dict.fromkeys(v.norm or "" for v in accusations)),
        "place": "; ".join(dict.fromkeys(v.place or "" for v in accusations)),
        "right": outcome.is_right,
        "problem": outcome.problem,
    }
    return with_results(outcome.labelled.row.cells, results)
