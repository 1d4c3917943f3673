"""WS-VAE-BERT: a VAE for each turn, also taught by whether a window holds any norm."""

import functools
import logging

import jax
import jax.numpy as jnp
import optax
from ml_collections import ConfigDict

from deontic_jax.models.baselines.wsvae import WsVae, window_terms
from deontic_jax.models.layers import Params
from deontic_jax.tagging.baselines.classifier_tagging import ClassifierTagging
from deontic_jax.tagging.batches import Batch
from deontic_jax.tagging.entries import on_an_encoder
from deontic_jax.tagging.vae_task import VaeTask, network_config
from deontic_jax.training.task import Average

log = logging.getLogger(__name__)


class WsVaeTagging(ClassifierTagging):
    @functools.cached_property
    def head(self) -> WsVae:
        return WsVae(network_config(self))


class WsVaeTask(VaeTask[WsVaeTagging]):
    def __init__(self, config: ConfigDict):
        super().__init__(config, WsVaeTagging, lead_in=0)
        no_norm = config.data.no_norm.strip().casefold()
        self._no_norm = self.labels.index(no_norm) if no_norm in self.labels else -1
        if self._no_norm < 0:
            log.warning(
                "No training turn has the label %r, so every window holds a norm, and its "
                "predictor has nothing to teach. Set data.no_norm to the label for that.",
                no_norm,
            )

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        encoder_key, key = jax.random.split(key)
        turns = self._turns(params, batch, encoder_key)
        terms, logits = window_terms(
            self.tagging.head, params["head"], turns, batch.words, key, train=True
        )
        # A window's label follows from its turns' labels, so it adds none to the budget.
        holds_norm = jnp.any(batch.is_labelled & (batch.label != self._no_norm), axis=1)
        is_whole = jnp.all(batch.is_labelled == batch.is_real, axis=1) & batch.is_real[:, 0]
        losses = optax.sigmoid_binary_cross_entropy(logits, holds_norm)
        window = Average.over(holds_norm | is_whole, losses)

        averages = self._averages(terms, turns, batch, progress)
        total, weight = averages["loss"]
        total += self._config.objective.window_weight * window.total
        return averages | {"loss": Average(total, weight), "window": window}


TAGGING = WsVaeTagging
ENTRY = on_an_encoder(WsVaeTask)
