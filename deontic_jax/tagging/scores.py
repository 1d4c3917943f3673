"""From a tagger's probabilities to its predictions and macro scores, by way of rebalancing.

A model that fits a few labels perfectly has no loss left for class weights to act on, and goes on
to call most new turns by the commonest label. Rebalancing acts after training, on any model: it
shifts every prediction towards the rare classes, as far as dev supports it.
"""

import logging
from collections.abc import Sequence
from typing import TypeVar

import jax
import numpy as np

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.tagging.model import Tagged
from deontic_jax.tagging.splits import labels_in
from deontic_jax.tagging.windows import turns_of
from deontic_jax.training.task import Calibration, Evaluation

log = logging.getLogger(__name__)

POWERS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3)

Probabilities = TypeVar("Probabilities", np.ndarray, jax.Array)


def by_frequency(class_sizes: Sequence[int], dev_probs: np.ndarray) -> list[Calibration]:
    """A class's factor is its count in train to the power of minus one of `POWERS`."""
    return _at_each_power(max(class_sizes) / np.array(class_sizes), POWERS)


def by_mean_probability(class_sizes: Sequence[int], dev_probs: np.ndarray) -> list[Calibration]:
    """For a prompted model, which favours some names whatever the turn. It reads no label.

    At a power of 1, every class then has the same geometric mean over the turns.
    """
    log_mean = np.log(np.maximum(dev_probs, 1e-20)).mean(0, dtype=float)
    return _at_each_power(np.exp(log_mean.max() - log_mean), [p for p in POWERS if p <= 1])


def _at_each_power(base: np.ndarray, powers: Sequence[float]) -> list[Calibration]:
    return [{"rebalance": power, "factors": (base**power).tolist()} for power in powers]


def rebalanced(probs: Probabilities, calibration: Calibration) -> Probabilities:
    if not calibration.get("rebalance"):
        return probs
    scaled = probs * np.array(calibration["factors"], np.float32)
    return scaled / scaled.sum(-1, keepdims=True)


def likeliest(probs: np.ndarray, labels: Sequence[str]) -> str | None:
    return labels[int(probs.argmax())] if probs.any() else None


def score_turns(
    dialogues: Sequence[Dialogue], tagged: Tagged, labels: Sequence[str], calibration: Calibration
) -> Evaluation:
    probs = rebalanced(tagged.probs, calibration)
    turns = [(dialogue, *turn) for dialogue in dialogues for turn in enumerate(dialogue.turns)]
    predictions = [
        {
            "dialogue_id": dialogue.id,
            "turn": number,
            "text": turn.text,
            "label": turn.label,
            "predicted": likeliest(p, labels),
            "probs": dict(zip(labels, p.tolist(), strict=True)),
        }
        for (dialogue, number, turn), p in zip(turns, probs, strict=True)
    ]
    gold = [turn.label for *_, turn in turns if turn.label is not None]
    counts = {
        "scored": len(gold),
        "dialogues": len(dialogues),
        "turns": len(turns),
        **tagged.counts,
        "unseen_label": sum(label not in labels for label in gold),
    }
    return Evaluation(scores_of(dialogues, probs, labels), counts, predictions, calibration)


def scores_of(
    dialogues: Sequence[Dialogue], probs: np.ndarray, labels: Sequence[str]
) -> dict[str, float]:
    """In percent. A gold label outside `labels` is a miss, and so is a turn with no answer."""
    from sklearn.metrics import precision_recall_fscore_support

    ids = {label: i for i, label in enumerate(labels)}
    given = [turn.label for turn in turns_of(dialogues)]
    gold = np.array([ids.setdefault(label, len(ids)) for label in given if label is not None])
    predicted = np.where(probs.any(1), probs.argmax(1), -1)[[label is not None for label in given]]
    classes = np.union1d(gold, predicted[predicted >= 0])
    precision, recall, f1, _ = precision_recall_fscore_support(
        gold, predicted, labels=classes, average="macro", zero_division=0
    )
    scores = {
        "macro_f1": f1,
        "macro_precision": precision,
        "macro_recall": recall,
        "accuracy": np.mean(gold == predicted),
    }
    return {name: round(100 * float(value), 2) for name, value in scores.items()}


def warn_of_unseen(dialogues: Sequence[Dialogue], labels: Sequence[str], name: str) -> None:
    if unseen := sorted(labels_in(dialogues) - set(labels)):
        log.warning(
            "%s has labels that no training turn has, so their turns count as wrong: %s.",
            *(name, ", ".join(unseen)),
        )
