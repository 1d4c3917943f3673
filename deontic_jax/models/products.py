"""Matrix products whose operands are rounded to a narrow type, and whose sums are float32.

XLA's fast CPU kernels serve only products with a float32 result, whose left operand is not
transposed. So the gradient's products are written out here too.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

_FEW_ROWS = 128


def product(
    a: Float[Array, "... k"],
    b: Float[Array, "*batch k n"],
    dtype: str | None,
    transposed: bool = False,
) -> Float[Array, "... n"]:
    """a @ b, or a @ bᵀ if `transposed`. The axes that only `a` has are merged for the product."""
    rows = a.reshape(*b.shape[:-2], -1, a.shape[-1])
    if transposed and b.ndim == 2 and len(rows) <= _FEW_ROWS < len(b):
        # A CPU lays out the right operand anew for each product, so that should be the small one.
        y = _copy(_copy(product(b, rows, dtype, transposed=True)).T)
    elif dtype:
        y = _rounded(*_alike(rows, b), dtype, transposed)
    else:
        y = _dot(rows, b, transposed)
    return y.reshape(*a.shape[:-1], y.shape[-1])


def _alike(*operands: Array) -> list[Array]:
    """Under `shard_map`, JAX then sums a shared operand's gradient, as for its own products."""
    varying = [jax.typeof(x).manual_axis_type.varying for x in operands]
    lacking = (tuple(frozenset().union(*varying) - own) for own in varying)
    return [jax.lax.pcast(x, axes, to="varying") for x, axes in zip(operands, lacking, strict=True)]


@functools.partial(jax.jit, static_argnums=2)  # So that it is traced once for each shape.
def _dot(a: Array, b: Array, transposed: bool) -> Array:
    wide = jnp.promote_types(a.dtype, jnp.float32)
    axes = "...mk,...nk->...mn" if transposed else "...mk,...kn->...mn"
    return jnp.einsum(axes, a, b, preferred_element_type=wide)


def _operand(x: Array, dtype: str) -> Array:
    """XLA would widen it again if it had just been transposed, but not after a reshape."""
    return x.reshape(1, *x.shape).astype(dtype).reshape(x.shape)


def _copy(x: Array) -> Array:
    """On a CPU, computed once and laid out as it stands. An accelerator does better unaided."""

    def fixed(x: Array) -> Array:
        return jax.lax.optimization_barrier(x.reshape(1, *x.shape)).reshape(x.shape)

    return jax.lax.platform_dependent(x, cpu=fixed, default=lambda x: x)


@functools.partial(jax.custom_vjp, nondiff_argnums=(2, 3))
def _rounded(a: Array, b: Array, dtype: str, transposed: bool) -> Array:
    return _dot(_operand(a, dtype), _operand(b, dtype), transposed)


def _forward(a: Array, b: Array, dtype: str, transposed: bool) -> tuple[Array, Any]:
    narrow = _copy(a.astype(dtype))
    return _dot(narrow, _operand(b, dtype), transposed), (narrow, b, jnp.zeros(0, a.dtype))


def _backward(dtype: str, transposed: bool, saved: Any, dy: Array) -> tuple[Array, Array]:
    (a, b, like_a), dy = saved, _copy(dy.astype(dtype))
    left, right = (dy, a) if transposed else (a, dy)
    db = _dot(_copy(left.swapaxes(-1, -2)), right, False)
    return _dot(dy, _operand(b, dtype), not transposed).astype(like_a.dtype), db.astype(b.dtype)


_rounded.defvjp(_forward, _backward)
