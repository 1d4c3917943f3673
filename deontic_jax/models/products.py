"""Matrix products whose operands are rounded to a narrow type, and whose sums are float32."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


def product(
    x: Float[Array, "*b d"], kernel: Float[Array, "d n"], dtype: str | None
) -> Float[Array, "*b n"]:
    """x @ kernel. With the batch axes merged, the kernel's gradient is one product too."""
    rows = x.reshape(-1, x.shape[-1])
    y = _rounded_product(rows, kernel, dtype) if dtype else rows @ kernel
    return y.reshape(*x.shape[:-1], kernel.shape[-1])


def _dot(a: Array, b: Array) -> Array:
    """Asked for a bfloat16 result, XLA's CPU kernels would run at the speed of float32."""
    return jnp.dot(a, b, preferred_element_type=jnp.float32)


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def _rounded_product(x: Array, kernel: Array, dtype: str) -> Array:
    return _dot(x.astype(dtype), kernel.astype(dtype))


def _forward(x: Array, kernel: Array, dtype: str) -> tuple[Array, Any]:
    return _rounded_product(x, kernel, dtype), (x.astype(dtype), kernel)


def _backward(dtype: str, saved: Any, dy: Array) -> tuple[Array, Array]:
    """JAX's own rule would leave `dy` in float32, and widen the other operands to match."""
    (x, kernel), dy = saved, dy.astype(dtype)
    # The fast CPU kernels take no transposed left operand, so it must be a copy.
    transposed = jax.lax.optimization_barrier(x.T)
    return _dot(dy, kernel.astype(dtype).T), _dot(transposed, dy).astype(kernel.dtype)


_rounded_product.defvjp(_forward, _backward)
