"""NormMark's five distributions as one linen module. `elbo.py` puts them together."""

import dataclasses
from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from deontic_jax.models.dropout import Dropout
from deontic_jax.models.layers import Params
from deontic_jax.models.normmark.decoder import Decoder
from deontic_jax.models.normmark.distributions import Gaussian


@dataclasses.dataclass(frozen=True)
class NormMarkConfig:
    """The defaults are the paper's model, where it gives a value."""

    num_labels: int
    vocab_size: int
    encoding_size: int
    latent_size: int = 32
    hidden_size: int = 128
    decoder_size: int = 128
    decoder_dropout: float = 0.6
    decoder_skip: bool = False  # Feeds z and c to every word, and not only the first.
    order: int = 1  # How many earlier turns c and z depend on.
    zero: bool = False  # Cuts those links.
    extended: bool = False  # The posteriors also read the previous turn's encoding.
    temperature: float = 1.0  # Of the Gumbel-softmax.
    exact_sum: bool = False  # Sums over c in place of the Gumbel sample.
    shared_size: int = 0  # A layer under both posteriors, through which z can teach c.
    encoding_dropout: float = 0.0
    previous_weight: float = 1.0  # Scales the previous turn's encoding, if `extended`.
    evidence: bool = False  # q(c) also has a linear classifier of the encodings.


def decoder_of(config: NormMarkConfig) -> Decoder:
    return Decoder(
        config.vocab_size, config.decoder_size, config.decoder_dropout, config.decoder_skip
    )


class Carry(NamedTuple):
    """What a turn needs from earlier ones, the latest first.

    Labels are distributions over the classes and one more state, "no turn yet".
    """

    labels: Float[Array, "order k+1"]  # c₋: gold where it is known.
    beliefs: Float[Array, "order k+1"]  # c₋ as prediction has it, without any gold label.
    latents: Float[Array, "order z"]  # z₋
    encoding: Float[Array, " d"]  # h₋, for the extended variant.


class Mlp(nn.Module):
    """Two tanh-linked layers over a turn's features and the earlier latents or labels."""

    hidden_size: int
    output_size: int

    @nn.compact
    def __call__(self, earlier: Float[Array, "*b e"], h: Float[Array, " f"] | None = None) -> Array:
        x = nn.Dense(self.hidden_size, name="earlier")(earlier)  # For labels, their embedding.
        if h is not None:  # Projected once, however many values of c₋ are tried.
            x += nn.Dense(self.hidden_size, use_bias=False, name="turn")(h)
        return nn.Dense(self.output_size, name="output")(jnp.tanh(x))


class Evidence(nn.Module):
    """A linear classifier's logits, and the weight of the chain's own beside them.

    It begins at zero and one, so it changes nothing until it is solved or trained.
    """

    num_labels: int
    encoding_size: int

    def setup(self) -> None:
        zeros = nn.initializers.zeros
        self.kernel = self.param("kernel", zeros, (2 * self.encoding_size, self.num_labels))
        self.bias = self.param("bias", zeros, (self.num_labels,))
        self.chain_weight = self.param("chain_weight", nn.initializers.ones, (1,))

    def __call__(self, encoding: Float[Array, " d"], previous: Float[Array, " d"]) -> Array:
        return jnp.dot(jnp.append(encoding, previous), self.kernel, precision="highest") + self.bias


class NormMark(nn.Module):
    """Works on one turn; callers add `vmap`. Make parameters with `model.init(key)["params"]`."""

    config: NormMarkConfig

    def setup(self) -> None:
        config = self.config
        self.first_latent = self.param("first_latent", nn.initializers.zeros, (config.latent_size,))
        self.label_prior = Mlp(config.hidden_size, config.num_labels)
        self.latent_prior = Mlp(config.hidden_size, 2 * config.latent_size)
        self.label_posterior = Mlp(config.hidden_size, config.num_labels)
        self.latent_posterior = Mlp(config.hidden_size, 2 * config.latent_size)
        self.decoder = decoder_of(config)
        self.shared = nn.Dense(config.shared_size)
        self.dropout = Dropout(config.encoding_dropout)
        self.evidence = Evidence(config.num_labels, config.encoding_size)

    def __call__(self) -> None:
        """Touches every parameter, for `init`."""
        carry = self.start({"first_latent": self.first_latent})
        h = self.features(carry.encoding, carry.encoding, train=False)
        self.log_p_c(carry.labels), self.p_z(carry.latents)
        c, z = self.log_q_c(h, carry.labels), self.q_z(h, carry.latents).mean
        self.decoder(jnp.zeros(2, int), z, c, train=False)

    @nn.nowrap
    def start(self, params: Params) -> Carry:
        """The carry before a dialogue's first turn."""
        config = self.config
        no_turn = jnp.zeros((config.order, config.num_labels + 1)).at[:, -1].set(1)
        latents = jnp.tile(params["first_latent"], (config.order, 1))
        return Carry(no_turn, no_turn, latents, jnp.zeros(config.encoding_size))

    def features(
        self, encoding: Float[Array, " d"], previous: Float[Array, " d"], train: bool
    ) -> Array:
        """What the posteriors read of the turn s, and then any evidence on its label."""
        config, weighted = self.config, self.config.previous_weight * previous
        h = jnp.concatenate([encoding, weighted]) if config.extended else encoding
        h = self.dropout(h, train)
        h = self.dropout(nn.gelu(self.shared(h)), train) if config.shared_size else h
        return jnp.append(h, self.evidence(encoding, previous)) if config.evidence else h

    def log_p_c(self, labels: Float[Array, "*b order k+1"]) -> Float[Array, "*b k"]:
        """log p(c | c₋)"""
        return nn.log_softmax(self.label_prior(_joined(labels)))

    def p_z(self, latents: Float[Array, "order z"]) -> Gaussian:
        """p(z | z₋)"""
        return Gaussian(*jnp.split(self.latent_prior(_joined(latents)), 2))

    def log_q_c(self, h: Array, labels: Float[Array, "*b order k+1"]) -> Float[Array, "*b k"]:
        """log q(c | s, c₋)"""
        h, evidence = self._parted(h)
        logits = self.label_posterior(_joined(labels), h)
        if self.config.evidence:
            logits = self.evidence.chain_weight * logits + evidence
        return nn.log_softmax(logits)

    def q_z(self, h: Array, latents: Float[Array, "order z"]) -> Gaussian:
        """q(z | s, z₋)"""
        return Gaussian(*jnp.split(self.latent_posterior(_joined(latents), self._parted(h)[0]), 2))

    def _parted(self, h: Array) -> list[Array]:
        return jnp.split(h, [len(h) - self.config.evidence * self.config.num_labels])


def _joined(history: Float[Array, "*b order n"]) -> Float[Array, "*b order*n"]:
    return history.reshape(*history.shape[:-2], -1)
