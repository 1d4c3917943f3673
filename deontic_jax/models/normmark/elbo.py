"""The evidence lower bound of NormMark, turn by turn (Moghimifar et al. 2023, section 3).

unlabelled:  E[log p(s | z, c)] − KL[q(z | s, z₋) ‖ p(z | z₋)] − KL[q(c | s, c₋) ‖ p(c | c₋)]
labelled:    E[log p(s | z, c)] − KL[q(z | s, z₋) ‖ p(z | z₋)] + log p(c | c₋)
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from deontic_jax.models.layers import Params
from deontic_jax.models.normmark import chain
from deontic_jax.models.normmark.distributions import (
    categorical_kl,
    gaussian_kl,
    gumbel_softmax,
    one_hot_or_nan,
)
from deontic_jax.models.normmark.network import Carry, NormMark


class Turns(NamedTuple):
    """One turn or, with a leading axis on every field, a dialogue."""

    encoding: Float[Array, "*t d"]  # h, from any encoder.
    tokens: Int[Array, "*t l"]  # s in the decoder's vocabulary, padded with 0.
    label: Int[Array, "*t"]  # c; ignored unless `is_labelled`.
    is_labelled: Bool[Array, "*t"]
    is_real: Bool[Array, "*t"]  # False on padding.


class Terms(NamedTuple):
    """A turn's terms in nats. One that does not apply to the turn is zero."""

    reconstruction: Float[Array, "*t"]  # E[log p(s | z, c)]
    kl_z: Float[Array, "*t"]
    kl_c: Float[Array, "*t"]  # Unlabelled turns.
    log_p_c: Float[Array, "*t"]  # Labelled turns: log p(c | c₋).
    log_q_c: Float[Array, "*t"]  # Labelled turns: log q(c | s, c₋); not part of the bound.
    log_belief: Float[Array, "*t"]  # The same, with c₋ predicted instead of given.

    @property
    def elbo(self) -> Float[Array, "*t"]:
        return self.reconstruction - self.kl_z - self.kl_c + self.log_p_c


def turn_elbo(
    model: NormMark, params: Params, carry: Carry, turn: Turns, key: jax.Array, train: bool = False
) -> tuple[Carry, Terms]:
    """One turn's terms, and the carry for the next. `train` turns dropout on."""
    config = model.config
    z_key, c_key, dropout_key = jax.random.split(key, 3)
    net = model.bind({"params": params}, rngs={"dropout": dropout_key})
    turn = jax.tree.map(lambda field: jnp.where(turn.is_real, field, jnp.zeros_like(field)), turn)
    h = net.features(turn.encoding, carry, train)

    q_z = net.q_z(h, carry.latents)
    z = q_z.sample(z_key)

    weights, earlier = chain.values_of(carry.labels, config.exact_sum)  # `weights @` is E over c₋.
    log_p_c, log_q_c = net.log_p_c(earlier), net.log_q_c(h, earlier)
    log_marginal = chain.mixture(weights, log_q_c)
    gold = jnp.where(turn.is_labelled, one_hot_or_nan(turn.label, config.num_labels), 0)
    c = jnp.where(turn.is_labelled, gold, gumbel_softmax(c_key, log_marginal, config.temperature))

    def log_p_s(c: Array) -> Array:
        return net.decoder(turn.tokens, z, c, train)

    if config.exact_sum:
        q_c = jnp.where(turn.is_labelled, gold, jnp.exp(log_marginal))
        reconstruction = q_c @ jax.vmap(log_p_s)(jnp.eye(config.num_labels))
        c = q_c if config.order == 1 else c  # Only a first-order chain can be summed out.
    else:
        reconstruction = log_p_s(c)

    log_belief = chain.log_belief(net, h, carry)
    terms = Terms(
        reconstruction=reconstruction,
        kl_z=gaussian_kl(q_z, net.p_z(carry.latents)),
        kl_c=jnp.where(turn.is_labelled, 0, weights @ categorical_kl(log_q_c, log_p_c)),
        log_p_c=weights @ log_p_c @ gold,
        log_q_c=weights @ log_q_c @ gold,
        log_belief=log_belief @ gold,
    )
    after = chain.advance(config, carry, turn.encoding, c=c, belief=jnp.exp(log_belief), z=z)
    skipped = carry, jax.tree.map(jnp.zeros_like, terms)
    return jax.tree.map(functools.partial(jnp.where, turn.is_real), (after, terms), skipped)


@functools.partial(jax.jit, static_argnames=("model", "train"))
def dialogue_elbo(
    model: NormMark, params: Params, turns: Turns, key: jax.Array, train: bool = False
) -> Terms:
    """The terms of each turn of one dialogue. Add `vmap` for a batch.

    The n-th real turn draws from `fold_in(key, n)`, so padding anywhere changes nothing.
    """

    def step(carry: Carry, inputs: tuple[Turns, Array]) -> tuple[Carry, Terms]:
        turn, n = inputs
        return turn_elbo(model, params, carry, turn, jax.random.fold_in(key, n), train)

    numbers = jnp.cumsum(turns.is_real) - turns.is_real
    return jax.lax.scan(step, model.start(params), (turns, numbers))[1]
