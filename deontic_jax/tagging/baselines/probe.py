"""The linear probe: logistic regression on a frozen encoder's output."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.errors import InputError
from deontic_jax.models.baselines.turn_classifier import TurnClassifier
from deontic_jax.tagging.baselines.bert import classifier_head, previous_turns, previous_weight
from deontic_jax.tagging.encoder import TRANSFORMER, TokenEncoder
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.model import Encoded, Head
from deontic_jax.tagging.regression import best_regression
from deontic_jax.tagging.task import Method, TaggingTask
from deontic_jax.tagging.windows import (
    as_dialogues,
    beside_previous,
    places_in,
    places_of,
    turns_of,
)
from deontic_jax.training.task import Evaluation, Predict

_STRENGTHS = (1, 3, 10, 30, 100, 300, 1000, 3000)  # For features of unit length.


def linear_head(config: ConfigDict, labels: Sequence[str], encoder: TokenEncoder) -> Head:
    return classifier_head(TurnClassifier(len(labels), previous_weight(config)), encoder.size)


def solve(task: TaggingTask[TokenEncoder], predict: Predict) -> Evaluation:
    """Fits the head anew, on the encoder as it is now."""
    windows, weight = task.data.labelled, previous_weight(task.config)
    train, dev = as_dialogues(windows), task.data.splits.dev
    turns = turns_of(train)
    features = _features(
        train, task.encoder.encode_train(predict, turns, places_in(windows)), weight
    )
    on_dev, counts = task.encode(predict, "dev")

    strengths = strengths_for(features[[bool(turn.label) for turn in turns]])
    held_out = Encoded(_features(dev, on_dev, weight), counts)
    is_tuned = not task.encoder.backbone.is_frozen
    best = best_regression(task, features, turns, held_out, strengths, is_tuned)
    return dataclasses.replace(best, fitted={"head": {"output": best.fitted}})


def strengths_for(features: np.ndarray) -> list[float]:
    square_length = float(np.square(features).sum(1).mean())
    return [strength / max(square_length, 1e-6) for strength in _STRENGTHS]


def _features(
    dialogues: Sequence[Dialogue], encodings: np.ndarray, previous_weight: float
) -> np.ndarray:
    """What the one layer of a `TurnClassifier` reads."""
    if not previous_weight:
        return encodings
    return beside_previous(encodings, np.array(places_of(dialogues)), previous_weight)


def check_config(config: ConfigDict) -> None:
    if config.model.trainable_layers:
        raise InputError("This tagger's encoder is frozen. To tune it, train `bert` or `setfit`.")


METHOD = Method(
    encoder=TRANSFORMER,
    head=linear_head,
    validate=solve,
    lead_in=previous_turns,
    check_config=check_config,
)
ENTRY = tagger_entry(METHOD)
