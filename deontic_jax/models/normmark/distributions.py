"""The two kinds of distribution in NormMark: diagonal Gaussian for z, categorical for c."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int


class Gaussian(NamedTuple):
    mean: Float[Array, "*b z"]
    log_variance: Float[Array, "*b z"]

    def sample(self, key: jax.Array) -> Float[Array, "*b z"]:
        return self.at(jax.random.normal(key, self.mean.shape))

    def at(self, noise: Float[Array, "*b z"]) -> Float[Array, "*b z"]:
        """The sample for standard normal noise, so that gradients reach the mean and variance."""
        return self.mean + jnp.exp(self.log_variance / 2) * noise


def gaussian_kl(q: Gaussian, p: Gaussian) -> Float[Array, "*b"]:
    log_ratio = q.log_variance - p.log_variance
    distance = (q.mean - p.mean) ** 2 * jnp.exp(-p.log_variance)
    return jnp.sum(jnp.exp(log_ratio) - log_ratio + distance - 1, axis=-1) / 2


def categorical_kl(log_q: Float[Array, "*b k"], log_p: Float[Array, "*b k"]) -> Float[Array, "*b"]:
    return jnp.sum(jnp.exp(log_q) * (log_q - log_p), axis=-1)


def gumbel_softmax(
    noise: Float[Array, "*b k"], log_probs: Float[Array, "*b k"], temperature: float
) -> Float[Array, "*b k"]:
    """A differentiable stand-in for a one-hot sample, which it approaches as it cools."""
    return jax.nn.softmax((log_probs + noise) / temperature)


def one_hot_or_nan(index: Int[Array, "*b"], size: int) -> Float[Array, "*b size"]:
    """An index out of range gives NaN, where zeros would pass for a log-probability of 0."""
    is_valid = (index >= 0) & (index < size)
    return jnp.where(is_valid[..., None], jax.nn.one_hot(index, size), jnp.nan)
