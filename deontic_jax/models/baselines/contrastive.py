"""SetFit's loss (Tunstall et al. 2022): cosines of 1 within a class, and of 0 between classes."""

import jax.numpy as jnp
import optax
from jaxtyping import Array, Float


def contrastive_loss(triples: Float[Array, "n 3 d"]) -> Float[Array, " n"]:
    """The mean squared error of two pairs: a turn with one of its class, and of another class."""
    cosines = optax.cosine_similarity(triples[:, :1], triples[:, 1:], epsilon=1e-12)
    return jnp.mean((cosines - jnp.array([1.0, 0.0])) ** 2, axis=-1)
