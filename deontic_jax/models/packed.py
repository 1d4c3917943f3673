"""Several sequences to a row, so that fixed shapes need almost no padding."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int


class Packed(NamedTuple):
    """The positional arguments of an encoder or classifier: `model.apply(variables, *packed)`."""

    input_ids: Int[Any, "rows width"]
    attention_mask: Int[Any, "rows width"]  # n + 1 on the tokens of sequence n, 0 on padding.
    token_type_ids: Int[Any, "rows width"]
    position_ids: Int[Any, "rows width"]  # From 0 in each sequence.
    starts: Int[Any, "n 2"]  # Row and column of each sequence's first token.


def same_sequence(attention_mask: Int[Array, "*b t"]) -> Bool[Array, "*b t t"]:
    """Who may attend to whom. Padding sees only padding, so no softmax is empty."""
    return attention_mask[..., :, None] == attention_mask[..., None, :]


def last_tokens(mask: Int[Array, "*b t"], starts: Int[Array, "n 2"] | None) -> tuple:
    """The index of each row's last real token or, in packed rows, of each sequence's."""
    if starts is None:
        rows = jnp.indices(mask.shape[:-1], sparse=True)
        return *rows, jnp.argmax(jnp.cumsum(mask > 0, axis=-1), axis=-1)
    lengths = jnp.bincount(mask.ravel(), length=len(starts) + 1)[1:]
    return starts[:, 0], starts[:, 1] + lengths - 1


def mean_pool(hidden: Float[Array, "rows width d"], packed: Packed) -> Float[Array, "n d"]:
    """The mean over each sequence's tokens; zeros for a slot that holds no sequence."""
    members = jax.nn.one_hot(packed.attention_mask - 1, len(packed.starts), dtype=hidden.dtype)
    totals = jnp.einsum("rwn,rwd->nd", members, hidden, precision="highest")
    return totals / jnp.maximum(members.sum((0, 1)), 1)[:, None]


def max_pool(hidden: Float[Array, "rows width d"], packed: Packed) -> Float[Array, "n d"]:
    members = packed.attention_mask.ravel() - 1  # Padding falls outside, and is dropped.
    maxima = jax.ops.segment_max(hidden.reshape(len(members), -1), members, len(packed.starts))
    return jnp.where(jnp.isneginf(maxima), 0, maxima)
