"""BERT: a pretrained encoder, fine-tuned to classify single turns."""

from collections.abc import Sequence

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float
from ml_collections import ConfigDict

from deontic_jax.models.baselines.turn_classifier import TurnClassifier
from deontic_jax.models.layers import Params
from deontic_jax.tagging.batches import Batch, WindowTraining
from deontic_jax.tagging.encoder import TRANSFORMER, TokenEncoder
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.model import Head
from deontic_jax.tagging.task import Method
from deontic_jax.training.task import Average


def classifier_head(network: nn.Module, encoding_size: int) -> Head:
    """For a network that is called as a `TurnClassifier` is. The carry is the last encoding."""

    def init(key: jax.Array) -> Params:
        return network.init(key, *jnp.zeros((2, encoding_size)))["params"]

    def loss(
        params: Params, encodings: Array, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        encodings = encodings * batch.is_real[..., None]
        previous = jnp.pad(encodings[:, :-1], ((0, 0), (1, 0), (0, 0)))
        net = network.bind({"params": params}, rngs={"dropout": key})
        log_probs = net(encodings, previous, train=True)
        weighted = jax.nn.one_hot(batch.label, log_probs.shape[-1]) * batch.class_weights
        losses = -jnp.sum(weighted * log_probs, axis=-1)
        return {"loss": Average.over(batch.is_scored & batch.is_labelled, losses)}

    def start(params: Params) -> Float[Array, " d"]:
        return jnp.zeros(encoding_size)

    def step(params: Params, previous: Array, encoding: Array) -> tuple[Array, Float[Array, " k"]]:
        return encoding, jnp.exp(network.bind({"params": params})(encoding, previous))

    return Head(init, loss, start, step, network)


def mlp_head(config: ConfigDict, labels: Sequence[str], encoder: TokenEncoder) -> Head:
    model = config.model
    network = TurnClassifier(
        len(labels), previous_weight(config), model.hidden_size, model.encoding_dropout
    )
    return classifier_head(network, encoder.size)


def previous_weight(config: ConfigDict) -> float:
    return config.model.previous_weight if config.model.previous_turn else 0.0


def previous_turns(config: ConfigDict) -> int:
    return int(config.model.previous_turn)


METHOD = Method(encoder=TRANSFORMER, head=mlp_head, training=WindowTraining, lead_in=previous_turns)
ENTRY = tagger_entry(METHOD)
