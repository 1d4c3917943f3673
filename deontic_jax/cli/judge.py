"""Say whether each action complies with its norm, or with a rulebook.

FILE has the columns norm and action, and optionally label. With --norms it needs only action, and
gets one row for each rule that bears on an action, or one row that says `unrelated`.
--output verdicts.html writes a page for a person to read, with the breaches first.
"""

import argparse
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.options import (
    RULEBOOK_HELP,
    add_input_options,
    add_model_options,
    add_output_options,
    forked,
    source,
)
from deontic_jax.cli.output import output_file, output_format, write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.cli.terminal import note
from deontic_jax.data.files import with_results
from deontic_jax.data.files.columns import fold
from deontic_jax.data.pairs import read_actions, read_label, read_pairs
from deontic_jax.errors import InputError

if TYPE_CHECKING:
    from deontic_jax.judging.judge import Judge, Verdict
    from deontic_jax.norms.documents import Rule

Cells = Mapping[str, Any]
Judged = Iterator[tuple[Cells, Sequence["Verdict"]]]  # Each action's columns and verdicts.

_RESULTS = ("operator", "behavior", "p_comply", "verdict", "problem")
_PAIR_RESULTS = (*_RESULTS, "who", "when", "unless", "p_applies", "evidence")
_RULEBOOK_RESULTS = (
    *_RESULTS,
    "who",
    "when",
    "unless",
    "p_applies",
    "relevance",
    "evidence",
    "place",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_mutually_exclusive_group(required=True)
    actions.add_argument("file", nargs="?", metavar="FILE", help="the rows; - for standard input")
    actions.add_argument("--action", metavar="TEXT", help="one action")
    norms = parser.add_mutually_exclusive_group()
    norms.add_argument("--norm", metavar="TEXT", help="one norm, for every action")
    norms.add_argument("--norms", metavar="RULEBOOK", help=RULEBOOK_HELP)
    add_model_options(parser)
    add_threshold_option(parser)
    add_input_options(parser)
    add_output_options(parser)


def add_threshold_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold", type=float, help="with --norms: lower it to report more norms for an action"
    )


def check_rulebook_options(args: argparse.Namespace) -> None:
    if args.threshold is not None and args.norms is None:
        raise InputError("--threshold applies only to a rulebook. Add --norms RULEBOOK.")
    if args.file == args.norms == "-":
        raise InputError("Only one of FILE and --norms can be standard input.")


def load_judge(args: argparse.Namespace) -> "Judge":
    from deontic_jax.judging.judge import Judge

    return Judge(
        args.model,
        labels=args.labels,
        threshold=args.threshold,
        polarity=args.polarity,
        dtype=args.dtype,
    )


def run(args: argparse.Namespace) -> None:
    if args.file is None and args.norm is None and args.norms is None:
        raise InputError("--action needs --norm TEXT or --norms RULEBOOK.")
    check_rulebook_options(args)
    protect_inputs(args, args.norms)
    if not args.format and Path(args.output or "").suffix.lower() in (".html", ".htm"):
        _write_page(args)
    else:
        write_rows(_rows(args), args)


def _write_page(args: argparse.Namespace) -> None:
    from deontic_jax.reporting.verdicts import verdicts_page

    with output_file(args.output) as file:
        rules, judged = _judged(args)
        names = [Path(name).name for name in (args.file, args.norms) if name not in (None, "-")]
        file.write(verdicts_page(judged, " under ".join(names) or "Verdicts", rules))


def _rows(args: argparse.Namespace) -> Iterator[Cells]:
    from deontic_jax.judging.rulebooks import rule_columns

    rules, judged = _judged(args)
    columns = rule_columns(rules)
    of_rule = {(rule.norm, rule.place): row for rule, row in zip(rules, columns, strict=True)}
    no_rule = dict.fromkeys(columns[0]) if columns else {}
    names = _RULEBOOK_RESULTS if rules else _PAIR_RESULTS
    is_table = output_format(args) == "table"
    for cells, verdicts in judged:
        for verdict in verdicts:
            results = {name: getattr(verdict, name) for name in names}
            if is_table and verdict.evidence == verdict.action:  # A screen has no room for both.
                results["evidence"] = None
            rule = of_rule.get((verdict.norm or "", verdict.place), no_rule)
            yield with_results(with_results(cells, rule), results)


def _judged(args: argparse.Namespace) -> tuple[list["Rule"], Judged]:
    from deontic_jax.judging.rulebooks import RulebookFile

    if args.norms is None:
        return [], _judge_pairs(args)
    book = RulebookFile(source(args, args.norms))
    rows, ahead = forked(_actions(args))
    judge = load_judge(args)
    rules = book.rules(judge.scorer.settle)
    judged = judge.rulebook(rules, (action for action, _ in ahead))
    return rules, zip((cells for _, cells in rows), judged, strict=True)


def _actions(args: argparse.Namespace) -> Iterator[tuple[str, Cells]]:
    if args.file is None:
        return iter([(args.action, {"action": args.action})])
    return ((action, row.cells) for action, row in read_actions(source(args, args.file)))


def _judge_pairs(args: argparse.Namespace) -> Judged:
    rows: Iterable[tuple[str, str, bool | None, Cells]]
    if args.norm is None:
        pairs = read_pairs(source(args, args.file))
        rows = ((pair.norm, pair.action, pair.label, pair.row.cells) for pair in pairs)
    elif args.file is None:
        rows = [(args.norm, args.action, None, {"action": args.action, "norm": args.norm})]
    else:
        rows = _under_one_norm(args)
    rows, ahead = forked(rows)
    verdicts = load_judge(args).pairs((norm, action) for norm, action, _, _ in ahead)

    right = labelled = 0
    for (_, _, label, cells), verdict in zip(rows, verdicts, strict=True):
        if label is not None:
            labelled += 1
            right += verdict.verdict == ("complies" if label else "violates")
        yield cells, [verdict]
    if labelled:
        note(f"Accuracy: {right / labelled:.1%} ({right} of {labelled} labelled rows).")


def _under_one_norm(args: argparse.Namespace) -> Iterator[tuple[str, str, bool | None, Cells]]:
    for number, (action, row) in enumerate(read_actions(source(args, args.file))):
        has_own_norm = "norm" in map(fold, row.cells)
        if has_own_norm and not number:
            note("--norm takes the place of the file's norms, so its labels are not scored.")
        label = None if has_own_norm else read_label(row)
        yield args.norm, action, label, with_results(row.cells, {"norm": args.norm})
