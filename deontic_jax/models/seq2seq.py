"""What T5 and BART share: teacher forcing on padded or packed rows, and generation."""

import dataclasses
import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from deontic_jax.models.cached_attention import Context
from deontic_jax.models.decoding import Search, SpecialTokens, decode
from deontic_jax.models.encoder import EncoderConfig
from deontic_jax.models.layers import Params
from deontic_jax.models.packed import Packed, same_sequence


@dataclasses.dataclass(frozen=True, kw_only=True)
class Seq2SeqConfig(EncoderConfig):
    """`num_layers` is the encoder's; the other sizes hold for both stacks."""

    num_decoder_layers: int
    tokens: SpecialTokens


class Seq2Seq(nn.Module):
    """A family defines `logits` and sets up `words`, `encoder` and `decoder`.

    The last two are called with embedded tokens, a `Context` and `train`.
    """

    config: Seq2SeqConfig

    def __call__(
        self,
        input_ids: Int[Array, "*b s"],
        attention_mask: Int[Array, "*b s"] | None = None,
        token_type_ids: Int[Array, "*b s"] | None = None,
        position_ids: Int[Array, "*b s"] | None = None,
        *,
        target_ids: Int[Array, "*b t"] | None = None,
        target_mask: Int[Array, "*b t"] | None = None,
        train: bool = False,
    ) -> Float[Array, "*b t vocabulary"]:
        """The logits of each target token, given the input and the target's earlier tokens.

        The target is the input itself unless one is given. In packed rows, a target reads the
        input that has its own number in the mask, and both take `position_ids`.
        """
        del token_type_ids  # Accepted so that a tokenizer's batch can be passed whole.
        if target_ids is None:
            target_ids, target_mask = input_ids, attention_mask
        states = self.teacher_forced(
            input_ids, attention_mask, position_ids, target_ids, target_mask, train
        )
        return self.logits(states)

    def logits(self, states: Float[Array, "*b d"]) -> Float[Array, "*b vocabulary"]:
        raise NotImplementedError

    def encode(
        self,
        input_ids: Int[Array, "*b s"],
        attention_mask: Int[Array, "*b s"] | None = None,
        position_ids: Int[Array, "*b s"] | None = None,
        train: bool = False,
    ) -> Float[Array, "*b s d"]:
        """The encoder's last states."""
        mask, positions = self._layout(input_ids, attention_mask, position_ids)
        context = Context(positions, positions, same_sequence(mask))
        return self.encoder(self.words(input_ids), context, train)

    def teacher_forced(
        self,
        input_ids: Int[Array, "*b s"],
        attention_mask: Int[Array, "*b s"] | None,
        position_ids: Int[Array, "*b s"] | None,
        target_ids: Int[Array, "*b t"],
        target_mask: Int[Array, "*b t"] | None,
        train: bool,
    ) -> Float[Array, "*b t d"]:
        """The decoder's last states, from which each target token is predicted."""
        source_mask, _ = self._layout(input_ids, attention_mask, position_ids)
        mask, positions = self._layout(target_ids, target_mask, position_ids)
        context = Context(
            positions,
            positions,
            visible=jnp.tril(same_sequence(mask)),
            source=self.encode(input_ids, attention_mask, position_ids, train),
            visible_source=mask[..., :, None] == source_mask[..., None, :],
        )
        return self._decoded(target_ids, context, train)

    def likelihoods(
        self, input_ids: Int[Array, "b s"], attention_mask: Int[Array, "b s"], targets: Packed
    ) -> Float[Array, "b n"]:
        """log p(target | input) for every input and each of n targets, which share one row.

        An input is encoded once, however many targets there are.
        """
        ids, mask, _, positions = (jnp.tile(x, (len(input_ids), 1)) for x in targets[:4])
        context = Context(
            positions,
            positions,
            visible=jnp.tril(same_sequence(mask)),
            source=self.encode(input_ids, attention_mask),
            visible_source=attention_mask[:, None] > 0,
        )
        log_probs = nn.log_softmax(self.logits(self._decoded(ids, context, train=False)))
        chosen = jnp.take_along_axis(log_probs, ids[..., None], axis=-1)[..., 0]
        # Not a matrix product, whose operands a TPU rounds to bfloat16.
        return jax.ops.segment_sum(chosen.T, mask[0] - 1, len(targets.starts)).T

    def _decoded(self, ids: Int[Array, "*b t"], context: Context, train: bool) -> Array:
        previous = jnp.where(context.positions > 0, jnp.roll(ids, 1, -1), self.config.tokens.start)
        return self.decoder(self.words(previous), context, train)

    def next_logits(self, tokens: Int[Array, "b q"], context: Context) -> Array:
        return self.logits(self.decoder(self.words(tokens), context, False))

    @nn.nowrap
    def _layout(
        self, ids: Array, mask: Array | None, positions: Array | None
    ) -> tuple[Array, Array]:
        mask = jnp.ones_like(ids) if mask is None else mask
        return mask, self.config.positions(mask) if positions is None else positions


@functools.partial(jax.jit, static_argnames=("model", "search"))
def generate(
    model: Seq2Seq,
    params: Params,
    input_ids: Int[Array, "rows s"],
    attention_mask: Int[Array, "rows s"],
    search: Search,
) -> Int[Array, "rows max_length"]:
    """For each padded row: the start token, the output with its end token, then padding.

    A row's beams are the queries of one attention. They share the source's keys, and one cache
    in which a mask shows each beam its own ancestors. So no key is ever copied or reordered.
    """
    model.config.check_length(search.max_length - 1)
    source = model.apply({"params": params}, input_ids, attention_mask, method="encode")
    num_rows, num_beams = len(input_ids), search.num_beams
    slots = jnp.arange((search.max_length - 1) * num_beams)

    def run(variables: Params, tokens: Array, visible: Array, position: Array) -> Any:
        context = Context(
            positions=jnp.full((1, 1), position),
            key_positions=slots[None] // num_beams,
            visible=visible,
            source=source,  # type: ignore[arg-type]
            visible_source=attention_mask[:, None] > 0,
            slot=position * num_beams,
        )
        return model.apply(
            {"params": params, **variables},
            *(tokens, context),
            method="next_logits",
            mutable=["source", "cache"],
        )

    # A first call creates the variables. Only the source's keys are used, so only they are run.
    nothing = jnp.zeros((num_rows, num_beams, len(slots)), bool)
    _, created = run({}, jnp.zeros((num_rows, num_beams), jnp.int32), nothing, jnp.int32(0))

    def step(state: Any, tokens: Array, parents: Array, position: Array) -> tuple[Array, Any]:
        cache, visible = state
        own_slot = slots == position * num_beams + jnp.arange(num_beams)[:, None]
        visible = jnp.take_along_axis(visible, parents[..., None], axis=1) | own_slot
        logits, changed = run(created | {"cache": cache}, tokens, visible, position)
        return logits, (changed["cache"], visible)

    empty = jax.tree.map(jnp.zeros_like, created["cache"])
    return decode(step, (empty, nothing), num_rows, model.config.tokens, search)
