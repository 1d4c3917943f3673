"""Tells the scores of a run on its own training rows from those on rows that are new to it."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Sequence

from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.errors import InputError, errors_only
from deontic_jax.runs.sources import FILE_SPLITS, corpus_files, file_digest
from deontic_jax.runs.stored import StoredModel, StoredRun
from deontic_jax.training.splits import Row, RowKind, resolve_splits, without_copies
from deontic_jax.training.task import Evaluation

log = logging.getLogger(__name__)


def with_unseen(
    score: Callable[[list[Row]], Evaluation],
    rows: list[Row],
    stored: StoredModel,
    kind: RowKind[Row],
    *,
    is_own: bool,
    also_tested: Callable[[ConfigDict], Sequence[Row]] = lambda data: (),
) -> Evaluation:
    """Scores `rows`. If the run trained on some, it adds their share, and the scores of the rest.

    Args:
        is_own: Whether these are the run's own dev or test, which are scored as the run did.
        also_tested: From the run's `config.data`, the rows that it scored outside its splits.
    """
    whole = score(rows)
    if not isinstance(stored, StoredRun) or is_own:
        return whole
    unseen = without_copies(rows, _trained_on(stored, kind, also_tested), kind)
    if not (seen := len(rows) - len(unseen)):
        return whole
    log.info("The run trained on %d of these %d %s.", seen, len(rows), kind.noun)
    scores, counts = {"trained_on": round(100 * seen / len(rows), 2)}, {"trained_on": len(rows)}
    with errors_only():  # Its warnings have been given.
        rest = score(unseen) if unseen else Evaluation({}, {}, [])
    for name, value in rest.scores.items():
        scores[f"unseen_{name}"] = value
        counts[f"unseen_{name}"] = rest.counts.get(name, rest.counts.get("scored", len(unseen)))
    return dataclasses.replace(whole, scores=whole.scores | scores, counts=whole.counts | counts)


def _trained_on(
    run: StoredRun, kind: RowKind[Row], also_tested: Callable[[ConfigDict], Sequence[Row]]
) -> list[Row]:
    """Empty unless the run's data is on this machine, as it was."""
    data = run.config.data
    has_files = all(file_digest(data[split]) for split in FILE_SPLITS if data.get(split))
    if has_files and (data.train or any(corpus_files(flatten_dict(run.config.to_dict(), sep=".")))):
        with contextlib.suppress(InputError), errors_only():
            tested = also_tested(run.data())
            use_test = data.get("use_test", True)
            train = resolve_splits(data, kind, use_test=use_test, also_tested=tested).train
            return train[: data.get("max_train_rows") or None]
    return []
