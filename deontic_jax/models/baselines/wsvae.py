"""WS-VAE (Chen and Yang 2021): NormMark's VAE for each turn alone, and a predictor for windows.

unlabelled:  E[log p(s | z, c)] − KL[q(z | s, c) ‖ N(0, I)] − KL[q(c | s) ‖ uniform]
labelled:    E[log p(s | z, c)] − KL[q(z | s, c) ‖ N(0, I)] + log uniform(c)
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from deontic_jax.models.dropout import Dropout
from deontic_jax.models.layers import Params
from deontic_jax.models.lstm import Lstm
from deontic_jax.models.normmark.distributions import (
    Gaussian,
    categorical_kl,
    gaussian_kl,
    gumbel_softmax,
    one_hot_or_nan,
)
from deontic_jax.models.normmark.elbo import Terms, Turns
from deontic_jax.models.normmark.network import Mlp, NormMarkConfig, decoder_of
from deontic_jax.models.packed import Packed

_WINDOW_SIZE = 32


class WsVae(nn.Module):
    """Takes NormMark's sizes, and none of its links between turns."""

    config: NormMarkConfig

    def setup(self) -> None:
        config = self.config
        self.label_posterior = Mlp(config.hidden_size, config.num_labels)
        self.latent_posterior = Mlp(config.hidden_size, 2 * config.latent_size)
        self.decoder = decoder_of(config)
        self.shared = nn.Dense(config.shared_size)
        self.dropout = Dropout(config.encoding_dropout)
        self.window_reader, self.window_output = Lstm(_WINDOW_SIZE), nn.Dense(1)

    def __call__(
        self, encoding: Float[Array, "*b d"], previous: Array, train: bool = False
    ) -> Float[Array, "*b k"]:
        """log q(c | s), called as a `TurnClassifier` is."""
        del previous
        h = self.features(encoding, train)
        log_q = self.log_q_c(h)
        if self.is_initializing():
            self.decoder(jnp.zeros(2, int), self.q_z(h, log_q).mean, log_q, train)
            self.holds_norm(log_q[None, None], jnp.ones((1, 1), bool))
        return log_q

    def features(self, encoding: Float[Array, "*b d"], train: bool) -> Array:
        h = self.dropout(encoding, train)
        return self.dropout(nn.gelu(self.shared(h)), train) if self.config.shared_size else h

    def log_q_c(self, h: Array) -> Float[Array, "*b k"]:
        """log q(c | s)"""
        return nn.log_softmax(self.label_posterior(h))

    def q_z(self, h: Array, c: Float[Array, "*b k"]) -> Gaussian:
        """q(z | s, c)"""
        return Gaussian(*jnp.split(self.latent_posterior(c, h), 2, axis=-1))

    def holds_norm(
        self, soft_labels: Float[Array, "w t k"], is_real: Bool[Array, "w t"]
    ) -> Float[Array, " w"]:
        """The logit that some turn of a window has a norm. Padding comes last."""
        states = self.window_reader(soft_labels.swapaxes(0, 1))
        last = states[jnp.maximum(is_real.sum(1) - 1, 0), jnp.arange(len(is_real))]
        return self.window_output(last)[:, 0]


def window_terms(
    model: WsVae, params: Params, turns: Turns, words: Packed, key: jax.Array, train: bool = False
) -> tuple[Terms, Float[Array, " w"]]:
    """The terms of a batch as `packed_elbo` takes it, and each window's `holds_norm`."""
    config, shape = model.config, turns.is_real.shape
    c_key, z_key, dropout_key = jax.random.split(key, 3)
    net = model.bind({"params": params}, rngs={"dropout": dropout_key})
    h = net.features(turns.encoding, train)
    log_q_c, log_uniform = net.log_q_c(h), -jnp.log(config.num_labels)

    is_labelled = turns.is_labelled[..., None]
    gold = jnp.where(is_labelled, one_hot_or_nan(turns.label, config.num_labels), 0)
    drawn = gumbel_softmax(jax.random.gumbel(c_key, log_q_c.shape), log_q_c, config.temperature)
    c = jnp.where(is_labelled, gold, drawn)
    q_z = net.q_z(h, c)
    z = q_z.sample(z_key)
    log_p_s = net.decoder.packed(
        words, z.reshape(-1, z.shape[-1]), c.reshape(-1, c.shape[-1]), train
    )

    log_q_gold = jnp.sum(log_q_c * gold, axis=-1)
    terms = Terms(
        reconstruction=log_p_s.reshape(shape),
        kl_z=gaussian_kl(q_z, Gaussian(jnp.zeros(()), jnp.zeros(()))),
        kl_c=jnp.where(turns.is_labelled, 0, categorical_kl(log_q_c, log_uniform)),
        log_p_c=turns.is_labelled * log_uniform,
        log_q_c=log_q_gold,
        log_belief=log_q_gold,
    )
    terms = jax.tree.map(lambda term: jnp.where(turns.is_real, term, 0), terms)
    return terms, net.holds_norm(jnp.exp(log_q_c), turns.is_real)
