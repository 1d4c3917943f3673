"""NormMark with its encoder, as pure functions of one tree: backbone, scaling and normmark."""

import dataclasses
import functools
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.models.encoder import Encoder
from deontic_jax.models.layers import Params
from deontic_jax.models.normmark import chain
from deontic_jax.models.normmark.network import Carry, NormMark, NormMarkConfig
from deontic_jax.models.packed import Packed
from deontic_jax.models.pooling import SentenceEncoder
from deontic_jax.pretrained.loader import parameter_shapes
from deontic_jax.tasks.normmark.vocabulary import Vocabulary


class TaggerCarry(NamedTuple):
    """All that tagging remembers of a dialogue so far."""

    chain: Carry
    turns: Int[Array, ""]


class Stream(NamedTuple):
    """A stretch of turns from dialogues laid end to end, so that one shape serves any length."""

    carry: Any  # A `TaggerCarry`.
    pooled: Float[Any, "t d"]
    roles: Float[Any, "t roles"]
    is_first: Bool[Any, " t"]  # A dialogue begins here.


def as_encoder(backbone: nn.Module, name: str) -> Encoder:
    if not isinstance(backbone, Encoder):
        raise InputError(
            f"{name} is not an encoder. NormMark needs one of the BERT "
            "family, such as sentence-transformers/all-MiniLM-L6-v2."
        )
    return backbone


@dataclasses.dataclass(frozen=True)
class DialogueModel:
    encoder: SentenceEncoder
    normmark: NormMark
    reset_every: int  # In turns; 0 for never.

    @classmethod
    def of(
        cls, config: ConfigDict, backbone: nn.Module, vocabulary: Vocabulary, num_labels: int
    ) -> "DialogueModel":
        backbone = as_encoder(backbone, config.model.pretrained)
        encoder = SentenceEncoder(backbone, config.model.pooling)
        fields = {field.name for field in dataclasses.fields(NormMarkConfig)}
        normmark = NormMarkConfig(
            num_labels=num_labels,
            vocab_size=vocabulary.size,
            encoding_size=encoder.size + len(vocabulary.roles),
            **{key: value for key, value in config.model.items() if key in fields},
        )
        reset_every = config.data.window if config.model.reset_each_window else 0
        return cls(encoder, NormMark(normmark), reset_every)

    def initial(self, key: jax.Array) -> Params:
        """NormMark's own parameters, newly drawn."""
        return self.normmark.init(key)["params"]

    def shapes(self) -> Params:
        vector = jax.ShapeDtypeStruct((self.encoder.size,), jnp.float32)
        return {
            "backbone": parameter_shapes(self.encoder.encoder),
            "scaling": {"center": vector, "spread": vector},
            "normmark": jax.eval_shape(self.initial, jax.random.key(0)),
        }

    @functools.cached_property
    def carry_shapes(self) -> TaggerCarry:
        return jax.eval_shape(lambda: self.start({"normmark": self.initial(jax.random.key(0))}))

    def encodings(
        self, params: Params, pooled: Float[Array, "*b d"], roles: Float[Any, "*b roles"]
    ) -> Float[Array, "*b d+roles"]:
        """h, the input of NormMark itself."""
        scaled = (pooled - params["scaling"]["center"]) / params["scaling"]["spread"]
        # One role stands beside thousands of features, and would be lost at their scale.
        return jnp.concatenate([scaled, roles * self.encoder.size**0.5], axis=-1)

    def start(self, params: Params) -> TaggerCarry:
        return TaggerCarry(self.normmark.start(params["normmark"]), jnp.zeros((), int))

    def advance(
        self, params: Params, carry: TaggerCarry, encoding: Float[Array, " d"]
    ) -> tuple[TaggerCarry, Float[Array, " k"]]:
        """Tags one turn. Evaluation, `deontic tag` and streaming all come down to this."""
        if self.reset_every:
            carry = self._restart(params, carry, carry.turns == self.reset_every)
        after, probs = chain.tag_turn(self.normmark, params["normmark"], carry.chain, encoding)
        return TaggerCarry(after, carry.turns + 1), probs

    def predict(self, params: Params, batch: Packed | Stream) -> Any:
        """For packed turns, their pooled states. For a stream, the last carry and probabilities."""
        if isinstance(batch, Packed):
            return self.encoder(params["backbone"], batch)

        def step(carry: TaggerCarry, turn: tuple[Array, Array]) -> tuple[TaggerCarry, Array]:
            encoding, is_first = turn
            return self.advance(params, self._restart(params, carry, is_first), encoding)

        encodings = self.encodings(params, batch.pooled, batch.roles)
        return jax.lax.scan(step, batch.carry, (encodings, batch.is_first))

    def _restart(self, params: Params, carry: TaggerCarry, now: Array) -> TaggerCarry:
        return jax.tree.map(lambda new, old: jnp.where(now, new, old), self.start(params), carry)
