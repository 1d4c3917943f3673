"""What a run needs of each device's memory, worked out from shapes alone."""

import heapq
import math
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.batching import deal, epoch_batches, stack
from deontic_jax.training.learner import Learner
from deontic_jax.training.step import FlatParams, whole_params
from deontic_jax.training.task import Batch, Task

_PARTS_TRIED = 32


def estimate(task: Task, config: ConfigDict, num_devices: int) -> dict[str, Any]:
    """Counts of parameters and steps, and the bytes that a step holds on one device."""
    learner, options = Learner(task, config), config.training
    trainable, frozen = learner.shapes.trainable, learner.frozen_shapes
    memory = {
        "weights": _bytes((trainable, frozen)),
        "gradients": _bytes(trainable) * (2 if options.accumulate > 1 else 1),  # Sum and part.
        "optimizer": _bytes(learner.shapes.optimizer)
        // (num_devices if options.shard_optimizer else 1),
        "activations": _activations(task, config, num_devices, trainable, frozen),
    }
    return {
        "parameters": sum(leaf.size for leaf in (trainable | frozen).values()),
        "trainable": sum(leaf.size for leaf in trainable.values()),
        "examples": len(task.examples),
        "steps": learner.num_steps,
        "devices": num_devices,
        "bytes_per_device": memory | {"total": sum(memory.values())},
    }


def largest_batch(task: Task, config: ConfigDict, num_devices: int) -> Batch:
    """One part of a step, in the shape that the fullest parts of the first epoch need."""
    batch_size, num_parts = config.training.batch_size, num_devices * config.training.accumulate
    sizes = np.array([task.size(example) for example in task.examples])
    steps = epoch_batches(sizes, batch_size, config.seed, 0)
    parts = (part for indices in steps for part in deal(indices, sizes, num_parts))
    fullest = heapq.nlargest(_PARTS_TRIED, parts, key=lambda part: sizes[part].sum())
    collate = task.collator(math.ceil(batch_size / num_parts))
    batches = stack([collate([task.examples[i] for i in part]) for part in fullest])
    return jax.tree.map(lambda x: x[0], batches)


def _activations(
    task: Task, config: ConfigDict, num_devices: int, trainable: FlatParams, frozen: FlatParams
) -> int:
    """What the forward pass of a first batch keeps for the backward pass, before any fusion."""
    if not trainable:
        return 0
    batch = largest_batch(task, config, num_devices)

    def backward(trainable: FlatParams, frozen: FlatParams, batch: Any) -> Any:
        def total(trainable: FlatParams) -> jax.Array:
            params, key = whole_params(trainable, frozen), jax.random.key(0)
            return task.loss(params, batch, key, jax.numpy.ones(()))["loss"].total

        return jax.vjp(total, trainable)[1]

    program = jax.make_jaxpr(backward)(trainable, frozen, batch).jaxpr
    inputs = set(map(id, program.invars))
    return _bytes(
        [x.aval for key, x in {id(x): x for x in program.outvars}.items() if key not in inputs]
    )


def _bytes(tree: Any) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))
