"""From a tagger's probabilities to its predictions and scores."""

import logging
from collections.abc import Sequence

import numpy as np

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.tagging.calibration import calibrated, calibration_error
from deontic_jax.tagging.model import Tagged
from deontic_jax.tagging.splits import labels_in
from deontic_jax.tagging.windows import turns_of
from deontic_jax.training.task import Calibration, Evaluation

log = logging.getLogger(__name__)


def likeliest(probs: np.ndarray, labels: Sequence[str]) -> str | None:
    return labels[int(probs.argmax())] if probs.any() else None


def score_turns(
    dialogues: Sequence[Dialogue], tagged: Tagged, labels: Sequence[str], calibration: Calibration
) -> Evaluation:
    if not labels_in(dialogues):
        return Evaluation({}, {}, [], calibration)
    probs = calibrated(tagged.probs, calibration)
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
    error = calibration_error(*outcomes(dialogues, probs, labels))
    scores = scores_of(dialogues, probs, labels) | {"calibration_error": round(100 * error, 2)}
    return Evaluation(scores, counts, predictions, calibration)


def outcomes(
    dialogues: Sequence[Dialogue], probs: np.ndarray, labels: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of the labelled turns, and whether each is tagged right."""
    gold = [turn.label for turn in turns_of(dialogues)]
    probs = probs[[label is not None for label in gold]]
    pairs = zip(probs, (label for label in gold if label is not None), strict=True)
    return probs, np.array([likeliest(p, labels) == label for p, label in pairs], bool)


def scores_of(
    dialogues: Sequence[Dialogue], probs: np.ndarray, labels: Sequence[str]
) -> dict[str, float]:
    """In percent. A gold label outside `labels` is a miss, and so is a turn with no answer."""
    ids = {label: i for i, label in enumerate(labels)}
    given = [turn.label for turn in turns_of(dialogues)]
    gold = np.array([ids.setdefault(label, len(ids)) for label in given if label is not None])
    predicted = np.where(probs.any(1), probs.argmax(1), -1)[[label is not None for label in given]]
    # By hand, since choosing a regression calls this hundreds of times.
    right, wanted, told = (
        np.bincount(x, minlength=len(ids))
        for x in (gold[gold == predicted], gold, predicted[predicted >= 0])
    )
    is_met = wanted + told > 0
    scores = {
        "macro_f1": np.mean(2 * right[is_met] / (wanted + told)[is_met]),
        "macro_precision": np.mean((right / told.clip(1))[is_met]),
        "macro_recall": np.mean((right / wanted.clip(1))[is_met]),
        "accuracy": np.mean(gold == predicted),
    }
    return {name: round(100 * float(value), 2) for name, value in scores.items()}


def warn_of_unseen(dialogues: Sequence[Dialogue], labels: Sequence[str], name: str) -> None:
    if unseen := sorted(labels_in(dialogues) - set(labels)):
        log.warning(
            "%s has labels that the tagger lacks, so their turns count as wrong: %s.",
            *(name, ", ".join(unseen)),
        )
