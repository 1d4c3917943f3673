"""The dialogues of a run, from a corpus or from a user's files."""

import collections
import contextlib
import dataclasses
import logging
from collections.abc import Mapping, Sequence
from typing import Any

from ml_collections import ConfigDict

from deontic_jax.data.copies import dialogue_marks
from deontic_jax.data.corpora import load_dialogues, split_of
from deontic_jax.data.dialogues import Dialogue, read_dialogues
from deontic_jax.errors import InputError
from deontic_jax.training.splits import Resolved, RowKind, published_splits, resolve_splits

log = logging.getLogger(__name__)


def read_splits(data: ConfigDict, use_unlabelled: bool = False) -> Resolved[Dialogue]:
    kind = dialogues_of(data)
    found = resolve_splits(data, kind, use_test=data.use_test, use_unlabelled=use_unlabelled)
    if not data.get("labels"):
        _require_train_labels(found.train, data.train or data.corpus)
    if found.dev:
        require_labels(found.dev, data.dev or data.corpus, "choose a checkpoint on")
    if found.test:
        require_labels(found.test, data.test or data.corpus, "score")
    return found


def dialogues_of(data: Mapping[str, Any]) -> RowKind[Dialogue]:
    """A run whose labels are described can do without a dev set."""
    if data.get("labels"):
        return dataclasses.replace(DIALOGUES, set_dev_aside=_set_any_dev_aside)
    return DIALOGUES


def labels_in(dialogues: Sequence[Dialogue]) -> set[str]:
    return {turn.label for d in dialogues for turn in d.turns if turn.label is not None}


def require_labels(dialogues: Sequence[Dialogue], name: str, purpose: str, hint: str = "") -> None:
    if not labels_in(dialogues):
        raise InputError(
            f"{name} has no labelled turn, so there is nothing to {purpose}. "
            f"Give some turns a `label`, or map yours with --column label=HEADER.{hint}"
        )


def require_readable(unread: int, total: int, name: str, model: str, advice: str) -> None:
    """Refuses turns that are mostly in a script that the model lacks, whose tags would be guesses.

    A turn or two of a live dialogue say too little about its language.
    """
    if 2 * unread > total and (unread > 2 or name in ("train", "dev", "test")):
        raise InputError(f"Most turns in {name} are in a script that {model} cannot read. {advice}")


def _require_train_labels(dialogues: Sequence[Dialogue], name: str) -> None:
    hint = " Unlabelled dialogues go in data.unlabelled. NormMark can also begin from data.labels."
    require_labels(dialogues, name, "train on", hint)


def _set_dev_aside(
    dialogues: list[Dialogue], groups: list[int], name: str
) -> tuple[list[Dialogue], list[Dialogue]]:
    """About a fifth of the labelled groups of copies, but never the last that has some label."""
    _require_train_labels(dialogues, name)
    labelled: dict[int, set[str]] = {}
    for dialogue, group in zip(dialogues, groups, strict=True):
        if own := labels_in([dialogue]):
            labelled.setdefault(group, set()).update(own)
    holders = collections.Counter(label for own in labelled.values() for label in own)

    held: set[int] = set()
    for group in sorted(labelled, key=lambda first: split_of(dialogues[first].id) != "dev"):
        own = labelled[group]
        if len(held) < max(len(labelled) // 5, 1) and all(holders[label] > 1 for label in own):
            held.add(group)
            holders.subtract(own)
    if not held:
        raise InputError(
            f"{name} has too few labelled dialogues to set one aside for dev without losing a "
            "label. Label more dialogues, or give a dev file as data.dev."
        )
    log.info(
        "%d of the %d labelled dialogues in %s are set aside for dev, with any copies.",
        *(len(held), len(labelled), name),
    )
    train = [d for d, group in zip(dialogues, groups, strict=True) if group not in held]
    return train, [d for d, group in zip(dialogues, groups, strict=True) if group in held]


def _set_any_dev_aside(
    dialogues: list[Dialogue], groups: list[int], name: str
) -> tuple[list[Dialogue], list[Dialogue]]:
    with contextlib.suppress(InputError):
        return _set_dev_aside(dialogues, groups, name)
    return dialogues, []


DIALOGUES = RowKind(
    read_dialogues,
    published_splits(load_dialogues),
    _set_dev_aside,
    dialogue_marks,
    values=lambda dialogue: [(turn.text, turn.label, turn.speaker) for turn in dialogue.turns],
    noun="dialogues",
)
