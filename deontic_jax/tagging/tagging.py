"""What a tagger is, apart from its parameters. Training and `Tagger` both tag through this."""

import abc
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.models.layers import Params
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging.vocabulary import Vocabulary
from deontic_jax.training.task import Predict


class Tagged(NamedTuple):
    probs: np.ndarray  # [turn, label], for the turns of all dialogues. Zeros mean no answer.
    counts: dict[str, int]  # Of the turns that something went wrong with.


class Tagging(abc.ABC):
    """Nothing here may look at a turn's label, or at a later turn."""

    vocabulary = Vocabulary((), ())

    @classmethod
    @abc.abstractmethod
    def load(cls, stored: StoredModel) -> Self: ...

    @abc.abstractmethod
    def save(self, folder: Path) -> None:
        """Writes the files that `load` reads."""

    @abc.abstractmethod
    def shapes(self) -> Params: ...

    @abc.abstractmethod
    def predict(self, params: Params, batch: Any) -> Any:
        """The pure part, which runs on the devices."""

    @abc.abstractmethod
    def __call__(self, predict: Predict, dialogues: Sequence[Dialogue], what: str) -> Tagged:
        """`predict` is `self.predict`, bound to parameters. Warnings call the dialogues `what`."""


def likeliest(probs: np.ndarray, labels: Sequence[str]) -> str | None:
    return labels[int(probs.argmax())] if probs.any() else None


def turns_of(dialogues: Sequence[Dialogue]) -> list[Turn]:
    return [turn for dialogue in dialogues for turn in dialogue.turns]


def with_previous(dialogues: Sequence[Dialogue]) -> list[tuple[Turn | None, Turn]]:
    return [pair for d in dialogues for pair in zip((None, *d.turns), d.turns, strict=False)]
