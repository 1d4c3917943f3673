"""What a run needs of each device's memory, worked out from shapes alone."""

import collections
import heapq
import math
from typing import Any

import jax
import numpy as np
from jax.extend.core import Jaxpr, jaxprs_in_params
from ml_collections import ConfigDict

from deontic_jax.data.batching import deal, epoch_batches, stack
from deontic_jax.training.learner import Learner
from deontic_jax.training.step import FlatParams, whole_params
from deontic_jax.training.task import Batch, Task

_PARTS_TRIED = 32
# Two shares, fitted to what XLA allocates for the papers' configs on A100s.
_UNFUSED = 0.6  # Of the arrays in a traced program, those that fusion leaves in memory.
_WAITING = 0.2  # Of the gradients that could be used up as they come, those that wait.


def estimate(task: Task, config: ConfigDict, num_devices: int) -> dict[str, Any]:
    """Counts of parameters and steps, and the bytes that a step holds on one device.

    Gradients pile up as activations are freed, so the total is less than the sum of its parts.
    """
    learner, options = Learner(task, config), config.training
    trainable, frozen = learner.shapes.trainable, learner.frozen_shapes
    slices = num_devices if options.shard_optimizer else 1
    weights, optimizer = _bytes((trainable, frozen)), _bytes(learner.shapes.optimizer) // slices
    summed = _bytes(trainable) if options.accumulate > 1 else 0
    # Clipping needs the norm of all gradients before any is used.
    kept = max(1 / slices if config.optimizer.clip_norm and not summed else 0, _WAITING)
    activations = scratch = 0.0
    if trainable:
        program = _gradient(task, trainable, frozen, largest_batch(task, config, num_devices))
        activations, scratch = (_UNFUSED * _peak(program, x / _UNFUSED) for x in (0, kept))
    memory = {
        "weights": weights,
        "gradients": summed + round(kept * _bytes(trainable)),
        "optimizer": optimizer,
        "activations": round(activations),
        "total": weights + optimizer + summed + round(scratch),
    }
    return {
        "parameters": sum(leaf.size for leaf in (trainable | frozen).values()),
        "trainable": sum(leaf.size for leaf in trainable.values()),
        "examples": len(task.examples),
        "steps": learner.num_steps,
        "devices": num_devices,
        "bytes_per_device": memory,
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


def _gradient(task: Task, trainable: FlatParams, frozen: FlatParams, batch: Batch) -> Jaxpr:
    def total(trainable: FlatParams, frozen: FlatParams, batch: Batch) -> jax.Array:
        params, key = whole_params(trainable, frozen), jax.random.key(0)
        return task.loss(params, batch, key, jax.numpy.ones(()))["loss"].total

    return jax.make_jaxpr(jax.grad(total))(trainable, frozen, batch).jaxpr


def _peak(program: Jaxpr, kept: float) -> float:
    """The most bytes that are alive at once if it runs in order, apart from its inputs.

    Of each result, the share `kept` stays to the end.
    """
    last_use = {id(x): n for n, step in enumerate(program.eqns) for x in step.invars}
    results = set(map(id, program.outvars))
    freed: collections.defaultdict[int, float] = collections.defaultdict(float)
    alive = peak = 0.0
    for n, step in enumerate(program.eqns):
        inside = max((_peak(inner, 1) for inner in jaxprs_in_params(step.params)), default=0)
        sizes = {id(x): _bytes(x.aval) for x in step.outvars}
        peak = max(peak, alive + max(inside, sum(sizes.values())))
        for x, size in sizes.items():
            freed[last_use.get(x, n)] += size * (1 - kept * (x in results))
        alive += sum(sizes.values()) - freed.pop(n, 0)
    return max(peak, alive)


def _bytes(tree: Any) -> int:
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))
