"""One post-norm transformer encoder that is BERT, RoBERTa, DistilBERT, ALBERT or DeBERTa-v3."""

import dataclasses
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from deontic_jax.models import disentangled
from deontic_jax.models.dropout import Dropout
from deontic_jax.models.layers import (
    Dense,
    Embed,
    FeedForward,
    LayerNorm,
    attention_weights,
    run_layer,
    token_mask,
)
from deontic_jax.models.meshes import on_any_mesh
from deontic_jax.models.packed import same_sequence
from deontic_jax.models.products import product


@dataclasses.dataclass(frozen=True)
class EncoderConfig:
    """The defaults are BERT's; a comment names the family that departs from one."""

    vocab_size: int
    hidden_size: int
    inner_size: int
    num_layers: int
    num_heads: int
    max_length: int = 512
    activation: str = "gelu"
    norm_epsilon: float = 1e-12
    dropout: float = 0.1
    attention_dropout: float = 0.1
    num_token_types: int = 2  # DistilBERT and DeBERTa have none.
    first_position: int = 0  # RoBERTa counts from its pad id + 1.
    embedding_size: int | None = None  # ALBERT embeds narrowly, then projects.
    share_layers: bool = False  # ALBERT repeats one layer.
    relative_buckets: int = 0  # DeBERTa has relative positions in place of absolute ones.
    # DistilBERT drops nothing of the "attention" output, and ALBERT nothing of the "feed_forward".
    # Cached encodings are keyed by the repr, and do not depend on this.
    without_dropout: str = dataclasses.field(default="", repr=False)
    dtype: str | None = None  # What the operands of the layers' products are rounded to.
    remat: bool = False

    def check_length(self, length: int) -> None:
        if length > self.max_length and not self.relative_buckets:
            raise ValueError(f"Got {length} tokens; the model has {self.max_length} positions.")

    def positions(self, mask: Int[Array, "*b t"]) -> Int[Array, "*b t"]:
        """Of one sequence to a row, counted from 0 wherever its padding is."""
        self.check_length(mask.shape[-1])
        return jnp.maximum(jnp.cumsum(mask > 0, axis=-1) - 1, 0)


class Embeddings(nn.Module):
    config: EncoderConfig

    @nn.compact
    def __call__(
        self,
        input_ids: Int[Array, "*b t"] | None,
        inputs_embeds: Float[Array, "*b t e"] | None,
        token_type_ids: Int[Array, "*b t"],
        position_ids: Int[Array, "*b t"],
        train: bool,
    ) -> Float[Array, "*b t d"]:
        config = self.config
        size = config.embedding_size or config.hidden_size
        words = Embed(config.vocab_size, size, name="words")
        x = words(input_ids) if inputs_embeds is None else inputs_embeds
        if not config.relative_buckets:
            positions = Embed(config.first_position + config.max_length, size, name="positions")
            x += positions(config.first_position + position_ids)
        if config.num_token_types:
            x += Embed(config.num_token_types, size, name="token_types")(token_type_ids)
        x = LayerNorm(config.norm_epsilon, name="norm")(x)
        x = Dropout(config.dropout)(x, train)
        return Dense(config.hidden_size, name="projection")(x) if config.embedding_size else x


class SelfAttention(nn.Module):
    config: EncoderConfig

    @nn.compact
    def __call__(
        self,
        x: Float[Array, "*b t d"],
        visible: Bool[Array, "*b t t"],
        offsets: Float[Array, "offsets d"] | None,
        read_at: tuple | None,
        train: bool,
    ) -> Float[Array, "... d"]:
        config = self.config
        to_query, to_key, to_value = (
            Dense(config.hidden_size, config.dtype, name=name) for name in ("query", "key", "value")
        )

        def heads(y: Array) -> Array:
            """[head, *b, t, k]. With heads first, all rows meet the offsets in one product."""
            return jnp.moveaxis(y.reshape(*y.shape[:-1], config.num_heads, -1), -2, 0)

        is_packed = x.ndim == 3 and [getattr(index, "ndim", 0) for index in read_at or ()] == [1, 1]
        if read_at and is_packed and offsets is None and not self.is_initializing():
            return self._of_few(to_query(x[read_at]), x[read_at[0]], visible[read_at], train)

        query, key, value = heads(to_query(x)), heads(to_key(x)), heads(to_value(x))
        scores, num_terms = product(query, key, config.dtype, transposed=True), 1
        if offsets is not None:
            projected: Any = self.get_variable("params", "offsets")  # See inference.py.
            if projected is None or len(projected[0]) != len(offsets):
                offsets = Dropout(config.dropout)(offsets, train)
                projected = to_query(offsets), to_key(offsets)
            of_offsets = heads(projected[0]), heads(projected[1])
            scores += disentangled.position_scores(query, key, *of_offsets, config.dtype)
            num_terms = 3
        weights = attention_weights(scores * (num_terms * query.shape[-1]) ** -0.5, visible)
        weights = Dropout(config.attention_dropout)(weights, train)
        context = jnp.moveaxis(product(weights, value, config.dtype), 0, -2).reshape(x.shape)
        return context if read_at is None else context[read_at]

    @nn.nowrap
    def _of_few(
        self,
        query: Float[Array, "n d"],
        rows: Float[Array, "n t d"],
        visible: Bool[Array, "n t"],
        train: bool,
    ) -> Float[Array, "n d"]:
        """The same for one query a sequence, without projecting any token.

        q·(xK) is (Kq)·x, and Σ w(xV) is (Σ wx)V. The keys' bias cancels in the softmax.
        """
        params, config = self.variables["params"], self.config

        def heads(y: Array) -> Array:
            return (
                y.astype(config.dtype or y.dtype)
                .astype(rows.dtype)
                .reshape(*y.shape[:-1], config.num_heads, -1)
            )

        probes = jnp.einsum("nhk,dhk->nhd", heads(query), heads(params["key"]["kernel"]))
        scores = jnp.einsum("nhd,ntd->nht", probes, rows) * heads(query).shape[-1] ** -0.5
        weights = attention_weights(scores, visible[:, None])
        weights = Dropout(self.config.attention_dropout)(weights, train)
        context = jnp.einsum("nhd,dhk->nhk", weights @ rows, heads(params["value"]["kernel"]))
        context += weights.sum(-1, keepdims=True) * heads(params["value"]["bias"])
        return context.reshape(query.shape)


class EncoderLayer(nn.Module):
    config: EncoderConfig

    @nn.compact
    def __call__(
        self,
        x: Float[Array, "*b t d"],
        visible: Bool[Array, "*b t t"],
        offsets: Float[Array, "offsets d"] | None,
        read_at: tuple | None,
        train: bool,
    ) -> Float[Array, "... d"]:
        config = self.config
        dropout = Dropout(config.dropout)
        context = SelfAttention(config, name="attention")(x, visible, offsets, read_at, train)
        if read_at is not None:  # Tokens no longer mix, so the rest is needed only here.
            x = x[read_at]
        attended = Dense(config.hidden_size, config.dtype, name="attention_output")(context)
        x += dropout(attended, train and config.without_dropout != "attention")
        x = LayerNorm(config.norm_epsilon, name="attention_norm")(x)
        fed = FeedForward(config.inner_size, config.activation, config.dtype, name="feed_forward")(
            x
        )
        x += dropout(fed, train and config.without_dropout != "feed_forward")
        return LayerNorm(config.norm_epsilon, name="feed_forward_norm")(x)


class Encoder(nn.Module):
    """Token ids to hidden states, with any number of batch axes, or none."""

    config: EncoderConfig

    @nn.compact
    @on_any_mesh
    def __call__(
        self,
        input_ids: Int[Array, "*b t"] | None = None,
        attention_mask: Int[Array, "*b t"] | None = None,
        token_type_ids: Int[Array, "*b t"] | None = None,
        position_ids: Int[Array, "*b t"] | None = None,
        *,
        inputs_embeds: Float[Array, "*b t e"] | None = None,
        read_at: tuple | None = None,
        train: bool = False,
    ) -> Float[Array, "*b t d"]:
        """Returns the last layer's states, or only `states[read_at]`, which is cheaper.

        `attention_mask` is 0 on padding; a token attends to those that have its own number.
        `inputs_embeds` stands in for the ids' rows of the word table; positions are still added.
        `train` turns dropout on, and needs `rngs={"dropout": key}`.
        """
        config = self.config
        mask = token_mask(input_ids, inputs_embeds, attention_mask)
        if token_type_ids is None:
            token_type_ids = jnp.zeros_like(mask, int)
        if position_ids is None:
            position_ids = config.positions(mask)

        embeddings = Embeddings(config, name="embeddings")
        x = embeddings(input_ids, inputs_embeds, token_type_ids, position_ids, train)
        visible = same_sequence(mask)
        offsets = self._offset_embeddings(mask.shape[-1]) if config.relative_buckets else None
        distinct = 1 if config.share_layers else config.num_layers
        layers = [EncoderLayer(config, name=f"layer_{i}") for i in range(distinct)]
        for i in range(config.num_layers):
            is_last = i == config.num_layers - 1
            args = visible, offsets, read_at if is_last else None, train
            x = run_layer(layers[i % distinct], x, *args, remat=config.remat and not is_last)
        return x

    @nn.nowrap
    def _offset_embeddings(self, length: int) -> Float[Array, "offsets d"]:
        config = self.config
        rows = disentangled.offset_buckets(length, config.relative_buckets, config.max_length)
        table = Embed(2 * config.relative_buckets, config.hidden_size, name="offsets")
        norm = LayerNorm(config.norm_epsilon, name="offsets_norm")
        return norm(table(jnp.asarray(rows)))
