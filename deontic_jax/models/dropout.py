"""Dropout whose mask is a cheap hash of each element's index."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, UInt32


def hashed_bits(key: jax.Array, size: int) -> UInt32[Array, " size"]:
    """Two keyed multiply-and-shift rounds, which fuse into the operation that uses them.

    Drawing every element from Threefry takes over a third of a training step on a CPU.
    """
    offset, twist = jax.random.bits(key, (2,), jnp.uint32)
    x = jnp.arange(size, dtype=jnp.uint32) * jnp.uint32(0x9E3779B1) + offset
    x = (x ^ (x >> 16)) * jnp.uint32(0x85EBCA6B) ^ twist
    return (x ^ (x >> 13)) * jnp.uint32(0xC2B2AE35)


class Dropout(nn.Module):
    """Takes its key from the "dropout" stream, like `flax.linen.Dropout`."""

    rate: float

    def __call__(self, x: Array, train: bool) -> Array:
        if not train or not self.rate:
            return x
        bits = hashed_bits(self.make_rng("dropout"), x.size).reshape(x.shape)
        return jnp.where(bits >= jnp.uint32(self.rate * 2**32), x / (1 - self.rate), 0)
