"""The dialogues of a run, from a corpus or from a user's files."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from ml_collections import ConfigDict

from deontic_jax.data.corpora import load_dialogues, split_of
from deontic_jax.data.dialogues import Dialogue, read_dialogues
from deontic_jax.errors import InputError
from deontic_jax.training.splits import RowKind, published_splits, read_split, resolve_splits

log = logging.getLogger(__name__)

_STOCK_PHRASE_BYTES = 30  # About five English words, or ten Chinese characters.


class Splits(NamedTuple):
    train: list[Dialogue]
    dev: list[Dialogue]
    test: list[Dialogue]  # Empty if there is none.
    unlabelled: list[Dialogue]


def read_splits(data: ConfigDict, use_unlabelled: bool = False) -> Splits:
    found = resolve_splits(data, DIALOGUES, use_test=data.use_test)
    _require_train_labels(found.train, data.train or data.corpus)
    require_labels(found.dev, data.dev or data.corpus, "choose a checkpoint on")
    if found.test:
        require_labels(found.test, data.test or data.corpus, "score")
    unlabelled = read_split(data, DIALOGUES, "unlabelled") if use_unlabelled else []
    return Splits(found.train, found.dev, found.test, unlabelled)


def labels_in(dialogues: Sequence[Dialogue]) -> set[str]:
    return {turn.label for d in dialogues for turn in d.turns if turn.label is not None}


def require_labels(dialogues: Sequence[Dialogue], name: str, purpose: str, hint: str = "") -> None:
    if not labels_in(dialogues):
        raise InputError(
            f"{name} has no labelled turn, so there is nothing to {purpose}. "
            f"Give some turns a `label`, or map yours with --column label=HEADER.{hint}"
        )


def _require_train_labels(dialogues: Sequence[Dialogue], name: str) -> None:
    require_labels(dialogues, name, "train on", " Unlabelled dialogues go in data.unlabelled.")


def _identity(dialogue: Dialogue) -> tuple[str, ...] | None:
    """The texts of all its turns. One as short as "Thank you" recurs without being copied."""
    texts = tuple(turn.text for turn in dialogue.turns)
    return texts if len("".join(texts).encode(errors="replace")) > _STOCK_PHRASE_BYTES else None


def _set_dev_aside(dialogues: list[Dialogue], name: str) -> tuple[list[Dialogue], list[Dialogue]]:
    """About a fifth of the labelled dialogues, but never the last one that has some label."""
    _require_train_labels(dialogues, name)
    labelled = [i for i, dialogue in enumerate(dialogues) if labels_in([dialogue])]
    holders = dict.fromkeys(labels_in(dialogues), 0)
    for i in labelled:
        for label in labels_in([dialogues[i]]):
            holders[label] += 1

    held: set[int] = set()
    for i in sorted(labelled, key=lambda i: split_of(dialogues[i].id) != "dev"):
        own = labels_in([dialogues[i]])
        if len(held) < max(len(labelled) // 5, 1) and all(holders[label] > 1 for label in own):
            held.add(i)
            holders.update({label: holders[label] - 1 for label in own})
    if not held:
        raise InputError(
            f"{name} has too few labelled dialogues to set one aside for dev without losing a "
            "label. Label more dialogues, or give a dev file as data.dev."
        )
    log.info(
        "No dev file was given: %d of the %d labelled dialogues in %s are set aside for dev.",
        *(len(held), len(labelled), name),
    )
    train = [dialogue for i, dialogue in enumerate(dialogues) if i not in held]
    return train, [dialogues[i] for i in sorted(held)]


DIALOGUES = RowKind(
    read_dialogues, published_splits(load_dialogues), _set_dev_aside, _identity, "dialogues"
)
