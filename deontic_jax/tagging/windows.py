"""What every tagger trains on: dialogues cut into windows, under a budget of labels."""

import collections
import dataclasses
import functools
import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.descriptions import Descriptions, read_descriptions
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.errors import InputError
from deontic_jax.tagging.splits import labels_in, read_splits
from deontic_jax.training.splits import Resolved

log = logging.getLogger(__name__)

_ENOUGH_TURNS = 200


class Window(NamedTuple):
    lead_in: tuple[Turn, ...]  # Earlier turns that set the carry but add nothing to the loss.
    turns: tuple[Turn, ...]
    places: range  # Of both, in their dialogue.

    @property
    def labels(self) -> list[str]:
        return [turn.label for turn in self.turns if turn.label is not None]


class TaggingData:
    """A run's splits, windows and classes. A window comes with `lead_in` earlier turns.

    Attributes:
        turns: Those of train, and then of the unlabelled dialogues.
        windows: The same turns, with only the labels that the budget allows.
        has_small_dev: Whether dev's turns `are_few`.
        labels: In the order of a model's outputs, as are `class_sizes` and `class_weights`.
    """

    def __init__(self, config: ConfigDict, lead_in: int, can_use_unlabelled: bool):
        self._config = config
        use_unlabelled = can_use_unlabelled and config.data.use_unlabelled
        labels = config.data.get("labels")
        self.descriptions = read_descriptions(labels) if labels else {}
        self.splits = read_splits(config.data, use_unlabelled)
        if config.data.unlabelled and not can_use_unlabelled:
            log.warning(
                "The %s task learns from labels alone; data.unlabelled is unused.", config.task
            )
        self.turns = turns_of(self.splits.train + self.splits.unlabelled)
        self.windows = training_windows(self.splits, config.data, lead_in, config.seed)
        self.labelled = [window for window in self.windows if window.labels]
        self.unlabelled = [w for w in self.windows if use_unlabelled and not w.labels]
        self.has_small_dev = are_few(self.splits.dev)
        undescribed = labels_in(self.splits.train) - self.descriptions.keys()
        if labels and undescribed:
            raise InputError(
                f"Training turns have the label {min(undescribed)!r}, which data.labels lacks. "
                f"Add it there, or change it to one of: {', '.join(self.descriptions)}."
            )
        sizes = label_counts(self.labelled, self.descriptions)
        self.labels, self.class_sizes = list(sizes), list(sizes.values())
        self.counts = {
            "labelled_windows": len(self.labelled),
            "unlabelled_windows": len(self.unlabelled),
            "labelled_turns": sum(self.class_sizes),
        }
        log.info(
            "%d labelled and %d unlabelled windows. Labels: %s.",
            *(len(self.labelled), len(self.unlabelled)),
            ", ".join(f"{label} {size}" for label, size in sizes.items()),
        )

    @functools.cached_property
    def class_weights(self) -> np.ndarray:
        return class_weights(self.class_sizes, self._config.objective.class_balance)


def training_windows(
    splits: Resolved[Dialogue], data: ConfigDict, lead_in: int, seed: int
) -> list[Window]:
    """Of train, and then of the unlabelled dialogues. Beyond the budget they lose their labels."""
    everything = list(_cut(splits.train, data.window, lead_in))
    chosen = [i for i, window in enumerate(everything) if window.labels]
    if data.labelled_windows > len(chosen):
        raise InputError(
            f"data.labelled_windows is {data.labelled_windows}, but train has only {len(chosen)} "
            "labelled windows. Lower it, or set it to 0 for all."
        )
    if data.labelled_windows:
        # A prefix of one shuffle, so that a larger budget holds every smaller one.
        chosen = np.random.default_rng(seed).permutation(chosen)[: data.labelled_windows].tolist()
    everything += _cut(splits.unlabelled, data.window, lead_in)
    taken = set(chosen)
    return [
        Window(
            earlier if i in taken and not data.labelled_windows else _hidden(earlier),
            turns if i in taken else _hidden(turns),
            places,
        )
        for i, (earlier, turns, places) in enumerate(everything)
    ]


def are_few(dialogues: Sequence[Dialogue]) -> bool:
    """Whether their labelled turns are too few to choose on alone."""
    return sum(bool(turn.label) for turn in turns_of(dialogues)) < _ENOUGH_TURNS


def as_dialogues(windows: Sequence[Window]) -> list[Dialogue]:
    """Each window after its lead-in, whose labels are another window's."""
    return [Dialogue("", _hidden(window.lead_in) + window.turns) for window in windows]


def places_in(windows: Sequence[Window]) -> list[int]:
    return [place for window in windows for place in window.places]


def places_of(dialogues: Sequence[Dialogue]) -> list[int]:
    return [place for dialogue in dialogues for place in range(len(dialogue.turns))]


def turns_of(dialogues: Sequence[Dialogue]) -> list[Turn]:
    return [turn for dialogue in dialogues for turn in dialogue.turns]


def with_previous(dialogues: Sequence[Dialogue]) -> list[tuple[Turn | None, Turn]]:
    return [pair for d in dialogues for pair in zip((None, *d.turns), d.turns, strict=False)]


def beside_previous(
    vectors: np.ndarray, places: np.ndarray, weight: float = 1.0, rows: np.ndarray | None = None
) -> np.ndarray:
    """Each turn's vector, and then the previous turn's times `weight`; zeros for a first turn."""
    rows = np.arange(len(vectors)) if rows is None else rows
    weights = (places[rows, None] > 0) * np.float32(weight)
    return np.hstack([vectors[rows], vectors[rows - 1] * weights])


def label_counts(
    windows: Sequence[Window], described: Descriptions | None = None
) -> dict[str, int]:
    """The classes in alphabetical order, which is the order of a model's outputs."""
    counts = collections.Counter(label for window in windows for label in window.labels)
    counts.update(dict.fromkeys(described or (), 0))
    if len(counts) < 2:
        raise InputError(
            f"Every labelled training turn is {next(iter(counts))!r}, so there is nothing to tell "
            "apart. Label turns of at least two classes; `none` is a class."
        )
    if windows and (absent := sorted(name for name in counts if not counts[name])):
        log.warning(
            "No training turn is labelled %s, so only descriptions teach that. An empty label "
            "means unlabelled.",
            " or ".join(absent),
        )
    if not described and (single := sorted(name for name in counts if counts[name] == 1)):
        log.warning("Only one training turn each, too few to learn well: %s.", ", ".join(single))
    return dict(sorted(counts.items()))


def class_weights(counts: Sequence[int] | np.ndarray, balance: float) -> np.ndarray:
    """Frequency to the power of −balance, scaled so that the mean over labelled turns is 1."""
    frequency = np.maximum(counts, 1) / np.maximum(counts, 1).sum()
    weights = frequency**-balance
    return (weights / (weights @ frequency)).astype(np.float32)


def _cut(dialogues: Sequence[Dialogue], length: int, lead_in: int) -> Iterator[Window]:
    for dialogue in dialogues:
        turns = dialogue.turns
        for first in range(0, len(turns), length):
            places = range(max(first - lead_in, 0), min(first + length, len(turns)))
            yield Window(turns[places.start : first], turns[first : places.stop], places)


def _hidden(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    return tuple(dataclasses.replace(turn, label=None) for turn in turns)
