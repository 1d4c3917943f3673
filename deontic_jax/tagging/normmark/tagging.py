"""NormMark over an encoder, as pure functions of one tree: backbone, scaling and normmark."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from deontic_jax.models.layers import Params
from deontic_jax.models.normmark import chain
from deontic_jax.models.normmark.network import Carry, NormMark
from deontic_jax.tagging.encoded_tagging import EncodedTagging
from deontic_jax.tagging.places import LAST_PLACE, PLACE_FEATURES
from deontic_jax.tagging.vae_task import network_config


class TaggerCarry(NamedTuple):
    """All that tagging remembers of a dialogue so far."""

    chain: Carry
    turns: Int[Array, ""]


class NormMarkTagging(EncodedTagging):
    def own(self, params: Params) -> Params:
        return params["normmark"]

    @functools.cached_property
    def normmark(self) -> NormMark:
        return NormMark(network_config(self))

    def initial(self, key: jax.Array) -> Params:
        return {"normmark": self.normmark.init(key)["params"]}

    def blank_carry(self) -> TaggerCarry:
        return jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), self._carry_shapes)

    def start(self, params: Params) -> TaggerCarry:
        return TaggerCarry(self.normmark.start(self.own(params)), jnp.zeros((), int))

    def advance(
        self, params: Params, carry: TaggerCarry, encoding: Float[Array, " d"]
    ) -> tuple[TaggerCarry, Float[Array, " k"]]:
        """Tags one turn. Evaluation, `deontic tag` and streaming all come down to this."""
        if self.config.model.reset_each_window:
            restarted = self._restart(params, carry, carry.turns % self.config.data.window == 0)
            carry = restarted._replace(turns=carry.turns)
        if self.vocabulary.uses_place:  # Only the carry knows it, if turns are encoded one by one.
            place = jnp.asarray(PLACE_FEATURES)[jnp.minimum(carry.turns, LAST_PLACE)]
            encoding = jnp.append(encoding[: -len(place)], place * self.cue_scale)
        after, probs = chain.tag_turn(self.normmark, self.own(params), carry.chain, encoding)
        return TaggerCarry(after, carry.turns + 1), probs

    def tag_stream(
        self, params: Params, carry: Any, encodings: Float[Array, "t d"], is_first: Array
    ) -> tuple[TaggerCarry, Float[Array, "t k"]]:
        def step(carry: TaggerCarry, turn: tuple[Array, Array]) -> tuple[TaggerCarry, Array]:
            encoding, is_first = turn
            return self.advance(params, self._restart(params, carry, is_first), encoding)

        return jax.lax.scan(step, carry, (encodings, is_first))

    @functools.cached_property
    def _carry_shapes(self) -> TaggerCarry:
        return jax.eval_shape(lambda: self.start(self.initial(jax.random.key(0))))

    def _restart(self, params: Params, carry: TaggerCarry, now: Array) -> TaggerCarry:
        return jax.tree.map(lambda new, old: jnp.where(now, new, old), self.start(params), carry)
