"""The linear probe: logistic regression on a frozen encoder's output."""

import dataclasses

import numpy as np
from ml_collections import ConfigDict
from scipy.special import softmax

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.tagging.baselines.classifier_tagging import ClassifierTagging
from deontic_jax.tagging.baselines.regression import best_regression
from deontic_jax.tagging.encoded_task import EncodedTask
from deontic_jax.tagging.entries import on_an_encoder
from deontic_jax.tagging.places import places_of
from deontic_jax.tagging.tagging import Tagged, turns_of
from deontic_jax.tagging.windows import as_dialogues, places_in
from deontic_jax.training.task import Evaluation, Predict

_STRENGTHS = (1, 3, 10, 30, 100, 300, 1000, 3000)  # For features of unit length.


class ProbeTask(EncodedTask[ClassifierTagging]):
    """The regression is solved anew at each evaluation, on the encoder as it then is."""

    def __init__(self, config: ConfigDict):
        if config.task == "probe" and config.model.trainable_layers:
            raise InputError("A probe's encoder is frozen. To tune it, train `bert` or `setfit`.")
        super().__init__(config, ClassifierTagging, lead_in=int(config.model.previous_turn))

    def learning_rate(self, path: str) -> float:
        return super().learning_rate(path) if path.startswith("backbone/") else 0.0

    def validate(self, predict: Predict) -> Evaluation:
        train, dev = as_dialogues(self._labelled), self._splits.dev
        turns, (tokens, unread) = turns_of(train), self._held_out("dev")
        rows = [self._table.rows[turn.text] for turn in turns]
        if self._is_frozen:
            pooled = self._train_pooled[rows]
        else:
            pooled = self.tagging.pooled(predict, [self._table.encoder_tokens[i] for i in rows])
        features = self._features(train, places_in(self._labelled), pooled)
        held_out = self._features(dev, places_of(dev), self._pooled(predict, tokens))

        def on_dev(layer: Params) -> Evaluation:
            probs = softmax(held_out @ layer["kernel"] + layer["bias"], axis=-1)
            return self._on_dev(Tagged(probs, unread))

        square_length = max(
            float(np.square(features[[bool(t.label) for t in turns]]).sum(1).mean()), 1e-6
        )
        strengths = [strength / square_length for strength in _STRENGTHS]
        best = best_regression(
            features, turns, self._weight_of, strengths, on_dev, self._config.training.metric
        )
        return dataclasses.replace(best, fitted={"head": {"output": best.fitted}})

    def _features(
        self, dialogues: list[Dialogue], places: list[int], pooled: np.ndarray
    ) -> np.ndarray:
        """What the head's one layer reads."""
        cues = self.tagging.vocabulary.cues(turns_of(dialogues), places)
        own = np.asarray(self.tagging.encodings({"scaling": self._scaling}, pooled, cues))
        if not (model := self._config.model).previous_turn:
            return own
        weights = np.not_equal(places_of(dialogues), 0) * np.float32(model.previous_weight)
        return np.hstack([own, np.roll(own, 1, axis=0) * weights[:, None]])


TAGGING = ClassifierTagging
ENTRY = on_an_encoder(ProbeTask)
