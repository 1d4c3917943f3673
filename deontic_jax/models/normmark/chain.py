"""Moving along the chain: summing over c₋, passing the carry on, tagging, and drawing turns."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from deontic_jax.models.layers import Params
from deontic_jax.models.normmark.network import Carry, NormMark, NormMarkConfig


def values_of(
    earlier: Float[Array, "order k+1"], exact: bool
) -> tuple[Float[Array, " n"], Float[Array, "n order k+1"]]:
    """Weights and values of c₋ over which to take an expectation.

    At order 1 the labels are a Markov chain, so each value can be tried and the sum is exact.
    Otherwise the distributions themselves are fed in, as a single value.
    """
    order, num_states = earlier.shape
    if exact and order == 1:
        return earlier[0], jnp.eye(num_states)[:, None]
    return jnp.ones(1), earlier[None]


def mixture(weights: Float[Array, " n"], log_probs: Float[Array, "n k"]) -> Float[Array, " k"]:
    """log Σ weight · probability. The floor keeps the gradient finite at a weight of zero."""
    return jax.nn.logsumexp(jnp.log(jnp.maximum(weights, 1e-30))[:, None] + log_probs, axis=0)


def log_belief(net: NormMark, h: Array, carry: Carry) -> Float[Array, " k"]:
    """log q(c | s and all earlier turns), which no gold label enters."""
    weights, earlier = values_of(carry.beliefs, exact=True)
    return mixture(weights, net.log_q_c(h, earlier))


def advance(
    config: NormMarkConfig, carry: Carry, encoding: Array, *, c: Array, belief: Array, z: Array
) -> Carry:
    """The carry after a turn."""
    if config.zero:
        return carry._replace(encoding=encoding)

    def push(history: Array, latest: Array) -> Array:
        return jnp.concatenate([latest[None], history[:-1]])

    return Carry(
        labels=push(carry.labels, jnp.append(c, 0)),
        beliefs=push(carry.beliefs, jnp.append(belief, 0)),
        latents=push(carry.latents, z),
        encoding=encoding,
    )


def tag_turn(
    model: NormMark, params: Params, carry: Carry, encoding: Float[Array, " d"]
) -> tuple[Carry, Float[Array, " k"]]:
    """The probability of each label for the next turn of a dialogue."""
    net = model.bind({"params": params})
    belief = jnp.exp(log_belief(net, net.features(encoding, carry.encoding, train=False), carry))
    unused = carry.latents[0]  # q(c) does not depend on z.
    return advance(model.config, carry, encoding, c=belief, belief=belief, z=unused), belief


def transition_matrix(model: NormMark, params: Params) -> Float[Array, "k+1 k"]:
    """p(c | c₋) with a row for each c₋, and a last row for a dialogue's first turn.

    At higher orders, a row is for a history in which every earlier turn has that label.
    """
    config = model.config
    states = jnp.eye(config.num_labels + 1)
    if config.zero:
        states = jnp.broadcast_to(states[-1], states.shape)
    histories = jnp.repeat(states[:, None], config.order, axis=1)
    return jnp.exp(model.bind({"params": params}).log_p_c(histories))


def sample_turn(
    model: NormMark, params: Params, label: Array, key: jax.Array, length: int, temperature: float
) -> Int[Array, " l"]:
    """Tokens from p(s | z, c), with z from the prior."""

    def sample(net: NormMark) -> Array:
        z_key, next_key, words_key = jax.random.split(key, 3)
        latents = model.start(params).latents
        if not model.config.zero:  # One step in, since first turns are mostly greetings.
            latents = latents.at[0].set(net.p_z(latents).sample(z_key))
        z = net.p_z(latents).sample(next_key)
        c = jax.nn.one_hot(label, model.config.num_labels)
        return net.decoder.sample(words_key, z, c, length, temperature)

    return model.apply({"params": params}, method=sample)  # type: ignore[return-value]
