"""BERT: a pretrained encoder, fine-tuned to classify single turns."""

import jax
import jax.numpy as jnp
from ml_collections import ConfigDict

from deontic_jax.models.layers import Params
from deontic_jax.tagging.baselines.classifier_tagging import ClassifierTagging
from deontic_jax.tagging.batches import Batch
from deontic_jax.tagging.encoded_task import EncodedTask
from deontic_jax.tagging.entries import on_an_encoder
from deontic_jax.training.task import Average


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


TAGGING = ClassifierTagging
ENTRY = on_an_encoder(BertTask)
