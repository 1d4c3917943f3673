"""Tagging with a classifier over each turn's encoding, and perhaps the previous turn's."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from deontic_jax.models.baselines.turn_classifier import TurnClassifier
from deontic_jax.models.layers import Params
from deontic_jax.tagging.encoded_tagging import EncodedTagging


class ClassifierTagging(EncodedTagging):
    """The carry is the previous turn's encoding."""

    @functools.cached_property
    def head(self) -> nn.Module:
        model = self.config.model
        return TurnClassifier(
            len(self.labels),
            model.previous_weight if model.previous_turn else 0.0,
            model.get("hidden_size", 0),
            model.get("encoding_dropout", 0.0),
        )

    def initial(self, key: jax.Array) -> Params:
        return {"head": self.head.init(key, self.blank_carry(), self.blank_carry())["params"]}

    def blank_carry(self) -> np.ndarray:
        return np.zeros(self.encoding_size, np.float32)

    def tag_stream(
        self, params: Params, carry: Array, encodings: Float[Array, "t d"], is_first: Array
    ) -> tuple[Array, Float[Array, "t k"]]:
        previous = jnp.where(is_first[:, None], 0, jnp.vstack([carry, encodings[:-1]]))
        log_probs = self.head.bind({"params": params["head"]})(encodings, previous)
        return encodings[-1], jnp.exp(log_probs)
