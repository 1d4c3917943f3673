"""BART (Lewis et al. 2020), as a generator and as a classifier."""

import functools

import flax.linen as nn
from jaxtyping import Array, Float, Int

from deontic_jax.models.cached_attention import Attention, Context
from deontic_jax.models.classifier import Head
from deontic_jax.models.dropout import Dropout
from deontic_jax.models.encoder import EncoderLayer
from deontic_jax.models.layers import Dense, Embed, FeedForward, LayerNorm, run_layer, token_mask
from deontic_jax.models.meshes import on_any_mesh
from deontic_jax.models.packed import last_tokens
from deontic_jax.models.products import product
from deontic_jax.models.seq2seq import Seq2Seq, Seq2SeqConfig


class BartDecoderLayer(nn.Module):
    config: Seq2SeqConfig

    @nn.compact
    def __call__(
        self, x: Float[Array, "*b q d"], context: Context, train: bool
    ) -> Float[Array, "*b q d"]:
        config = self.config
        dropout = functools.partial(Dropout(config.dropout), train=train)
        head_size = config.hidden_size // config.num_heads
        for name in ("attention", "cross_attention"):
            heads = Attention(
                config.num_heads,
                head_size,
                config.attention_dropout,
                scale=head_size**-0.5,
                use_bias=True,
                dtype=config.dtype,
                is_cross=name == "cross_attention",
                name=name,
            )(x, context, train)
            x += dropout(Dense(config.hidden_size, config.dtype, name=f"{name}_output")(heads))
            x = LayerNorm(config.norm_epsilon, name=f"{name}_norm")(x)
        x += dropout(
            FeedForward(config.inner_size, config.activation, config.dtype, name="feed_forward")(x)
        )
        return LayerNorm(config.norm_epsilon, name="feed_forward_norm")(x)


class BartStack(nn.Module):
    config: Seq2SeqConfig
    num_layers: int

    @nn.compact
    def __call__(
        self, x: Float[Array, "*b q d"], context: Context, train: bool
    ) -> Float[Array, "*b q d"]:
        config, first = self.config, self.config.first_position
        positions = Embed(first + config.max_length, config.hidden_size, name="positions")
        x = LayerNorm(config.norm_epsilon, name="norm")(x + positions(first + context.positions))
        x = Dropout(config.dropout)(x, train)
        run = functools.partial(run_layer, remat=config.remat and context.slot is None)
        for i in range(self.num_layers):
            name = f"layer_{i}"
            if context.source is None:  # The encoder's layers are BERT's.
                x = run(EncoderLayer(config, name=name), x, context.visible, None, None, train)
            else:
                x = run(BartDecoderLayer(config, name=name), x, context, train)
        return x


class Bart(Seq2Seq):
    def setup(self) -> None:
        config = self.config
        self.words = Embed(config.vocab_size, config.hidden_size)
        self.encoder = BartStack(config, config.num_layers)
        self.decoder = BartStack(config, config.num_decoder_layers)

    def logits(self, states: Float[Array, "*b d"]) -> Float[Array, "*b vocabulary"]:
        return product(states, self.words.embedding, self.config.dtype, transposed=True)


class BartClassifier(nn.Module):
    """Called like `Classifier`. Both stacks read the text, and the head reads its last token."""

    config: Seq2SeqConfig
    labels: tuple[str, ...]
    head_dropout: float = 0.0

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
        del token_type_ids  # BART has none.
        mask = token_mask(input_ids, inputs_embeds, attention_mask)
        states = Bart(self.config, name="backbone").teacher_forced(
            input_ids, mask, position_ids, None, None, train, inputs_embeds
        )
        pooled = states[last_tokens(mask, starts)]
        head = Head(len(self.labels), "tanh", self.head_dropout, self.head_dropout, name="head")
        return head(pooled, train)
