"""Macro precision, recall and F1 over the labelled turns of some dialogues."""

import logging
from collections.abc import Sequence
from typing import Any

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.tasks.dialogues.splits import labels_in
from deontic_jax.tasks.dialogues.tagging import Tagged, likeliest
from deontic_jax.training.task import Evaluation

log = logging.getLogger(__name__)

METRICS = {"macro_f1", "macro_precision", "macro_recall", "accuracy"}


def score_turns(dialogues: Sequence[Dialogue], tagged: Tagged, labels: Sequence[str]) -> Evaluation:
    """A gold label outside `labels` is a miss, and so is a turn with no answer."""
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    turns = [(dialogue, *turn) for dialogue in dialogues for turn in enumerate(dialogue.turns)]
    predictions: list[dict[str, Any]] = [
        {
            "dialogue_id": dialogue.id,
            "turn": number,
            "text": turn.text,
            "label": turn.label,
            "predicted": likeliest(p, labels),
            "probs": dict(zip(labels, p.tolist(), strict=True)),
        }
        for (dialogue, number, turn), p in zip(turns, tagged.probs, strict=True)
    ]
    gold = [row["label"] for row in predictions if row["label"] is not None]
    predicted = [row["predicted"] or "" for row in predictions if row["label"] is not None]
    precision, recall, f1, _ = precision_recall_fscore_support(
        gold, predicted, labels=sorted({*gold, *predicted} - {""}), average="macro", zero_division=0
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
        **tagged.counts,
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
