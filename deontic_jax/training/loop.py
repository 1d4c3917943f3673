"""The training loop: pmap over all local devices, the best checkpoint chosen on dev."""

import dataclasses
import functools
import hashlib
import importlib.metadata
import logging
import math
import platform
import time
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.data.batching import deal, epoch_batches, stack
from deontic_jax.errors import InputError
from deontic_jax.training.devices import AXIS, Predictor, replicate, to_host
from deontic_jax.training.monitor import Monitor
from deontic_jax.training.optimizer import make_optimizer
from deontic_jax.training.step import FlatParams, TrainState, train_step, whole_params
from deontic_jax.training.task import Average, Batch, Task
from deontic_jax.training.workdir import Workdir

log = logging.getLogger(__name__)


@dataclasses.dataclass
class Standing:
    """What a run must remember besides its arrays."""

    step: int = 0
    best_score: float | None = None
    evaluations_since_best: int = 0
    seconds: float = 0.0

    def is_best(self, score: float) -> bool:
        """Enters a dev score."""
        improved = self.best_score is None or score > self.best_score
        self.best_score = score if improved else self.best_score
        self.evaluations_since_best = 0 if improved else self.evaluations_since_best + 1
        return improved


def fit(task: Task, config: ConfigDict, workdir: Workdir, began: float) -> dict[str, Any]:
    """Trains from the latest checkpoint, then scores the best one on test and returns the results.

    `began` is the `time.monotonic()` from which wall time counts.
    """
    workdir.begin(config, task, _fingerprint(task.examples))
    params = flatten_dict(task.initial_params(), sep="/")
    shapes = jax.eval_shape(lambda: whole_params(params, {}))
    standing = _optimize(task, params, config, workdir, began)

    trained = time.monotonic()
    best_params, best = workdir.checkpoints("best").restore(shapes)
    log.info("Step %d did best on dev.", best["step"])
    test = task.test(Predictor(task.predict, replicate(best_params)), best["calibration"])
    packages = ("jax", "flax", "optax", "orbax-checkpoint", "tokenizers")
    results = {
        "task": config.task,
        "dev": best["scores"],
        "test": test and test.scores,
        "calibration": best["calibration"],
        "counts": {"train": dict(task.counts), "dev": best["counts"], "test": test and test.counts},
        "steps": standing.step,
        "best_step": best["step"],
        "seed": config.seed,
        "devices": [device.device_kind for device in jax.devices()],
        "versions": {"python": platform.python_version()}
        | {package: importlib.metadata.version(package) for package in packages},
        "data_fingerprint": workdir.run["data_fingerprint"],
        "wall_seconds": round(standing.seconds + time.monotonic() - trained, 1),
    }
    workdir.finish(results, test.predictions if test else [])
    return results


def _optimize(
    task: Task, params: FlatParams, config: ConfigDict, workdir: Workdir, began: float
) -> Standing:
    options = config.training
    steps_per_epoch = math.ceil(len(task.examples) / options.batch_size)
    num_steps = options.steps or max(round(options.epochs * steps_per_epoch), 1)
    eval_every = options.eval_every or steps_per_epoch

    rates = {path: rate for path in params if (rate := task.learning_rate(path))}
    optimizer = make_optimizer(config.optimizer, rates, num_steps)
    trainable = {path: params.pop(path) for path in rates}
    state = TrainState(np.zeros((), np.int32), trainable, jax.jit(optimizer.init)(trainable))  # type: ignore[arg-type]
    standing, latest = Standing(), workdir.checkpoints("latest")
    if latest.step() is not None:
        state, record = latest.restore(state)
        standing = Standing(**record)
        log.info("Resuming from step %d.", standing.step)
    began -= standing.seconds
    log.info(
        "Training %s parameters on %d examples for %d steps, on %d %s device(s).",
        f"{sum(leaf.size for leaf in trainable.values()):,}",
        *(len(task.examples), num_steps, jax.device_count(), jax.default_backend()),
    )

    state, frozen = replicate((state, params))
    trainable.clear()  # The devices hold them now.
    params.clear()
    step = functools.partial(
        train_step, loss=task.loss, optimizer=optimizer, seed=config.seed, num_steps=num_steps
    )
    update = jax.pmap(step, axis_name=AXIS, donate_argnums=0)
    batches = _batches(task, options.batch_size, config.seed, standing.step)
    unlogged: list[dict[str, Average]] = []

    with Monitor(workdir, standing.step, num_steps) as monitor:
        while (
            standing.step < num_steps
            and not 0 < options.patience <= standing.evaluations_since_best
        ):
            state, terms = update(state, frozen, next(batches))
            jax.block_until_ready(unlogged[-1:])  # One step ahead keeps the devices busy.
            unlogged.append(terms)
            standing.step += 1
            monitor.advance()

            is_evaluated = standing.step % eval_every == 0 or standing.step == num_steps
            if is_evaluated or standing.step % options.log_every == 0:
                monitor.record(standing.step, "train", _means(unlogged, standing.step))
                unlogged.clear()
            if is_evaluated:
                current = whole_params(state.trainable, frozen)
                dev = task.validate(Predictor(task.predict, current))
                monitor.record(standing.step, "dev", dev.scores)
                if standing.is_best(dev.scores[options.metric]):
                    record = {"step": standing.step, "scores": dev.scores, "counts": dev.counts}
                    record["calibration"] = dict(dev.calibration)
                    workdir.checkpoints("best").save(standing.step, to_host(current), record)
                standing.seconds = time.monotonic() - began
                latest.save(standing.step, to_host(state), dataclasses.asdict(standing))
    return standing


def _batches(task: Task, batch_size: int, seed: int, first_step: int) -> Iterator[Batch]:
    """Batches without end. A step's examples do not depend on the number of devices."""
    num_devices = jax.local_device_count()
    collate = task.collator(math.ceil(batch_size / num_devices))
    sizes = np.array([task.size(example) for example in task.examples])
    epoch, done = divmod(first_step, math.ceil(len(sizes) / batch_size))
    while True:
        for indices in epoch_batches(sizes, batch_size, seed, epoch)[done:]:
            shards = deal(indices, sizes, num_devices)
            yield stack([collate([task.examples[i] for i in shard]) for shard in shards])
        epoch, done = epoch + 1, 0


def _means(steps: list[dict[str, Average]], last_step: int) -> dict[str, float]:
    steps = to_host(steps)
    for step, terms in enumerate(steps, last_step - len(steps) + 1):
        if not np.isfinite(terms["loss"].total):
            raise InputError(
                f"The loss is not finite at step {step}; earlier checkpoints are kept. "
                "Lower the learning rate or set optimizer.clip_norm, in a new workdir."
            )
    sums = jax.tree.map(lambda *values: float(np.sum(values, dtype=np.float64)), *steps)
    return {name: total / weight for name, (total, weight) in sums.items() if weight}


def _fingerprint(examples: Sequence[Any]) -> str:
    digest = hashlib.sha256()
    for example in examples:
        digest.update(repr(example).encode())
    return digest.hexdigest()[:16]
