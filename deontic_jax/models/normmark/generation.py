"""The generative half of NormMark: the prior over labels, and turns drawn for a label."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from deontic_jax.models.layers import Params
from deontic_jax.models.normmark.network import NormMark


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
