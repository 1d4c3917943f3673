"""The parts that every transformer here shares."""

import functools
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

Params = dict[str, Any]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5)),
    "gelu_new": functools.partial(jax.nn.gelu, approximate=True),
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
}

INITIALIZER = nn.initializers.normal(0.02)


def parameter_shapes(model: nn.Module) -> Params:
    """The model's parameter tree as shapes; nothing is allocated."""
    return jax.eval_shape(model.init, jax.random.key(0), np.zeros((1, 2), np.int32))["params"]


def _as_input(*arrays: Any, dtype: Any = None, inexact: bool = True) -> list[Any]:
    x, *params = arrays
    return [x, *(None if param is None else param.astype(x.dtype) for param in params)]


def _as_one_matrix(x: Array, kernel: Array, *_: Any, precision: Any = None) -> Array:
    """x @ kernel. With the batch axes merged, the kernel's gradient needs no transposed copy."""
    product = jnp.dot(x.reshape(-1, x.shape[-1]), kernel, precision=precision)
    return product.reshape(*x.shape[:-1], kernel.shape[-1])


# Layers answer in their input's type, so one cast at the bottom sets that of a whole stack.
Dense = functools.partial(
    nn.Dense, kernel_init=INITIALIZER, promote_dtype=_as_input, dot_general=_as_one_matrix
)
Embed = functools.partial(nn.Embed, embedding_init=INITIALIZER)


class LayerNorm(nn.LayerNorm):
    # Flax's one-pass variance loses digits on the outlier features of pretrained models.
    use_fast_variance: bool = False

    def __call__(self, x: Array) -> Array:  # type: ignore[override]
        return super().__call__(x).astype(x.dtype)


class RMSNorm(nn.RMSNorm):
    def __call__(self, x: Array) -> Array:  # type: ignore[override]
        return super().__call__(x).astype(x.dtype)


def run_layer(layer: nn.Module, x: Array, *args: Any, remat: bool) -> Array:
    """With `remat`, only x is kept for the gradient, and the rest is computed again."""

    def call(layer: nn.Module, x: Array) -> Array:
        return layer(x, *args)

    return nn.remat(call)(layer, x) if remat and not layer.is_initializing() else call(layer, x)


def split_heads(x: Float[Array, "*b t d"], num_heads: int) -> Float[Array, "*b h t k"]:
    return x.reshape(*x.shape[:-1], num_heads, -1).swapaxes(-2, -3)


def merge_heads(x: Float[Array, "*b h t k"]) -> Float[Array, "*b t d"]:
    x = x.swapaxes(-2, -3)
    return x.reshape(*x.shape[:-2], -1)


def attention_weights(
    scores: Float[Array, "*b h q t"], visible: Bool[Array, "*b q t"]
) -> Float[Array, "*b h q t"]:
    """Softmax over the visible keys, in float32 whatever the type of the scores."""
    masked = jnp.where(visible[..., None, :, :], scores.astype(jnp.float32), -1e30)
    return jax.nn.softmax(masked).astype(scores.dtype)


class FeedForward(nn.Module):
    inner_size: int
    activation: str

    @nn.compact
    def __call__(self, x: Float[Array, "*b d"]) -> Float[Array, "*b d"]:
        inner = ACTIVATIONS[self.activation](Dense(self.inner_size, name="up")(x))
        return Dense(x.shape[-1], name="down")(inner)
