"""BERT: a pretrained encoder, fine-tuned to classify single turns."""

import math

import jax
import jax.numpy as jnp
from ml_collections import ConfigDict

from deontic_jax.models.layers import Params
from deontic_jax.tasks.baselines.classifier_tagging import ClassifierTagging
from deontic_jax.tasks.config import Limits
from deontic_jax.tasks.dialogues import config as shared
from deontic_jax.tasks.dialogues.batches import Batch
from deontic_jax.tasks.dialogues.encoded_task import EncodedTask
from deontic_jax.training.task import Average


def default_config() -> ConfigDict:
    config = shared.with_previous_turn(shared.encoder_config("bert"))
    config.model.trainable_layers = -1
    config.model.freeze_embeddings = True
    config.model.hidden_size = 256
    config.model.encoding_dropout = 0.4
    config.training.batch_size = 8  # In windows.
    return config


LIMITS: Limits = {**shared.LIMITS, "model.hidden_size": (0, math.inf)}


class BertTask(EncodedTask[ClassifierTagging]):
    def __init__(self, config: ConfigDict, kind: type[ClassifierTagging] = ClassifierTagging):
        super().__init__(config, kind, lead_in=int(config.model.previous_turn))

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        encoder_key, key = jax.random.split(key)
        encodings = self._encodings(params, batch, encoder_key) * batch.is_real[..., None]
        previous = jnp.pad(encodings[:, :-1], ((0, 0), (1, 0), (0, 0)))
        head = self.tagging.head.bind({"params": params["head"]}, rngs={"dropout": key})
        log_probs = head(encodings, previous, train=True)
        weighted = jax.nn.one_hot(batch.label, len(self.labels)) * batch.class_weights
        losses = -jnp.sum(weighted * log_probs, axis=-1)
        return {"loss": Average.over(batch.is_scored & batch.is_labelled, losses)}
