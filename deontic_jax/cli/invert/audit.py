"""`deontic invert --audit`: lists the doubtful rows of an anti set, and sums them up in notes."""

import argparse
import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.invert.inputs import second_file
from deontic_jax.cli.options import source
from deontic_jax.cli.terminal import note
from deontic_jax.data.corpora import CORPORA
from deontic_jax.data.examples import Example, examples_of_corpus, examples_of_file, splits_of_file
from deontic_jax.data.files import Source
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path

if TYPE_CHECKING:
    from deontic_jax.inverting.audit import Accuracies, Audit


def audit_rows(args: argparse.Namespace) -> Iterator[Mapping[str, Any]]:
    from deontic_jax.inverting.audit import accuracies, audit
    from deontic_jax.judging.parsing import lazy_settle

    originals = _examples(args, args.corpus or source(args, args.file))
    is_corpus = args.audit in CORPORA or user_path(args.audit).is_dir()
    antis = _examples(args, args.audit if is_corpus else second_file(args, args.audit))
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
