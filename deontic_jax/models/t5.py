"""T5 (Raffel et al. 2020), in its original form and the gated one of T5 1.1 and Flan-T5."""

import dataclasses
import functools

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from deontic_jax.models.cached_attention import Attention, Context
from deontic_jax.models.dropout import Dropout
from deontic_jax.models.layers import ACTIVATIONS, Dense, Embed, run_layer
from deontic_jax.models.products import product
from deontic_jax.models.seq2seq import Seq2Seq, Seq2SeqConfig

Linear = functools.partial(Dense, use_bias=False)


@dataclasses.dataclass(frozen=True, kw_only=True)
class T5Config(Seq2SeqConfig):
    head_size: int
    max_distance: int  # Offsets beyond it share the last bucket.
    is_gated: bool
    is_tied: bool  # Whether the word embeddings are also the output layer.


def offset_buckets(buckets: int, max_distance: int, is_causal: bool) -> Int[np.ndarray, " offsets"]:
    """Rows of the bias table for key − query offsets of −max_distance … max_distance."""
    offsets = np.arange(-max_distance, max_distance + 1)
    per_side = buckets if is_causal else buckets // 2
    distance = np.maximum(-offsets, 0) if is_causal else np.abs(offsets)
    near = per_side // 2
    growth = np.log2(np.maximum(distance / near, 1)) / np.log2(max_distance / near)
    far = np.minimum(near + (growth * (per_side - near)).astype(int), per_side - 1)
    rows = np.where(distance < near, distance, far)
    return rows if is_causal else rows + per_side * (offsets > 0)


class T5FeedForward(nn.Module):
    config: T5Config

    @nn.compact
    def __call__(self, x: Float[Array, "*b d"], train: bool) -> Float[Array, "*b d"]:
        config, activation = self.config, ACTIVATIONS[self.config.activation]
        if config.is_gated:
            gate = activation(Linear(config.inner_size, config.dtype, name="gate")(x))
            inner = gate * Linear(config.inner_size, config.dtype, name="gated")(x)
        else:
            inner = activation(Linear(config.inner_size, config.dtype, name="up")(x))
        return Linear(config.hidden_size, config.dtype, name="down")(
            Dropout(config.dropout)(inner, train)
        )


class T5Layer(nn.Module):
    config: T5Config

    @nn.compact
    def __call__(
        self, x: Float[Array, "*b q d"], context: Context, bias: Array, train: bool
    ) -> Float[Array, "*b q d"]:
        config = self.config
        dropout = functools.partial(Dropout(config.dropout), train=train)
        norm = functools.partial(nn.RMSNorm, config.norm_epsilon)

        def attend(name: str, bias: Array | float, is_cross: bool) -> Array:
            attention = Attention(
                config.num_heads,
                config.head_size,
                config.attention_dropout,
                scale=1.0,  # T5 folds 1/sqrt(d) into its initial weights.
                use_bias=False,
                dtype=config.dtype,
                is_cross=is_cross,
                name=name,
            )
            heads = attention(norm(name=f"{name}_norm")(x), context, train, bias)
            return dropout(Linear(config.hidden_size, config.dtype, name=f"{name}_output")(heads))

        x += attend("attention", bias, is_cross=False)
        if context.source is not None:
            x += attend("cross_attention", 0.0, is_cross=True)
        feed_forward = T5FeedForward(config, name="feed_forward")
        return x + dropout(feed_forward(norm(name="feed_forward_norm")(x), train))


class T5Stack(nn.Module):
    config: T5Config
    num_layers: int

    @nn.compact
    def __call__(
        self, x: Float[Array, "*b q d"], context: Context, train: bool
    ) -> Float[Array, "*b q d"]:
        config, reach = self.config, self.config.max_distance
        dropout = functools.partial(Dropout(config.dropout), train=train)
        buckets = offset_buckets(config.relative_buckets, reach, context.source is not None)
        offsets = context.key_positions[..., None, :] - context.positions[..., :, None]
        rows = jnp.asarray(buckets)[jnp.clip(offsets, -reach, reach) + reach]
        table = Embed(config.relative_buckets, config.num_heads, name="offsets")
        bias = jnp.moveaxis(table(rows), -1, -3)  # [*b, heads, q, t], the same in every layer.

        x = dropout(x)
        for i in range(self.num_layers):
            layer = T5Layer(config, name=f"layer_{i}")
            x = run_layer(
                layer, x, context, bias, train, remat=config.remat and context.slot is None
            )
        return dropout(nn.RMSNorm(config.norm_epsilon, name="norm")(x))


class T5(Seq2Seq):
    config: T5Config

    def setup(self) -> None:
        config = self.config
        self.words = Embed(config.vocab_size, config.hidden_size)
        self.encoder = T5Stack(config, config.num_layers)
        self.decoder = T5Stack(config, config.num_decoder_layers)
        self.output = None if config.is_tied else Linear(config.vocab_size, config.dtype)

    def logits(self, states: Float[Array, "*b d"]) -> Float[Array, "*b vocabulary"]:
        if self.output is not None:
            return self.output(states)
        scaled = states * self.config.hidden_size**-0.5
        return product(scaled, self.words.embedding, self.config.dtype, transposed=True)
