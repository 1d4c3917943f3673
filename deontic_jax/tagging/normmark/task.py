"""Trains NormMark on windows of labelled and unlabelled turns."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.models.layers import Params
from deontic_jax.models.normmark.elbo import packed_elbo
from deontic_jax.models.normmark.generation import transition_matrix
from deontic_jax.tagging.batches import Batch
from deontic_jax.tagging.entries import on_an_encoder
from deontic_jax.tagging.normmark.tagging import NormMarkTagging
from deontic_jax.tagging.tagging import with_previous
from deontic_jax.tagging.vae_task import VaeTask
from deontic_jax.training.task import Average, Evaluation, Predict


class NormMarkTask(VaeTask[NormMarkTagging]):
    def __init__(self, config: ConfigDict):
        lead_in = 0 if config.model.reset_each_window else config.model.order
        super().__init__(config, NormMarkTagging, lead_in)

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        encoder_key, key = jax.random.split(key)
        turns, normmark = self._turns(params, batch, encoder_key), self.tagging.normmark
        terms = packed_elbo(normmark, params["normmark"], turns, batch.words, key, train=True)
        return self._averages(terms, turns, batch, progress)

    def predict(self, params: Params, batch: Any) -> Any:
        """A bare array of labels asks for the prior's rows for them."""
        if isinstance(batch, jax.Array):
            return transition_matrix(self.tagging.normmark, params["normmark"])[batch]
        return super().predict(params, batch)

    def validate(self, predict: Predict) -> Evaluation:
        learned = next(predict([np.arange(len(self.labels) + 1)]))
        transitions = {
            "labels": self.labels,
            "counted": count_transitions(self._splits.train, self.labels).tolist(),
            "learned": learned.astype(float).round(4).tolist(),
        }
        return dataclasses.replace(super().validate(predict), findings={"transitions": transitions})


def count_transitions(dialogues: Sequence[Dialogue], labels: Sequence[str]) -> np.ndarray:
    """[previous label, label], with a last row for first turns, as in `transition_matrix`."""
    ids: dict[str | None, int] = {label: i for i, label in enumerate(labels)}
    counts = np.zeros((len(labels) + 1, len(labels)), int)
    for previous, turn in with_previous(dialogues):
        if turn.label in ids and (previous is None or previous.label in ids):
            counts[ids[previous.label] if previous else -1, ids[turn.label]] += 1
    return counts


TAGGING = NormMarkTagging
ENTRY = on_an_encoder(NormMarkTask)
