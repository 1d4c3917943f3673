"""One update, as a pure function to be wrapped in pmap."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax.traverse_util import unflatten_dict

from deontic_jax.models.layers import Params
from deontic_jax.training.devices import AXIS
from deontic_jax.training.task import Average, Batch

FlatParams = dict[str, jax.Array]  # Keyed by paths such as "head/output/bias".
Loss = Callable[[Params, Batch, jax.Array, jax.Array], dict[str, Average]]


class TrainState(NamedTuple):
    step: jax.Array
    trainable: FlatParams
    optimizer: optax.OptState


def whole_params(trainable: FlatParams, frozen: FlatParams) -> Params:
    return unflatten_dict(trainable | frozen, sep="/")


def gradients(
    loss: Loss,
    trainable: FlatParams,
    frozen: FlatParams,
    batch: Batch,
    key: jax.Array,
    progress: jax.Array,
) -> tuple[FlatParams, dict[str, Average]]:
    """The gradient of the mean loss over all devices' rows, however unevenly they are spread."""

    def share_of_mean(trainable: FlatParams) -> tuple[jax.Array, dict[str, Average]]:
        terms = loss(whole_params(trainable, frozen), batch, key, progress)
        weight = jax.lax.psum(jax.lax.stop_gradient(terms["loss"].weight), AXIS)
        return terms["loss"].total / jnp.where(weight > 0, weight, 1), terms

    return jax.lax.psum(jax.grad(share_of_mean, has_aux=True)(trainable), AXIS)


def train_step(
    state: TrainState,
    frozen: FlatParams,
    batch: Batch,
    *,
    loss: Loss,
    optimizer: optax.GradientTransformation,
    seed: int,
    num_steps: int,
) -> tuple[TrainState, dict[str, Average]]:
    # The key follows from the seed and the step, so a resumed run needs no stored key.
    key = jax.random.fold_in(jax.random.key(seed), state.step)
    key = jax.random.fold_in(key, jax.lax.axis_index(AXIS))
    grads, terms = gradients(loss, state.trainable, frozen, batch, key, state.step / num_steps)
    updates, optimizer_state = optimizer.update(grads, state.optimizer, state.trainable)
    trainable = optax.apply_updates(state.trainable, updates)
    return TrainState(state.step + 1, trainable, optimizer_state), terms
