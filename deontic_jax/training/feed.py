"""This host's share of each step's examples, as arrays."""

import itertools
import math
from collections.abc import Iterator

import jax
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.batching import deal, epoch_batches, padded, stack
from deontic_jax.training import hosts
from deontic_jax.training.task import Batch, Task

_STEPS_AHEAD = 16  # Hosts agree on the shapes of this many steps at once.


def feed(task: Task, options: ConfigDict, seed: int, first_step: int) -> Iterator[Batch]:
    """Batches without end, [local device, accumulated part, ...].

    A step's examples depend on neither the number of devices nor of parts.
    """
    batches = _own_batches(task, options, seed, first_step)
    return batches if jax.process_count() == 1 else _in_common_shapes(batches)


def step_indices(
    task: Task, sizes: np.ndarray, batch_size: int, seed: int, first_step: int
) -> Iterator[np.ndarray]:
    """The examples of each step, on all hosts together. A task may have `groups` of them."""
    first_epoch, done = divmod(first_step, math.ceil(len(sizes) / batch_size))
    groups = getattr(task, "groups", None)
    epochs = (
        epoch_batches(sizes, batch_size, seed, n, groups) for n in itertools.count(first_epoch)
    )
    return itertools.islice(itertools.chain.from_iterable(epochs), done, None)


def idle_devices(num_examples: int, options: ConfigDict, num_devices: int) -> str | None:
    """What to tell a user whose batches leave some devices, or some parts, without an example."""
    most, num_parts = min(options.batch_size, num_examples), num_devices * options.accumulate
    if most >= num_parts:
        return None
    idle = num_devices - math.ceil(most / options.accumulate)  # A device's parts are adjacent.
    effect = (
        f"{idle} of {num_devices} devices idle"
        if idle
        else f"{num_parts - most} of its {num_parts} parts empty"
    )
    remedies = [f"raise training.batch_size to {num_parts}"] * (num_examples >= num_parts)
    remedies += ["lower training.accumulate"] * (options.accumulate > 1)
    remedies += ["use fewer devices"] * (num_devices > 1)
    return f"A batch of {most} leaves {effect}. To avoid that, {' or '.join(remedies)}."


def _own_batches(task: Task, options: ConfigDict, seed: int, first_step: int) -> Iterator[Batch]:
    num_parts = jax.device_count() * options.accumulate
    collate = task.collator(math.ceil(options.batch_size / num_parts))
    sizes = np.array([task.size(example) for example in task.examples])
    for indices in step_indices(task, sizes, options.batch_size, seed, first_step):
        parts = deal(indices, sizes, num_parts)[hosts.own_share(num_parts)]
        batch = stack([collate([task.examples[i] for i in part]) for part in parts])
        yield jax.tree.map(
            lambda x: x.reshape(jax.local_device_count(), options.accumulate, *x.shape[1:]), batch
        )


def _in_common_shapes(batches: Iterator[Batch]) -> Iterator[Batch]:
    """One host's rows may need a larger shape, and all must run the same program."""
    while True:
        leaves, structure = jax.tree.flatten(list(itertools.islice(batches, _STEPS_AHEAD)))
        by_leaf = zip(*hosts.gather([leaf.shape for leaf in leaves]), strict=True)
        shapes = (np.max(of_hosts, axis=0) for of_hosts in by_leaf)
        yield from jax.tree.unflatten(structure, map(padded, leaves, shapes))
