"""Lets a model take a sharded batch on a mesh with explicit axes, as `jax.make_mesh` gives.

There each gather and loop would have to name its result's sharding. So a model runs with the
axes left to the compiler, and gives its result the sharding of the batch.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import flax.linen as nn
import jax
from jax.sharding import NamedSharding, PartitionSpec

Function = TypeVar("Function", bound=Callable[..., Any])


def on_any_mesh(function: Function) -> Function:
    """For a function of arrays, or a module's method."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        module = args[0] if args and isinstance(args[0], nn.Module) and args[0].scope else None
        batch = _sharded((args, kwargs))
        if not (sharded := batch or _sharded(module and module.variables)):
            return function(*args, **kwargs)
        layout = jax.typeof(sharded[0]).sharding
        if module is None:
            return _left_to_the_compiler(function, args, kwargs, layout, batch)
        if module.is_initializing():  # Only the shapes matter.
            whole = functools.partial(_resharded, layout.update(spec=PartitionSpec()))
            return function(*jax.tree.map(whole, args), **jax.tree.map(whole, kwargs))
        unbound, variables = module.unbind()
        apply = functools.partial(unbound.apply, method=function.__name__)
        options = kwargs | {"rngs": module.scope.rngs}  # type: ignore[union-attr]
        return _left_to_the_compiler(apply, (variables, *args[1:]), options, layout, batch)

    return cast(Function, call)


def _left_to_the_compiler(
    function: Callable[..., Any], args: tuple, kwargs: dict, layout: NamedSharding, batch: list
) -> Any:
    leaves, tree = jax.tree.flatten((args, kwargs))
    arrays = {i: leaf for i, leaf in enumerate(leaves) if isinstance(leaf, jax.Array)}

    def of_arrays(arrays: dict[int, Any]) -> Any:
        filled = [arrays.get(i, leaf) for i, leaf in enumerate(leaves)]
        args, kwargs = jax.tree.unflatten(tree, filled)
        return function(*args, **kwargs)

    def like_the_batch(y: Any) -> NamedSharding:
        rows = (jax.typeof(x).sharding.spec[0] for x in batch if x.shape[:1] == y.shape[:1] != ())
        return layout.update(spec=PartitionSpec(*filter(None, [next(filter(None, rows), None)])))

    shapes = {i: jax.ShapeDtypeStruct(x.shape, x.dtype) for i, x in arrays.items()}
    outputs = jax.tree.map(like_the_batch, jax.eval_shape(of_arrays, shapes))
    return jax.jit(jax.sharding.auto_axes(of_arrays, out_sharding=outputs))(arrays)


def _sharded(tree: Any) -> list[jax.Array]:
    """The arrays on explicit axes. Under `vmap`, their types do not show a sharded batch."""
    arrays = (leaf for leaf in jax.tree.leaves(tree) if isinstance(leaf, jax.Array))
    return [x for x in arrays if jax.typeof(x).sharding.mesh.explicit_axes]


def _resharded(layout: NamedSharding, x: Any) -> Any:
    return jax.sharding.reshard(x, layout) if isinstance(x, jax.Array) else x
