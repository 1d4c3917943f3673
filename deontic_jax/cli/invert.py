"""Rewrite each norm into its contrary and its optional counterpart.

With --norms, each rule of a rulebook is inverted, together with what its lead-in gives it.
With --sets, FILE has the columns norm, action and label, and training sets are derived from it.
With --audit, an anti set that was made from FILE is checked. Both can take a --corpus for FILE.
"""

import argparse
import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.options import (
    add_dtype_option,
    add_norm_arguments,
    add_output_options,
    forked,
    read_norms,
    source,
)
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.overwriting import protect_inputs
from deontic_jax.cli.terminal import note
from deontic_jax.data.corpora import CORPORA, find_corpus
from deontic_jax.data.corpora.corpus import SPLITS
from deontic_jax.data.corpora.derived import RECORD, split_file
from deontic_jax.data.examples import Example, examples_of_corpus, examples_of_file, splits_of_file
from deontic_jax.data.files import Source, read_rows, with_results
from deontic_jax.errors import InputError
from deontic_jax.paths import protect, user_path

if TYPE_CHECKING:
    from deontic_jax.inverting.audit import Accuracies, Audit
    from deontic_jax.inverting.inverter import Inverter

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
    add_dtype_option(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    for flag in _NAMING_FLAGS:
        if (name := getattr(args, flag)) is not None and not name.strip():
            raise InputError(f"--{flag.replace('_', '-')} is empty. Give it a name.")
    for flag, modes in _NEEDS.items():
        if getattr(args, flag) is not None and not any(getattr(args, mode) for mode in modes):
            needed = " or ".join(f"--{mode}" for mode in modes)
            raise InputError(f"--{flag.replace('_', '-')} applies only with {needed}.")
    if (args.norm, args.norms) != (None, None) and (args.sets or args.audit):
        raise InputError("--sets and --audit need norms with actions. Give FILE or --corpus.")
    if args.audit and args.model:
        raise InputError("--audit writes no norms, so it takes no --model.")
    if [args.file, args.only, args.leave_out, args.audit, args.predictions].count("-") > 1:
        raise InputError("Only one file can be standard input.")
    protect_inputs(args, *_input_files(args))
    if args.sets:
        _run_sets(args)
    else:
        write_rows(_audit_rows(args) if args.audit else _inversions(args), args)


def _inversions(args: argparse.Namespace) -> Iterator[Mapping[str, Any]]:
    if args.norms is not None:
        yield from _rulebook_inversions(args)
        return
    rows, ahead = forked(read_norms(args))
    inverter = _load_inverter(args)
    inversions = inverter.norms(norm for norm, _ in ahead)
    for (_, cells), inversion in zip(rows, inversions, strict=True):
        results = dataclasses.asdict(inversion)
        del results["norm"]
        yield with_results(cells, results)
    _note_writers(args, inverter)


def _rulebook_inversions(args: argparse.Namespace) -> Iterator[Mapping[str, Any]]:
    from deontic_jax.judging.rulebooks import read_rulebook, rule_columns

    rules = read_rulebook(source(args, args.norms))
    inverter = _load_inverter(args)
    inversions = inverter.rules((rule.whole, rule.reading) for rule in rules)
    for rule, cells, each in zip(rules, rule_columns(rules), inversions, strict=True):
        results = {"operator": rule.reading.operator, "anti": each.anti, "optional": each.optional}
        yield with_results(cells, {**results, "place": rule.place, "problem": each.problem})
    _note_writers(args, inverter)


def _load_inverter(args: argparse.Namespace) -> "Inverter":
    from deontic_jax.inverting.inverter import Inverter
    from deontic_jax.norms.pools import built_in_pools

    pools = built_in_pools() if args.built_in_phrases else None
    return Inverter(args.model, seed=args.seed, pools=pools, dtype=args.dtype)


def _note_writers(args: argparse.Namespace, inverter: "Inverter") -> None:
    if args.model:
        generated, fallen_back = inverter.written["generator"], inverter.written["grammar"]
        note(
            f"Sentences by the generator: {generated}. By grammar, where it failed: {fallen_back}."
        )


def _run_sets(args: argparse.Namespace) -> None:
    """Writes the derived sets, and prints a row about each file."""
    from deontic_jax.inverting.sets_folder import set_files

    folder = user_path(args.sets)
    protect([*set_files(folder, SPLITS), folder / RECORD])
    write_rows(_sets(args, folder), args)


def _sets(args: argparse.Namespace, folder: Path) -> Iterator[Mapping[str, Any]]:
    from deontic_jax.inverting.sets import derive_sets

    if args.corpus:
        find_corpus(args.corpus)  # A name that is no corpus must not be taken for a file.
    inverter = _load_inverter(args)
    files = derive_sets(
        args.corpus or source(args, args.file),
        folder,
        split=args.split,
        inverter=inverter,
        only=_second_file(args, args.only) if args.only else None,
        share=1.0 if args.share is None else args.share,
        leave_out=_second_file(args, args.leave_out) if args.leave_out else (),
    )
    _note_writers(args, inverter)
    if any(file["left_out"] for file in files):
        note(f"The rows that were left out are in {folder / 'problems'}.")
    yield from files


def _audit_rows(args: argparse.Namespace) -> Iterator[Mapping[str, Any]]:
    """The doubtful rows of an anti set, which are then summed up in notes."""
    from deontic_jax.inverting.audit import accuracies, audit
    from deontic_jax.judging.parsing import lazy_settle

    originals = _examples(args, args.corpus or source(args, args.file))
    is_corpus = args.audit in CORPORA or user_path(args.audit).is_dir()
    antis = _examples(args, args.audit if is_corpus else _second_file(args, args.audit))
    result = audit(originals, antis, lazy_settle())
    scores = args.predictions and accuracies(Source(args.predictions), antis, result.findings)
    for finding in result.findings:
        yield dataclasses.asdict(finding) | {"failed": finding.failed}
    _note_counts(result, len(originals), len(antis))
    if scores:
        _note_accuracies(scores, len(antis))


def _examples(args: argparse.Namespace, file_or_corpus: Source | str) -> list[Example]:
    if isinstance(file_or_corpus, Source):
        if args.split is None:
            return examples_of_file(file_or_corpus, labelled=False)
        return splits_of_file(file_or_corpus, args.split, labelled=False)[args.split]
    if args.split is None:
        raise InputError(f"Say which split of {file_or_corpus} to audit, as in --split dev.")
    return examples_of_corpus(file_or_corpus, args.split)


def _note_counts(result: "Audit", originals: int, antis: int) -> None:
    for failed, heading in ((True, "Failed"), (False, "Listed, but not counted as failed")):
        reasons = Counter(found.reason for found in result.findings if found.failed is failed)
        detail = "".join(f"; {reason}: {count}" for reason, count in reasons.most_common())
        note(f"{heading}: {reasons.total()} of {antis - result.skipped} rows{detail}.")
    if result.skipped:
        note(f"Skipped, as not chosen for inversion: {result.skipped} of {antis} rows.")
    if result.without_anti:
        note(f"Original rows with no anti row: {result.without_anti} of {originals}.")


def _note_accuracies(scores: "Accuracies", antis: int) -> None:
    wordings = {"all": "on all", "sound": "without the failed", "failed": "on the failed"}
    for group, tally in scores.tallies.items():
        if tally.rows:
            share = f"{tally.right / tally.rows:.2%} ({tally.right} of {tally.rows})"
            note(f"Accuracy {wordings[group]} rows: {share}.")
    if scores.without_prediction:
        note(f"Anti rows with no prediction, not scored: {scores.without_prediction} of {antis}.")


def _input_files(args: argparse.Namespace) -> list[str | Path]:
    """Every file that the flags name, with those in the folder of a derived set."""
    named = [args.file, args.norms, args.only, args.leave_out, args.audit, args.predictions]
    folders = [user_path(name) for name in (args.corpus, args.audit) if name]
    in_folders = [split_file(folder, split) for folder in folders for split in SPLITS]
    return [*filter(None, named), *in_folders]


def _second_file(args: argparse.Namespace, path: str) -> Source:
    """A second file. It may name its columns as FILE does, or as we do."""
    mapped = source(args, path)
    if not mapped.columns or not Path(path).is_file():  # A pipe can be read only once.
        return mapped
    plain = dataclasses.replace(mapped, columns={})
    try:
        next(read_rows(plain, [tuple(mapped.columns.values())]))
    except InputError:
        return plain
    return mapped
