"""Macro precision, recall and F1 over the labelled turns of some dialogues."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.tasks.dialogues.splits import labels_in
from deontic_jax.training.task import Evaluation

log = logging.getLogger(__name__)

METRICS = {"macro_f1", "macro_precision", "macro_recall", "accuracy"}


def score_turns(
    dialogues: Sequence[Dialogue],
    probs: Sequence[np.ndarray],
    labels: Sequence[str],
    unread: Mapping[str, int],
) -> Evaluation:
    """`probs` is [turn, label] for each dialogue. A gold label outside `labels` is a miss.

    `unread` counts the turns that the model read only in part.
    """
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    predictions = [
        {
            "dialogue_id": dialogue.id,
            "turn": number,
            "text": turn.text,
            "label": turn.label,
            "predicted": labels[int(p.argmax())],
            "probs": dict(zip(labels, p.tolist(), strict=True)),
        }
        for dialogue, dialogue_probs in zip(dialogues, probs, strict=True)
        for number, (turn, p) in enumerate(zip(dialogue.turns, dialogue_probs, strict=True))
    ]
    gold = [row["label"] for row in predictions if row["label"] is not None]
    predicted = [row["predicted"] for row in predictions if row["label"] is not None]
    precision, recall, f1, _ = precision_recall_fscore_support(
        gold, predicted, average="macro", zero_division=0
    )
    scores = {
        "macro_f1": f1,
        "macro_precision": precision,
        "macro_recall": recall,
        "accuracy": accuracy_score(gold, predicted),
    }
    counts = {
        "scored": len(gold),
        "dialogues": len(dialogues),
        "turns": len(predictions),
        **unread,
        "unseen_label": sum(label not in labels for label in gold),
    }
    percent = {name: round(100 * float(value), 2) for name, value in scores.items()}
    return Evaluation(percent, counts, predictions)


def warn_of_unseen(dialogues: Sequence[Dialogue], labels: Sequence[str], name: str) -> None:
    if unseen := sorted(labels_in(dialogues) - set(labels)):
        log.warning(
            "%s has labels that no training turn has, so their turns count as wrong: %s.",
            *(name, ", ".join(unseen)),
        )
