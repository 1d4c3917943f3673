"""Say whether each action complies with its norm, or with a rulebook.

FILE has the columns norm and action, and optionally label. With --norms it needs only action, and
gets one row for each norm that bears on an action, or one row that says `unrelated`.
"""

import argparse
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.options import (
    add_input_options,
    add_model_options,
    add_output_options,
    forked,
    source,
)
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.cli.terminal import note
from deontic_jax.data.files import read_rows, with_results
from deontic_jax.data.files.columns import fold
from deontic_jax.data.pairs import read_actions, read_label, read_pairs
from deontic_jax.errors import InputError

if TYPE_CHECKING:
    from deontic_jax.judging.judge import Judge, Verdict

Cells = Mapping[str, Any]

_RESULTS = ("operator", "behavior", "p_comply", "verdict", "problem")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_mutually_exclusive_group(required=True)
    actions.add_argument("file", nargs="?", metavar="FILE", help="the rows; - for standard input")
    actions.add_argument("--action", metavar="TEXT", help="one action")
    norms = parser.add_mutually_exclusive_group()
    norms.add_argument("--norm", metavar="TEXT", help="one norm, for every action")
    norms.add_argument("--norms", metavar="RULEBOOK", help="a file of norms")
    add_model_options(parser)
    parser.add_argument(
        "--threshold", type=float, help="with --norms: lower it to report more norms for an action"
    )
    add_input_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.file is None and args.norm is None and args.norms is None:
        raise InputError("--action needs --norm TEXT or --norms RULEBOOK.")
    if args.threshold is not None and args.norms is None:
        raise InputError("--threshold applies only to a rulebook. Add --norms RULEBOOK.")
    if args.file == args.norms == "-":
        raise InputError("Only one of FILE and --norms can be standard input.")
    protect_inputs(args, args.norms)
    write_rows(_judge_pairs(args) if args.norms is None else _judge_by_rulebook(args), args)


def _judge_pairs(args: argparse.Namespace) -> Iterator[Cells]:
    rows: Iterable[tuple[str, str, bool | None, Cells]]
    if args.norm is None:
        pairs = read_pairs(source(args, args.file))
        rows = ((pair.norm, pair.action, pair.label, pair.row.cells) for pair in pairs)
    elif args.file is None:
        rows = [(args.norm, args.action, None, {"action": args.action, "norm": args.norm})]
    else:
        rows = _under_one_norm(args)
    rows, ahead = forked(rows)
    verdicts = _load(args).pairs((norm, action) for norm, action, _, _ in ahead)

    right = labelled = 0
    for (_, _, label, cells), verdict in zip(rows, verdicts, strict=True):
        if label is not None:
            labelled += 1
            right += verdict.verdict == ("complies" if label else "violates")
        yield with_results(cells, _results(verdict))
    if labelled:
        note(f"Accuracy: {right / labelled:.1%} ({right} of {labelled} labelled rows).")


def _under_one_norm(args: argparse.Namespace) -> Iterator[tuple[str, str, bool | None, Cells]]:
    for number, (action, row) in enumerate(read_actions(source(args, args.file))):
        has_own_norm = "norm" in map(fold, row.cells)
        if has_own_norm and not number:
            note("--norm takes the place of the file's norms, so its labels are not scored.")
        label = None if has_own_norm else read_label(row)
        yield args.norm, action, label, with_results(row.cells, {"norm": args.norm})


def _judge_by_rulebook(args: argparse.Namespace) -> Iterator[Cells]:
    rules: dict[str | None, list[Cells]] = {}
    for row in read_rows(source(args, args.norms), ["norm"]):
        rules.setdefault(row.text("norm"), []).append(row.cells)
    norms = [norm or "" for norm in rules]
    no_rule = dict.fromkeys(next(iter(rules.values()))[0])

    rows, ahead = forked(_actions(args))
    judged = _load(args).rulebook(norms, (action for action, _ in ahead))
    for (_, cells), verdicts in zip(rows, judged, strict=True):
        for verdict in verdicts:
            for rule in rules.get(verdict.norm, [no_rule]):
                yield with_results(with_results(cells, rule), _results(verdict))


def _actions(args: argparse.Namespace) -> Iterator[tuple[str, Cells]]:
    if args.file is None:
        return iter([(args.action, {"action": args.action})])
    return ((action, row.cells) for action, row in read_actions(source(args, args.file)))


def _load(args: argparse.Namespace) -> "Judge":
    from deontic_jax.judging.judge import Judge

    return Judge(args.model, labels=args.labels, threshold=args.threshold, polarity=args.polarity)


def _results(verdict: "Verdict") -> Cells:
    return {name: getattr(verdict, name) for name in _RESULTS}
