"""The parts that every transformer here shares."""

import functools
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from deontic_jax.models.products import product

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


class Dense(nn.Module):
    """With a `dtype`, the product's operands are rounded to it. The result is never rounded."""

    features: int
    dtype: str | None = None
    use_bias: bool = True

    @nn.compact
    def __call__(self, x: Float[Array, "*b d"]) -> Float[Array, "*b features"]:
        if self.has_variable("params", "transposed"):  # See inference.py.
            y = product(x, self.get_variable("params", "transposed"), self.dtype, transposed=True)
        else:
            kernel = self.param("kernel", INITIALIZER, (x.shape[-1], self.features), jnp.float32)
            y = product(x, kernel, self.dtype)
        if not self.use_bias:
            return y
        return y + self.param("bias", nn.initializers.zeros, (self.features,), jnp.float32)


Embed = functools.partial(nn.Embed, embedding_init=INITIALIZER)
# Flax's one-pass variance loses digits on the outlier features of pretrained models.
LayerNorm = functools.partial(nn.LayerNorm, use_fast_variance=False)


def token_mask(
    input_ids: Int[Array, "*b t"] | None,
    inputs_embeds: Float[Array, "*b t e"] | None,
    attention_mask: Int[Array, "*b t"] | None,
) -> Int[Array, "*b t"]:
    """The given mask, or one for rows without padding."""
    if input_ids is not None and inputs_embeds is None:
        shape = jnp.shape(input_ids)
    elif input_ids is None and inputs_embeds is not None:
        shape = inputs_embeds.shape[:-1]
    else:
        raise ValueError("Give either input_ids or inputs_embeds.")
    return jnp.ones(shape, int) if attention_mask is None else jnp.asarray(attention_mask)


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


def attention_weights(scores: Float[Array, "*b t"], visible: Bool[Array, "*#b t"]) -> Array:
    """Softmax over the visible keys."""
    return jax.nn.softmax(jnp.where(visible, scores, -1e30))


class FeedForward(nn.Module):
    inner_size: int
    activation: str
    dtype: str | None = None

    @nn.compact
    def __call__(self, x: Float[Array, "*b d"]) -> Float[Array, "*b d"]:
        inner = ACTIVATIONS[self.activation](Dense(self.inner_size, self.dtype, name="up")(x))
        return Dense(x.shape[-1], self.dtype, name="down")(inner)
