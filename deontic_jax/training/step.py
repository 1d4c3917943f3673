"""One update, as a pure function to be wrapped in pmap."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax.traverse_util import unflatten_dict

from deontic_jax.models.layers import Params
from deontic_jax.training import sharding
from deontic_jax.training.devices import AXIS
from deontic_jax.training.task import Average, Batch

FlatParams = dict[str, Any]  # Keyed by paths such as "head/output/bias".
Terms = dict[str, Average]
Loss = Callable[[Params, Batch, jax.Array, jax.Array], Terms]


class TrainState(NamedTuple):
    step: Any
    trainable: FlatParams
    optimizer: optax.OptState


def whole_params(trainable: FlatParams, frozen: FlatParams) -> Params:
    return unflatten_dict(trainable | frozen, sep="/")


@dataclasses.dataclass(frozen=True)
class Step:
    loss: Loss
    optimizer: optax.GradientTransformation
    seed: int
    num_steps: int
    clip_norm: float = 0.0
    is_sharded: bool = False  # Each device then updates a slice of every parameter.

    def __call__(
        self, state: TrainState, frozen: FlatParams, parts: Batch
    ) -> tuple[TrainState, Terms]:
        """`parts` are this device's batches, stacked. The terms are those of all devices."""
        grads, terms = self.gradients(state, frozen, parts)
        params = state.trainable
        own = jax.tree.map(sharding.own_slice, params) if self.is_sharded else params
        updates, optimizer_state = self.optimizer.update(self._clipped(grads), state.optimizer, own)
        own = optax.apply_updates(own, updates)
        if self.is_sharded:
            own = {
                path: sharding.joined(jax.lax.all_gather(part, AXIS), params[path].shape)
                for path, part in own.items()
            }
        return TrainState(state.step + 1, own, optimizer_state), terms

    def gradients(
        self, state: TrainState, frozen: FlatParams, parts: Batch
    ) -> tuple[FlatParams, Terms]:
        """Of the mean loss over all parts on all devices, however unevenly rows are spread."""
        num_parts = len(jax.tree.leaves(parts)[0])
        # Keys follow from the seed, the step and a part's number. So a resumed run needs no stored
        # key, and four parts draw the same noise on one device as on four.
        step_key = jax.random.fold_in(jax.random.key(self.seed), state.step)

        def of_part(index: jax.Array | int) -> tuple[FlatParams, Terms]:
            key = jax.random.fold_in(step_key, jax.lax.axis_index(AXIS) * num_parts + index)
            batch = jax.tree.map(lambda x: x[index], parts)

            def total(trainable: FlatParams) -> tuple[jax.Array, Terms]:
                params = whole_params(trainable, frozen)
                terms = self.loss(params, batch, key, state.step / self.num_steps)
                return terms["loss"].total, terms

            return jax.grad(total, has_aux=True)(state.trainable)

        grads, terms = _sum_over(of_part, num_parts)
        terms = jax.lax.psum(terms, AXIS)
        if self.is_sharded:
            grads = jax.tree.map(sharding.summed_slice, grads)
        elif jax.lax.axis_size(AXIS) > 1:  # On one device it would be a copy.
            grads = jax.lax.psum(grads, AXIS)
        weight = terms["loss"].weight
        return optax.tree.scale(1 / jnp.where(weight > 0, weight, 1), grads), terms

    def _clipped(self, grads: FlatParams) -> FlatParams:
        if not self.clip_norm:
            return grads
        square = optax.tree.norm(grads, squared=True)
        norm = jnp.sqrt(jax.lax.psum(square, AXIS) if self.is_sharded else square)
        return optax.tree.scale(self.clip_norm / jnp.maximum(norm, self.clip_norm), grads)


def _sum_over(compute: Callable[[Any], Any], count: int) -> Any:
    """One after another, so that only one part's activations are held at a time."""
    if count == 1:
        return compute(0)
    zeros = optax.tree.zeros_like(jax.eval_shape(compute, 0))
    return jax.lax.fori_loop(0, count, lambda i, sums: optax.tree.add(sums, compute(i)), zeros)
