"""p(s | z, c): an LSTM whose first two inputs are z and c."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from deontic_jax.models.dropout import Dropout
from deontic_jax.models.lstm import State, run_lstm
from deontic_jax.models.normmark.distributions import one_hot_or_nan
from deontic_jax.models.packed import Packed
from deontic_jax.models.products import product

PADDING, END, UNKNOWN = 0, 1, 2
NUM_RESERVED = 3


class Decoder(nn.Module):
    vocab_size: int
    size: int
    input_dropout: float
    skip: bool  # z and c also reach every word's softmax directly.

    def setup(self) -> None:
        self.from_latent = nn.Dense(self.size)
        self.from_label = nn.Dense(self.size, use_bias=False, kernel_init=nn.initializers.normal(1))
        self.words = nn.Embed(self.vocab_size, self.size, embedding_init=nn.initializers.normal(1))
        self.dropout = Dropout(self.input_dropout)
        self.input_gates = nn.Dense(4 * self.size)
        self.recurrent = self.param(
            "recurrent", nn.initializers.lecun_normal(), (self.size, 4 * self.size)
        )
        self.output = nn.Dense(self.vocab_size)
        self.shortcut = nn.Dense(self.size, use_bias=False)

    def __call__(
        self, tokens: Int[Array, " l"], z: Float[Array, " z"], c: Float[Array, " k"], train: bool
    ) -> Float[Array, ""]:
        """The log-probability of the tokens that are not `PADDING`."""
        words = self.dropout(self.words(tokens[:-1]), train)
        _, outputs = self._read(self._blank(), jnp.concatenate([self._prompt(z, c), words]))
        logits = self._logits(outputs[1:], z, c)  # The output at c predicts the first word.
        return _log_probability(logits, tokens).sum()

    def packed(
        self,
        words: Packed,
        z: Float[Array, "n z"],
        c: Float[Array, "n k"],
        train: bool,
        dtype: str | None = None,
    ) -> Float[Array, " n"]:
        """The same for n packed sentences, each after one `PADDING` that stands for z's step.

        `dtype` rounds the operands of the two large products.
        """
        tokens, owner, position = (
            words.input_ids.T,
            words.attention_mask.T - 1,
            words.position_ids.T,
        )
        inputs = self.dropout(self.words(jnp.roll(tokens, 1, axis=0)), train)
        prompts = self._prompt(z, c)[jnp.minimum(position, 1), owner]
        inputs = jnp.where(position[..., None] < 2, prompts, inputs)
        gates, is_first = _rounded(self.input_gates, inputs, dtype), position[..., None] == 0
        _, outputs = run_lstm(self.recurrent, self._blank(tokens.shape[1]), gates, is_first)
        owner = owner.ravel()
        logits = self._logits(outputs.reshape(-1, self.size), z[owner], c[owner], dtype)
        return jax.ops.segment_sum(_log_probability(logits, tokens.ravel()), owner, len(z))

    def sample(
        self,
        key: jax.Array,
        z: Float[Array, " z"],
        c: Float[Array, " k"],
        length: int,
        temperature: float,
    ) -> Int[Array, " l"]:
        """Known words up to and including `END`, then `PADDING`."""
        hidden = jnp.zeros(self.vocab_size).at[jnp.array([PADDING, UNKNOWN])].set(-jnp.inf)

        def next_word(decoder: Decoder, carry: tuple, key: jax.Array) -> tuple[tuple, Array]:
            state, has_ended = carry
            word = jax.random.categorical(
                key, decoder._logits(state[1], z, c) / temperature + hidden
            )
            state, _ = decoder._read(state, decoder.words(word[None]))
            return (state, has_ended | (word == END)), jnp.where(has_ended, PADDING, word)

        state, _ = self._read(self._blank(), self._prompt(z, c))
        scan = nn.scan(next_word, variable_broadcast="params")
        return scan(self, (state, jnp.array(False)), jax.random.split(key, length))[1]

    def _logits(
        self, outputs: Float[Array, "*l d"], z: Array, c: Array, dtype: str | None = None
    ) -> Float[Array, "*l v"]:
        if self.skip:
            outputs += self.shortcut(jnp.concatenate([z, c], axis=-1))
        return _rounded(self.output, outputs, dtype)

    def _prompt(self, z: Float[Array, "*n z"], c: Float[Array, "*n k"]) -> Float[Array, "2 *n d"]:
        return jnp.stack([self.from_latent(z), self.from_label(c)])

    def _blank(self, *rows: int) -> State:
        return jnp.zeros((*rows, self.size)), jnp.zeros((*rows, self.size))

    def _read(
        self, state: State, inputs: Float[Array, "l *b d"]
    ) -> tuple[State, Float[Array, "l *b d"]]:
        return run_lstm(self.recurrent, state, self.input_gates(inputs))


def _rounded(layer: nn.Dense, x: Array, dtype: str | None) -> Array:
    if not dtype:
        return layer(x)
    params = layer.variables["params"]
    return product(x, params["kernel"], dtype) + params["bias"]


def _log_probability(logits: Float[Array, "*b v"], tokens: Int[Array, "*b"]) -> Float[Array, "*b"]:
    """Zero for `PADDING`."""
    chosen = jnp.sum(logits * one_hot_or_nan(tokens, logits.shape[-1]), axis=-1)
    return (chosen - jax.nn.logsumexp(logits, axis=-1)) * (tokens != PADDING)
