"""Rewrite each norm into its contrary and its optional counterpart.

With --sets, FILE has the columns norm, action and label, and training sets are derived from it.
With --audit, an anti set that was made from FILE is checked. Both can take a --corpus for FILE.
"""

import argparse
import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.norm_input import add_norm_arguments, read_norms
from deontic_jax.cli.options import add_output_options, source
from deontic_jax.cli.output import note, with_results, write_rows
from deontic_jax.cli.streams import forked
from deontic_jax.data.corpora import CORPORA, find_corpus
from deontic_jax.data.corpora.derived import SETS, split_file
from deontic_jax.data.corpora.splits import SPLITS
from deontic_jax.data.examples import Example, examples_of_corpus, examples_of_file
from deontic_jax.data.files import Source, read_rows
from deontic_jax.errors import InputError

if TYPE_CHECKING:
    from deontic_jax.pipelines.inverter import Inverter

Cells = Mapping[str, Any]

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
        help="the split of the corpus, or the one that FILE is (default for --sets: all, or train)",
    )
    parser.add_argument("--model", help="a generator's workdir (default: rewrite by grammar)")
    parser.add_argument("--seed", type=int, default=0, help="for the phrases and --share")
    parser.add_argument(
        "--built-in-phrases", action="store_true", help="even if Social Chemistry is on disk"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--sets", metavar="DIR", help="write the anti, optional and conflicting sets")
    mode.add_argument("--audit", metavar="ANTI", help="list the failed rows of this file or corpus")

    sets = parser.add_argument_group("with --sets")
    sets.add_argument("--only", metavar="NORMS", help="invert only the norms in this file")
    sets.add_argument("--share", type=float, help="invert only this share of the norms, as in 0.3")
    sets.add_argument("--leave-out", metavar="NORMS", help="put the norms in this file in no set")
    parser.add_argument_group("with --audit").add_argument(
        "--predictions", metavar="FILE", help="score these with and without the failed rows"
    )
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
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
    write_rows((_sets if args.sets else _audit if args.audit else _inversions)(args), args)


def _inversions(args: argparse.Namespace) -> Iterator[Cells]:
    rows, ahead = forked(read_norms(args))
    inverter = _inverter(args)
    inversions = inverter.norms(norm for norm, _ in ahead)
    for (_, cells), inversion in zip(rows, inversions, strict=True):
        results = dataclasses.asdict(inversion)
        del results["norm"]
        yield with_results(cells, results)
    _note_writers(args, inverter)


def _sets(args: argparse.Namespace) -> Iterator[Cells]:
    from deontic_jax.pipelines.sets import derive_sets, write_sets

    folder = Path(args.sets).expanduser()
    if args.corpus is None:
        split = args.split or "train"
        written = [split_file(folder / name, split).resolve() for name in (*SETS, "problems")]
        if Path(args.file).resolve() in written:
            raise InputError(f"--sets {args.sets} would overwrite {args.file}. Name another.")
        splits = {split: examples_of_file(source(args, args.file))}
    else:
        names = [args.split] if args.split else find_corpus(args.corpus).splits
        splits = {split: examples_of_corpus(args.corpus, split) for split in names}
    only = None if args.only is None else _listed_norms(args, args.only)
    leave_out = [] if args.leave_out is None else _listed_norms(args, args.leave_out)
    share = 1.0 if args.share is None else args.share

    inverter = _inverter(args)
    derived = derive_sets(splits, inverter, only=only, share=share, leave_out=leave_out)
    write_sets(derived, folder)
    _note_writers(args, inverter)
    if any(rows.problems for rows in derived.values()):
        note(f"The rows that were left out are in {folder / 'problems'}.")
    for split, rows in derived.items():
        for name, content in rows.sets.items():
            reasons = rows.left_out(name)
            yield {
                "file": str(split_file(folder / name, split)),
                "rows": len(content),
                "rewritten": sum(row["variant"] != "original" for row in content),
                "left_out": reasons.total(),
                "reasons": dict(reasons.most_common()),
            }


def _listed_norms(args: argparse.Namespace, path: str) -> list[str]:
    return [norm for row in read_rows(_beside(args, path), ["norm"]) if (norm := row.text("norm"))]


def _beside(args: argparse.Namespace, path: str) -> Source:
    """A second file. It may name its columns as FILE does, or as we do."""
    mapped = source(args, path)
    if not mapped.columns or not Path(path).is_file():  # A pipe can be read only once.
        return mapped
    plain = Source(path, encoding=args.encoding)
    try:
        next(read_rows(plain, [tuple(mapped.columns.values())]))
    except InputError:
        return plain
    return mapped


def _audit(args: argparse.Namespace) -> Iterator[Cells]:
    from deontic_jax.pipelines.audit import accuracies, audit
    from deontic_jax.pipelines.parsing import lazy_settle

    originals = _examples(args, args.corpus or source(args, args.file))
    is_corpus = args.audit in CORPORA or Path(args.audit).is_dir()
    antis = _examples(args, args.audit if is_corpus else _beside(args, args.audit))
    findings = audit(originals, antis, lazy_settle())
    predictions = args.predictions and Source(args.predictions)
    scores = accuracies(predictions, antis, findings) if predictions else {}
    for finding in findings:
        yield dataclasses.asdict(finding) | {"failed": finding.failed}

    for failed, heading in ((True, "Failed"), (False, "Listed, but not counted as failed")):
        reasons = Counter(finding.reason for finding in findings if finding.failed is failed)
        detail = "".join(f"; {reason}: {count}" for reason, count in reasons.most_common())
        note(f"{heading}: {reasons.total()} of {len(antis)} rows{detail}.")
    wordings = {"all": "on all", "sound": "without the failed", "failed": "on the failed"}
    for group, tally in scores.items():
        if tally.rows:
            share = f"{tally.right / tally.rows:.2%} ({tally.right} of {tally.rows})"
            note(f"Accuracy {wordings[group]} rows: {share}.")


def _examples(args: argparse.Namespace, file_or_corpus: Source | str) -> list[Example]:
    if isinstance(file_or_corpus, Source):
        return examples_of_file(file_or_corpus, labelled=False)
    if args.split is None:
        raise InputError(f"Say which split of {file_or_corpus} to audit, as in --split dev.")
    return examples_of_corpus(file_or_corpus, args.split)


def _inverter(args: argparse.Namespace) -> "Inverter":
    from deontic_jax.norms.pools import built_in_pools
    from deontic_jax.pipelines.inverter import Inverter

    pools = built_in_pools() if args.built_in_phrases else None
    return Inverter(args.model, seed=args.seed, pools=pools)


def _note_writers(args: argparse.Namespace, inverter: "Inverter") -> None:
    if args.model:
        generated, fallen_back = inverter.written["generator"], inverter.written["grammar"]
        note(
            f"Sentences by the generator: {generated}. By grammar, where it failed: {fallen_back}."
        )
