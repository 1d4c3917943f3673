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
from deontic_jax.models.layers import Params, token_mask
from deontic_jax.models.meshes import on_any_mesh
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

    @on_any_mesh
    def __call__(
        self,
        input_ids: Int[Array, "*b s"] | None = None,
        attention_mask: Int[Array, "*b s"] | None = None,
        token_type_ids: Int[Array, "*b s"] | None = None,
        position_ids: Int[Array, "*b s"] | None = None,
        *,
        inputs_embeds: Float[Array, "*b s d"] | None = None,
        target_ids: Int[Array, "*b t"] | None = None,
        target_mask: Int[Array, "*b t"] | None = None,
        train: bool = False,
    ) -> Float[Array, "*b t vocabulary"]:
        """The logits of each target token, given the input and the target's earlier tokens.

        The target is the input itself unless one is given. In packed rows, a target reads the
        input that has its own number in the mask, and both take `position_ids`.
        """
        del token_type_ids  # Accepted so that a tokenizer's batch can be passed whole.
        states = self.teacher_forced(
            input_ids, attention_mask, position_ids, target_ids, target_mask, train, inputs_embeds
        )
        return self.logits(states)

    def logits(self, states: Float[Array, "*b d"]) -> Float[Array, "*b vocabulary"]:
        raise NotImplementedError

    @on_any_mesh
    def encode(
        self,
        input_ids: Int[Array, "*b s"] | None = None,
        attention_mask: Int[Array, "*b s"] | None = None,
        position_ids: Int[Array, "*b s"] | None = None,
        train: bool = False,
        inputs_embeds: Float[Array, "*b s d"] | None = None,
    ) -> Float[Array, "*b s d"]:
        """The encoder's last states."""
        x, mask, positions = self._read(input_ids, inputs_embeds, attention_mask, position_ids)
        return self.encoder(x, Context(positions, positions, same_sequence(mask)), train)

    def teacher_forced(
        self,
        input_ids: Int[Array, "*b s"] | None,
        attention_mask: Int[Array, "*b s"] | None,
        position_ids: Int[Array, "*b s"] | None,
        target_ids: Int[Array, "*b t"] | None,
        target_mask: Int[Array, "*b t"] | None,
        train: bool,
        inputs_embeds: Float[Array, "*b s d"] | None = None,
    ) -> Float[Array, "*b t d"]:
        """The decoder's last states, from which each target token is predicted."""
        source = self._read(input_ids, inputs_embeds, attention_mask, position_ids)
        x, mask, positions = (
            source
            if target_ids is None
            else self._read(target_ids, None, target_mask, position_ids)
        )
        context = Context(
            positions,
            positions,
            visible=jnp.tril(same_sequence(mask)),
            source=self.encode(None, source[1], source[2], train, source[0]),
            visible_source=mask[..., :, None] == source[1][..., None, :],
        )
        return self._decoded(x, context, train)

    @on_any_mesh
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
        log_probs = nn.log_softmax(self.logits(self._decoded(self.words(ids), context, False)))
        chosen = jnp.take_along_axis(log_probs, ids[..., None], axis=-1)[..., 0]
        # Not a matrix product, whose operands a TPU rounds to bfloat16.
        return jax.ops.segment_sum(chosen.T, mask[0] - 1, len(targets.starts)).T

    def _decoded(self, targets: Float[Array, "*b t d"], context: Context, train: bool) -> Array:
        start = self.words(jnp.array(self.config.tokens.start))
        previous = jnp.where(context.positions[..., None] > 0, jnp.roll(targets, 1, -2), start)
        return self.decoder(previous, context, train)

    def next_logits(self, tokens: Int[Array, "b q"], context: Context) -> Array:
        return self.logits(self.decoder(self.words(tokens), context, False))

    @nn.nowrap
    def _read(
        self, ids: Array | None, embeds: Array | None, mask: Array | None, positions: Array | None
    ) -> tuple[Array, Array, Array]:
        """The tokens' embeddings, mask and positions."""
        mask = token_mask(ids, embeds, mask)
        positions = self.config.positions(mask) if positions is None else positions
        return self.words(ids) if embeds is None else embeds, mask, positions


@functools.partial(jax.jit, static_argnames=("model", "search"))
@on_any_mesh
def generate(
    model: Seq2Seq,
    params: Params,
    input_ids: Int[Array, "rows s"],
    attention_mask: Int[Array, "rows s"],
    search: Search,
    key: jax.Array | None = None,
) -> Int[Array, "rows max_length"]:
    """For each padded row: the start token, the output with its end token, then padding.

    With a `key`, the tokens are sampled.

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
    return decode(step, (empty, nothing), num_rows, model.config.tokens, search, key)
