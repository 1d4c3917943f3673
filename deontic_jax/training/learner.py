"""A task's parameters and optimizer on the devices, and the steps that move them."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.models.layers import Params
from deontic_jax.training import hosts, sharding
from deontic_jax.training.devices import AXIS, all_devices, replicate, to_host
from deontic_jax.training.feed import feed
from deontic_jax.training.optimizer import make_optimizer
from deontic_jax.training.step import FlatParams, Step, TrainState, whole_params
from deontic_jax.training.task import Batch, Task

Sums = dict[str, list[float]]  # For each term of the loss, its total and its weight.


class Learner:
    """Until `place` is called it holds shapes only."""

    def __init__(self, task: Task, config: ConfigDict):
        self._task, self._config, options = task, config, config.training
        self.steps_per_epoch = math.ceil(len(task.examples) / options.batch_size)
        self.step = 0

        shapes = flatten_dict(task.param_shapes(), sep="/")
        rates = {path: rate for path in shapes if (rate := task.learning_rate(path))}
        wanted = options.steps or max(round(options.epochs * self.steps_per_epoch), 1)
        self.num_steps = wanted if rates else 0
        matrices = {path for path in rates if shapes[path].ndim > 1}
        self._rates = np.array(list(rates.values()), np.float32)
        self._optimizer_of = functools.partial(
            _optimizer, config.optimizer, list(rates), matrices, self.num_steps
        )
        optimizer = self._optimizer_of(self._rates)
        trainable = {path: shapes.pop(path) for path in rates}
        counter = jax.ShapeDtypeStruct((), np.int32)
        self.shapes = TrainState(counter, trainable, jax.eval_shape(optimizer.init, trainable))
        self.frozen_shapes: FlatParams = shapes
        self._is_sharded = options.shard_optimizer
        self._step = Step(
            *(task.loss, optimizer, config.seed, self.num_steps),
            clip_norm=config.optimizer.clip_norm,
            is_sharded=self._is_sharded,
        )
        self._update = self.pmapped(all_devices())

    def pmapped(self, devices: Sequence[jax.Device]) -> Any:
        """The step, from (state, frozen, parts, pause, seed, rates) to the next state and a report.

        `rates` is float32 [device, trainable array].
        """
        axes = TrainState(None, None, 0 if self._is_sharded else None)  # type: ignore[arg-type]
        return jax.pmap(
            functools.partial(_update, self._step, self._optimizer_of),
            AXIS,
            in_axes=(axes, None, 0, 0, 0, 0),
            out_axes=(axes, None),
            devices=devices,
            donate_argnums=0,
        )

    def place(self, initial: Params, state: TrainState | None = None) -> None:
        """Starts from the initial parameters, or with their frozen ones from a saved state."""
        flat = flatten_dict(jax.device_get(initial), sep="/")  # Steps must not consume `initial`.
        if state is None:
            zeros = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), self.shapes)
            state = zeros._replace(trainable={path: flat[path] for path in zeros.trainable})
        self.step = int(state.step)
        self.num_steps = max(self.num_steps, self.step)  # A newer parser may give fewer examples.
        self._frozen = replicate({path: flat[path] for path in self.frozen_shapes})
        optimizer = (sharding.shard if self._is_sharded else replicate)(state.optimizer)
        self._state = TrainState(replicate(state.step), replicate(state.trainable), optimizer)
        self._batches = feed(self._task, self._config.training, self._config.seed, self.step)

    @property
    def params(self) -> Params:
        """Replicated, and valid until the next step."""
        return whole_params(self._state.trainable, self._frozen)

    def saved(self) -> TrainState | None:
        """The state as plain NumPy arrays, for any number of devices.

        Every host must call it, and only the first spends memory on the result.
        """
        step, trainable, optimizer = self._state
        if self._is_sharded:
            optimizer = sharding.unshard(optimizer, self.shapes.optimizer)
        return to_host(TrainState(step, trainable, optimizer)) if hosts.is_first() else None

    def run(self, until: int, wants_pause: Callable[[], bool] = bool) -> Iterator[tuple[int, Sums]]:
        """Yields each step's number and sums, up to `until` or soon after any host wants a pause.

        A step is read only once the next is under way, so the devices never wait for the host.
        The request to pause travels with a step, so all hosts stop after the same one.
        """
        pending, is_paused = None, False
        seed = np.full(jax.local_device_count(), self._config.seed, np.int32)
        rates = np.tile(self._rates, (jax.local_device_count(), 1))
        while self.step < until and not is_paused:
            pause = np.full(jax.local_device_count(), wants_pause(), np.int32)
            parts = next(self._batches)
            if jax.default_backend() == "cpu":  # There a waiting step already takes its memory.
                jax.block_until_ready(pending)
            self._state, report = self._update(self._state, self._frozen, parts, pause, seed, rates)
            self.step += 1
            if pending:
                sums, is_paused = _read(pending)
                yield self.step - 1, sums
            is_paused = is_paused or (jax.process_count() == 1 and wants_pause())
            pending = report
        if pending:
            yield self.step, _read(pending)[0]


def _optimizer(
    config: ConfigDict, paths: list[str], matrices: set[str], num_steps: int, rates: Any
) -> optax.GradientTransformation:
    by_path = {path: rates[index] for index, path in enumerate(paths)}
    return make_optimizer(config, by_path, matrices, num_steps)


def _update(
    step: Step,
    optimizer_of: Callable[[Any], optax.GradientTransformation],
    state: TrainState,
    frozen: FlatParams,
    parts: Batch,
    pause: Any,
    seed: Any,
    rates: Any,
) -> Any:
    # As arguments, the seed and the rates are no part of the program, so a sweep compiles it once.
    step = dataclasses.replace(step, seed=seed, optimizer=optimizer_of(rates))
    state, terms = step(state, frozen, parts)
    sums = {name: jnp.array(term, jnp.float32) for name, term in terms.items()}
    return state, (sums, jax.lax.pmax(pause, AXIS))


def _read(report: Any) -> tuple[Sums, bool]:
    sums, pause = to_host(report)
    return {name: pair.tolist() for name, pair in sums.items()}, bool(pause)
