"""GPT-Neo (Black et al. 2021): a pre-norm causal transformer whose layers may see only a window."""

import dataclasses
import functools

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from deontic_jax.models.dropout import Dropout
from deontic_jax.models.encoder import EncoderConfig
from deontic_jax.models.layers import (
    Dense,
    Embed,
    FeedForward,
    LayerNorm,
    attention_weights,
    merge_heads,
    run_layer,
    split_heads,
    token_mask,
)
from deontic_jax.models.meshes import on_any_mesh
from deontic_jax.models.packed import last_tokens, same_sequence
from deontic_jax.models.products import product


@dataclasses.dataclass(frozen=True)
class GptNeoConfig(EncoderConfig):
    local_layers: tuple[int, ...] = ()
    window: int = 256  # What a token sees in a local layer, itself included.
    embedding_dropout: float = 0.0


class UnscaledAttention(nn.Module):
    config: GptNeoConfig

    @nn.compact
    def __call__(
        self, x: Float[Array, "*b t d"], visible: Bool[Array, "*b t t"], train: bool
    ) -> Float[Array, "*b t d"]:
        config = self.config
        query, key, value = (
            split_heads(
                Dense(config.hidden_size, config.dtype, False, name=name)(x), config.num_heads
            )
            for name in ("query", "key", "value")
        )
        # Without 1/sqrt(d), the scores are too large to come from rounded operands.
        weights = attention_weights(query @ key.swapaxes(-1, -2), visible[..., None, :, :])
        weights = Dropout(config.attention_dropout)(weights, train)
        return merge_heads(product(weights, value, config.dtype))


class GptNeoLayer(nn.Module):
    config: GptNeoConfig

    @nn.compact
    def __call__(
        self,
        x: Float[Array, "*b t d"],
        visible: Bool[Array, "*b t t"],
        read_at: tuple | None,
        train: bool,
    ) -> Float[Array, "... d"]:
        config = self.config
        dropout = functools.partial(Dropout(config.dropout), train=train)
        normed = LayerNorm(config.norm_epsilon, name="attention_norm")(x)
        context = UnscaledAttention(config, name="attention")(normed, visible, train)
        if read_at is not None:
            x, context = x[read_at], context[read_at]
        x += dropout(Dense(config.hidden_size, config.dtype, name="attention_output")(context))
        normed = LayerNorm(config.norm_epsilon, name="feed_forward_norm")(x)
        feed_forward = FeedForward(
            config.inner_size, config.activation, config.dtype, name="feed_forward"
        )
        return x + dropout(feed_forward(normed))


class GptNeo(nn.Module):
    """Called like `Encoder`. A token's state depends only on those before it."""

    config: GptNeoConfig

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
        del token_type_ids  # GPT-Neo has none.
        config, mask = self.config, token_mask(input_ids, inputs_embeds, attention_mask)
        if position_ids is None:
            position_ids = config.positions(mask)

        words = Embed(config.vocab_size, config.hidden_size, name="words")
        x = words(input_ids) if inputs_embeds is None else inputs_embeds
        x += Embed(config.max_length, config.hidden_size, name="positions")(position_ids)
        x = Dropout(config.embedding_dropout)(x, train)
        distance = jnp.arange(mask.shape[-1])[:, None] - jnp.arange(mask.shape[-1])
        earlier = same_sequence(mask) & (distance >= 0)
        for i in range(config.num_layers):
            visible = earlier & (distance < config.window) if i in config.local_layers else earlier
            is_last = i == config.num_layers - 1
            layer = GptNeoLayer(config, name=f"layer_{i}")
            args = visible, read_at if is_last else None, train
            x = run_layer(layer, x, *args, remat=config.remat and not is_last)
        return LayerNorm(config.norm_epsilon, name="norm")(x)


class LinearHead(nn.Module):
    num_labels: int

    @nn.compact
    def __call__(self, pooled: Float[Array, "*b d"]) -> Float[Array, "*b labels"]:
        return Dense(self.num_labels, use_bias=False, name="output")(pooled)


class GptNeoClassifier(nn.Module):
    """Called like `Classifier`. The head reads each sequence's last token, which has seen all."""

    config: GptNeoConfig
    labels: tuple[str, ...]

    @nn.compact
    @on_any_mesh
    def __call__(
        self,
        input_ids: Int[Array, "*b t"] | None = None,
        attention_mask: Int[Array, "*b t"] | None = None,
        token_type_ids: Int[Array, "*b t"] | None = None,
        position_ids: Int[Array, "*b t"] | None = None,
        starts: Int[Array, "n 2"] | None = None,
        *,
        inputs_embeds: Float[Array, "*b t e"] | None = None,
        train: bool = False,
    ) -> Float[Array, "... labels"]:
        mask = token_mask(input_ids, inputs_embeds, attention_mask)
        pooled = GptNeo(self.config, name="backbone")(
            *(input_ids, mask, None, position_ids),
            inputs_embeds=inputs_embeds,
            read_at=last_tokens(mask, starts),
            train=train,
        )
        return LinearHead(len(self.labels), name="head")(pooled)
