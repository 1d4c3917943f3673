"""The evidence lower bound of NormMark, turn by turn (Moghimifar et al. 2023, section 3).

unlabelled:  E[log p(s | z, c)] − KL[q(z | s, z₋) ‖ p(z | z₋)] − KL[q(c | s, c₋) ‖ p(c | c₋)]
labelled:    E[log p(s | z, c)] − KL[q(z | s, z₋) ‖ p(z | z₋)] + log p(c | c₋)
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from deontic_jax.models.layers import Params
from deontic_jax.models.meshes import on_any_mesh
from deontic_jax.models.normmark import chain
from deontic_jax.models.normmark.distributions import (
    categorical_kl,
    gaussian_kl,
    gumbel_softmax,
    one_hot_or_nan,
)
from deontic_jax.models.normmark.network import Carry, NormMark
from deontic_jax.models.packed import Packed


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


@dataclasses.dataclass(frozen=True)
class Objective:
    """What training maximizes: L = L_U + λ·L_L and the remedies. The defaults are the paper's."""

    labelled_weight: float = 1.0  # λ
    alpha: float = 1.0  # α, on log q(c | s, c₋).
    reconstruction_weight: float = 1.0  # Below 1, reconstruction drowns the label term less.
    kl_warmup: float = 0.0  # The share of training over which the KL terms rise from nothing.
    free_nats: float = 0.0  # KL(z) costs nothing up to this, so that it does not collapse.
    kl_c_weight: float = 1.0  # KL(c) pulls q(c) to the prior, and so to the commonest class.
    own_feedback: float = 0.0  # How far the label term sees predicted c₋ instead of gold.

    def __call__(
        self, terms: Terms, turns: Turns, class_weights: Float[Array, " k"], progress: Array
    ) -> Float[Array, "*t"]:
        """The value of each turn. `progress` runs from 0 to 1 over training."""
        beta = jnp.minimum(progress / self.kl_warmup, 1) if self.kl_warmup else 1
        kl = jnp.maximum(terms.kl_z, self.free_nats) + self.kl_c_weight * terms.kl_c
        bound = self.reconstruction_weight * terms.reconstruction - beta * kl + terms.log_p_c

        log_q = (1 - self.own_feedback) * terms.log_q_c + self.own_feedback * terms.log_belief
        labelled = self.labelled_weight * (bound + self.alpha * class_weights[turns.label] * log_q)
        return jnp.where(turns.is_labelled, labelled, bound) * turns.is_real


def turn_elbo(
    model: NormMark, params: Params, carry: Carry, turn: Turns, key: jax.Array, train: bool = False
) -> tuple[Carry, Terms]:
    """One turn's terms, and the carry for the next. `train` turns dropout on."""
    net, turn = _bound(model, params, key), _blank_if_padding(turn)
    h = net.features(turn.encoding, carry.encoding, train)
    carry, (terms, z, c) = _chain_terms(net, carry, turn, h, _noise(model, key))
    return carry, terms._replace(reconstruction=_reconstruction(net, turn, z, c, train))


@functools.partial(jax.jit, static_argnames=("model", "train"))
@on_any_mesh
def dialogue_elbo(
    model: NormMark, params: Params, turns: Turns, key: jax.Array, train: bool = False
) -> Terms:
    """The terms of each turn of one dialogue, as a scan of `turn_elbo` gives them.

    Add `vmap` for a batch. The n-th real turn draws from `fold_in(key, n)`, so padding anywhere
    changes nothing.
    """

    @jax.vmap
    def of_turn(turn: Turns, z: Array, c: Array, key: jax.Array) -> Array:
        return _reconstruction(_bound(model, params, key), _blank_if_padding(turn), z, c, train)

    terms, z, c = _scan_chain(model, params, turns, key, train)
    return terms._replace(reconstruction=of_turn(turns, z, c, _keys(key, turns)))


def packed_elbo(
    model: NormMark,
    params: Params,
    turns: Turns,
    words: Packed,
    key: jax.Array,
    train: bool = False,
    dtype: str | None = None,
) -> Terms:
    """`dialogue_elbo` for a batch [dialogue, turn], with no work spent on padding between words.

    `words` takes the place of `turns.tokens`. Its sequence n is `PADDING`, then the tokens of the
    batch's n-th turn, counted row by row. A turn with no sequence has a reconstruction of zero.
    """
    key, chain_key = jax.random.split(key)
    scan = functools.partial(_scan_chain, model, params, train=train)
    terms, z, c = jax.vmap(scan)(turns, jax.random.split(chain_key, len(turns.is_real)))
    z, c = z.reshape(-1, z.shape[-1]), c.reshape(-1, c.shape[-1])
    net = _bound(model, params, key)
    log_p_s = _over_c(model, lambda c: net.decoder.packed(words, z, c, train, dtype), c)
    return terms._replace(reconstruction=log_p_s.reshape(turns.is_real.shape))


def _scan_chain(
    model: NormMark, params: Params, turns: Turns, key: jax.Array, train: bool
) -> tuple[Terms, Array, Array]:
    """`_chain_terms` along a dialogue. What needs no carry comes first, batched."""
    turns, keys = jax.vmap(_blank_if_padding)(turns), _keys(key, turns)

    @jax.vmap
    def features(encoding: Array, previous: Array, key: jax.Array) -> Array:
        return _bound(model, params, key).features(encoding, previous, train)

    def step(carry: Carry, inputs: tuple[Turns, Array, tuple]) -> tuple[Carry, tuple]:
        return _chain_terms(model.bind({"params": params}), carry, *inputs)

    h = features(turns.encoding, _previous(turns), keys)
    turns = turns._replace(encoding=turns.encoding[:, :0])  # Read by now, and costly to carry.
    start = model.start(params)._replace(encoding=turns.encoding[0])
    noise = jax.vmap(functools.partial(_noise, model))(keys)
    return jax.lax.scan(step, start, (turns, h, noise))[1]


def _noise(model: NormMark, key: jax.Array) -> tuple[Float[Array, " z"], Float[Array, " k"]]:
    """Normal for z, and Gumbel for c."""
    z_key, c_key, _ = jax.random.split(key, 3)
    normal = jax.random.normal(z_key, (model.config.latent_size,))
    return normal, jax.random.gumbel(c_key, (model.config.num_labels,))


def _chain_terms(
    net: NormMark, carry: Carry, turn: Turns, h: Array, noise: tuple[Array, Array]
) -> tuple[Carry, tuple[Terms, Array, Array]]:
    """Every term but reconstruction, and the z and c that it is to be given."""
    config, (normal, gumbel) = net.config, noise
    q_z = net.q_z(h, carry.latents)
    z = q_z.at(normal)

    weights, earlier = chain.values_of(carry.labels, config.exact_sum)  # For E over c₋.
    log_p_c, log_q_c = net.log_p_c(earlier), net.log_q_c(h, earlier)
    log_marginal = chain.mixture(weights, log_q_c)
    gold = jnp.where(turn.is_labelled, one_hot_or_nan(turn.label, config.num_labels), 0)
    drawn = jnp.where(
        turn.is_labelled, gold, gumbel_softmax(gumbel, log_marginal, config.temperature)
    )
    c = jnp.where(turn.is_labelled, gold, jnp.exp(log_marginal)) if config.exact_sum else drawn

    log_belief = chain.log_belief(net, h, carry)
    terms = Terms(
        reconstruction=jnp.zeros(()),
        kl_z=gaussian_kl(q_z, net.p_z(carry.latents)),
        kl_c=jnp.where(turn.is_labelled, 0, _dot(weights, categorical_kl(log_q_c, log_p_c))),
        log_p_c=_dot(weights, _dot(log_p_c, gold)),
        log_q_c=_dot(weights, _dot(log_q_c, gold)),
        log_belief=_dot(log_belief, gold),
    )
    passed_on = c if config.order == 1 else drawn  # Only a first-order chain can be summed out.
    after = chain.advance(
        config, carry, turn.encoding, c=passed_on, belief=jnp.exp(log_belief), z=z
    )
    skipped = carry, jax.tree.map(jnp.zeros_like, terms)
    after, terms = jax.tree.map(functools.partial(jnp.where, turn.is_real), (after, terms), skipped)
    return after, (terms, z, c)


def _reconstruction(net: NormMark, turn: Turns, z: Array, c: Array, train: bool) -> Array:
    """E[log p(s | z, c)]"""
    return _over_c(net, lambda c: net.decoder(turn.tokens, z, c, train), c)


def _over_c(
    model: NormMark, log_p_s: Callable[[Array], Array], c: Float[Array, "*n k"]
) -> Float[Array, "*n"]:
    """c is a sample or, under `exact_sum`, a distribution to sum over."""
    if not model.config.exact_sum:
        return log_p_s(c)
    for_each = jax.vmap(lambda label: log_p_s(jnp.broadcast_to(label, c.shape)), out_axes=-1)
    return jnp.sum(c * for_each(jnp.eye(c.shape[-1])), axis=-1)


def _keys(key: jax.Array, turns: Turns) -> jax.Array:
    return jax.vmap(jax.random.fold_in, (None, 0))(key, jnp.cumsum(turns.is_real) - turns.is_real)


def _bound(model: NormMark, params: Params, key: jax.Array) -> NormMark:
    return model.bind({"params": params}, rngs={"dropout": jax.random.split(key, 3)[2]})


def _blank_if_padding(turn: Turns) -> Turns:
    return jax.tree.map(lambda field: jnp.where(turn.is_real, field, jnp.zeros_like(field)), turn)


def _previous(turns: Turns) -> Float[Array, "t d"]:
    """For each turn, the encoding of the last real one before it; zeros for the first."""
    latest = jax.lax.cummax(jnp.where(turns.is_real, jnp.arange(len(turns.is_real)), -1))
    before = jnp.append(-1, latest[:-1])
    return jnp.where(before[:, None] >= 0, turns.encoding[before], 0)


def _dot(a: Array, b: Array) -> Array:
    """Over the last axis. A TPU would round the operands of `@` to bfloat16."""
    return (a * b).sum(-1)
