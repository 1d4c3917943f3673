"""WS-VAE-BERT: a VAE for each turn, also taught by whether a window holds any norm."""

import logging
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.models.baselines.wsvae import WsVae, window_terms
from deontic_jax.models.layers import Params
from deontic_jax.tagging import normmark
from deontic_jax.tagging.baselines.bert import classifier_head
from deontic_jax.tagging.batches import Batch, WindowTraining
from deontic_jax.tagging.encoder import TokenEncoder
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.model import Head
from deontic_jax.tagging.splits import labels_in
from deontic_jax.tagging.task import Method
from deontic_jax.tagging.windows import TaggingData
from deontic_jax.training.task import Average

log = logging.getLogger(__name__)


def wsvae_head(config: ConfigDict, labels: Sequence[str], encoder: TokenEncoder) -> Head:
    """It tags as a classifier of single turns does, and has a loss of its own."""
    network = WsVae(normmark.network_config(config, labels, encoder))
    objective = normmark.objective_of(config, but={"window_weight"})
    no_norm = labels.index(_no_norm(config)) if _no_norm(config) in labels else -1

    def loss(
        params: Params, encodings: Array, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        turns = normmark.batch_turns(encodings, batch)
        terms, logits = window_terms(network, params, turns, batch.words, key, train=True)
        # A window's label follows from its turns' labels, so it adds none to the budget.
        holds_norm = jnp.any(batch.is_labelled & (batch.label != no_norm), axis=1)
        is_whole = jnp.all(batch.is_labelled == batch.is_real, axis=1) & batch.is_real[:, 0]
        losses = optax.sigmoid_binary_cross_entropy(logits, holds_norm)
        window = Average.over(holds_norm | is_whole, losses)

        averages = normmark.elbo_averages(objective, terms, turns, batch, progress)
        total, weight = averages["loss"]
        total += config.objective.window_weight * window.total
        return averages | {"loss": Average(total, weight), "window": window}

    return classifier_head(network, encoder.size)._replace(loss=loss)


def training(
    config: ConfigDict, data: TaggingData, encoder: TokenEncoder, head: Head
) -> WindowTraining:
    if _no_norm(config) not in {"none", "", *labels_in(data.splits.train)}:
        raise InputError(
            f"data.no_norm is {config.data.no_norm!r}, and no training turn has that label. "
            f"Choose from: {', '.join(data.labels)}."
        )
    if _no_norm(config) not in data.labels:
        log.warning(
            "No training turn has the label %r, so every window holds a norm, and its "
            "predictor has nothing to teach. Set data.no_norm to the label for that.",
            _no_norm(config),
        )
    return normmark.semi_supervised(config, data, encoder, head)


def _no_norm(config: ConfigDict) -> str:
    return config.data.no_norm.strip().casefold()


METHOD = Method(
    encoder=normmark.VAE_ENCODER, head=wsvae_head, training=training, uses_unlabelled=True
)
ENTRY = tagger_entry(METHOD)
