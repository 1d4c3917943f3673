"""The attention of encoder-decoder models, which keeps its keys and values while generating."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from deontic_jax.models.dropout import Dropout
from deontic_jax.models.layers import Dense, attention_weights, merge_heads, split_heads


class Context(NamedTuple):
    """Where the q tokens in a stack of layers stand, and what each may look at."""

    positions: Int[Array, "*b q"]
    key_positions: Int[Array, "*b t"]
    visible: Bool[Array, "*b q t"]
    source: Float[Array, "*b s d"] | None = None  # For a decoder, the encoder's states.
    visible_source: Bool[Array, "*b q s"] | None = None
    slot: Int[Array, ""] | None = None  # While generating, the tokens' place in a cache of t.


class Attention(nn.Module):
    """While generating, it keeps variables in the collections "source" and "cache"."""

    num_heads: int
    head_size: int
    dropout: float
    scale: float
    use_bias: bool
    dtype: str | None
    is_cross: bool

    @nn.compact
    def __call__(
        self, x: Float[Array, "*b q d"], context: Context, train: bool, bias: Array | float = 0.0
    ) -> Float[Array, "*b q heads"]:
        source = context.source if self.is_cross else x
        visible = context.visible_source if self.is_cross else context.visible
        assert source is not None and visible is not None

        def project(y: Array, name: str) -> Array:
            dense = Dense(self.num_heads * self.head_size, self.dtype, self.use_bias, name=name)
            return split_heads(dense(y), self.num_heads)

        def key_and_value() -> tuple[Array, Array]:
            # Keys are kept as [head size, token], so that no step has to transpose them all.
            return project(source, "key").swapaxes(-1, -2), project(source, "value")

        if context.slot is None:
            key, value = key_and_value()
        elif self.is_cross:  # Computed by the first call only.
            key, value = self.variable("source", "key_and_value", key_and_value).value
        else:
            key, value = self._cached(key_and_value(), context.slot, visible.shape[-1])
        scores = project(x, "query") @ key * self.scale + bias
        weights = Dropout(self.dropout)(attention_weights(scores, visible[..., None, :, :]), train)
        return merge_heads(weights @ value)

    @nn.nowrap
    def _cached(self, new: tuple[Array, Array], slot: Array, size: int) -> tuple[Array, Array]:
        empty = jnp.zeros((*new[1].shape[:-2], size, self.head_size), new[1].dtype)
        cache = self.variable("cache", "key_and_value", lambda: (empty.swapaxes(-1, -2), empty))
        keys, values = cache.value
        cache.value = (
            jax.lax.dynamic_update_slice_in_dim(keys, new[0], slot, axis=-1),
            jax.lax.dynamic_update_slice_in_dim(values, new[1], slot, axis=-2),
        )
        return cache.value
