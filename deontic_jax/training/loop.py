"""The training loop: steps on all devices, the best checkpoint chosen on dev, then test.

The state is saved before each evaluation, and a resumed run repeats that evaluation. The patience
follows from the best checkpoint's step. So a run may die at any moment and end the same.
"""

import contextlib
import importlib.metadata
import itertools
import logging
import math
import platform
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.runs.checkpoints import Checkpoints
from deontic_jax.runs.workdir import Workdir
from deontic_jax.training import hosts
from deontic_jax.training.devices import Predictor, replicate, to_host
from deontic_jax.training.feed import idle_devices
from deontic_jax.training.learner import Learner, Sums
from deontic_jax.training.monitor import Monitor
from deontic_jax.training.signals import StopRequest
from deontic_jax.training.speed import Speedometer
from deontic_jax.training.task import Batch, Predict, Task

log = logging.getLogger(__name__)

_PACKAGES = ("jax", "flax", "optax", "orbax-checkpoint", "tokenizers")


def fit(
    task: Task, config: ConfigDict, workdir: Workdir, begin: Callable[[], Params], began: float
) -> dict[str, Any]:
    """Trains from the latest checkpoint, then scores the best one on test and returns the results.

    Args:
        begin: Readies the workdir and gives the initial parameters, on the first host.
        began: The `time.monotonic()` from which wall time counts.
    """
    with StopRequest() as stop:
        steps, began = _Training(task, config, workdir, stop, begin, began).run()
        checkpoints = workdir.checkpoints("best")
        best = hosts.on_first(checkpoints.record)
        if steps:
            log.info("The checkpoint of step %d is kept.", best["step"])
        shapes = task.param_shapes()
        params = replicate(hosts.arrays_from_first(lambda: checkpoints.restore(shapes)[0], shapes))
        test = task.test(_predictor(task, params, stop), best["calibration"])

        def finish() -> dict[str, Any]:
            counts = {"train": dict(task.counts), "dev": best["counts"]}
            results = {
                "task": config.task,
                "dev": best["scores"],
                "test": test and test.scores,
                "calibration": best["calibration"],
                "findings": best.get("findings", {}),
                "counts": counts | {"test": test and test.counts},
                "copies": dict(task.provenance.copies),
                "steps": steps,
                "best_step": best["step"],
                "seed": config.seed,
                "devices": [device.device_kind for device in jax.devices()],
                "versions": {"python": platform.python_version()}
                | {package: importlib.metadata.version(package) for package in _PACKAGES},
                "data_fingerprint": workdir.run["data_fingerprint"],
                "wall_seconds": round(time.monotonic() - began, 1),
            }
            workdir.finish(results, test.predictions if test else [])
            return results

        return hosts.on_first(finish)


class _Training:
    def __init__(
        self,
        task: Task,
        config: ConfigDict,
        workdir: Workdir,
        stop: StopRequest,
        begin: Callable[[], Params],
        began: float,
    ):
        self._task, self._options, self._stop = task, config.training, stop
        self._latest, self._best = workdir.checkpoints("latest"), workdir.checkpoints("best")
        self._learner = learner = Learner(task, config)
        self._eval_every = self._options.eval_every or learner.steps_per_epoch

        initial = hosts.arrays_from_first(begin, task.param_shapes())
        record = _record_of(self._latest)
        self._began = began - (record["seconds"] if record else 0)
        self._unlogged: Sums = record["unlogged"] if record else {}
        self._leader = _record_of(self._best)
        state = None
        if record:
            like = learner.shapes
            state = hosts.arrays_from_first(lambda: self._latest.restore(like)[0], like)
            log.info("Resuming from step %d.", state.step)
        learner.place(initial, state)
        self._monitor = Monitor(
            workdir, learner.step, learner.num_steps, self._options.profile_steps
        )
        if learner.num_steps:  # Otherwise the task need not know its examples' sizes.
            self._speed = Speedometer(task, config, learner.step)

    def run(self) -> tuple[int, float]:
        """The steps made, and the time from which wall time counts over all restarts."""
        learner = self._learner
        if learner.num_steps:
            log.info(
                "Training %s parameters on %d examples for %d steps, on %d %s device(s).",
                f"{sum(leaf.size for leaf in learner.shapes.trainable.values()):,}",
                *(len(self._task.examples), learner.num_steps),
                *(jax.device_count(), jax.default_backend()),
            )
            if warning := idle_devices(len(self._task.examples), self._options, jax.device_count()):
                log.warning(warning)
        with contextlib.closing(self._monitor):
            hosts.on_first(self._monitor.open)
            while True:
                if self._is_evaluated(learner.step):
                    self._evaluate()
                    if learner.step == learner.num_steps or self._is_out_of_patience():
                        return learner.step, self._began
                self._advance()
                self._save()
                _stop_if_asked(self._stop)

    def _is_evaluated(self, step: int) -> bool:
        return (step > 0 and step % self._eval_every == 0) or step == self._learner.num_steps

    def _is_out_of_patience(self) -> bool:
        evaluations = (self._learner.step - self._leader["step"]) // self._eval_every
        return 0 < self._options.patience <= evaluations

    def _advance(self) -> None:
        """Steps until the next evaluation, a signal, or the time to save."""
        learner, every = self._learner, self._eval_every
        until = min((learner.step // every + 1) * every, learner.num_steps)
        due = time.monotonic() + 60 * (self._options.save_minutes or math.inf)
        self._speed.start()
        for step, sums in learner.run(
            until, lambda: self._stop.number > 0 or time.monotonic() > due
        ):
            if not math.isfinite(sums["loss"][0]):
                raise self._diverged(f"The loss is not finite at step {step}")
            for name, pair in sums.items():
                self._unlogged[name] = np.add(self._unlogged.get(name, 0), pair).tolist()
            self._speed.count_step()
            self._monitor.advance(step)
            if step % self._options.log_every == 0 or self._is_evaluated(step):
                means = {name: total / n for name, (total, n) in self._unlogged.items() if n}
                self._record(step, "train", means | self._speed.read())
                self._unlogged = {}

    def _save(self) -> None:
        step, state = self._learner.step, self._learner.saved()
        # A bad gradient shows in the loss only a step later.
        if not hosts.on_first(lambda: all(np.isfinite(x).all() for x in jax.tree.leaves(state))):
            raise self._diverged(f"The gradient is not finite at step {step}")
        record = {"seconds": time.monotonic() - self._began, "unlogged": self._unlogged}
        hosts.on_first(self._monitor.publish)
        hosts.on_first(lambda: self._latest.save(step, state, record))

    def _evaluate(self) -> None:
        step, params, metric = self._learner.step, self._learner.params, self._options.metric
        dev = self._task.validate(_predictor(self._task, params, self._stop))
        if dev.scores:
            self._record(step, "dev", dev.scores)
        hosts.on_first(self._monitor.publish)
        leader = self._leader
        lead = leader.get("scores", {}).get(metric, 0) - dev.scores.get(metric, 0)
        if not leader or (step > leader["step"] and lead < dev.slack):
            self._leader = {"step": step, "scores": dev.scores, "counts": dev.counts}
            self._leader |= {"calibration": dict(dev.calibration), "findings": dict(dev.findings)}
            hosts.on_first(
                lambda: self._best.save(step, to_host(params | dev.fitted), self._leader)
            )

    def _record(self, step: int, split: str, values: dict[str, float]) -> None:
        hosts.on_first(lambda: self._monitor.record(step, split, values))

    def _diverged(self, what: str) -> InputError:
        saved = hosts.on_first(self._latest.step)
        kept = f"the checkpoint of step {saved} is kept" if saved else "nothing was saved before"
        return InputError(
            f"{what}; {kept}. Lower the learning rate or set optimizer.clip_norm, in a new workdir."
        )


def _record_of(checkpoints: Checkpoints) -> dict[str, Any]:
    """Empty if nothing is saved yet."""
    return hosts.on_first(lambda: {} if checkpoints.step() is None else checkpoints.record())


def _predictor(task: Task, params: Params, stop: StopRequest) -> Predict:
    """The state is saved by now, so a signal need not wait for the end of an evaluation."""
    predict = Predictor(task.predict, params, shared=True)

    def until_stopped(batches: Iterable[Batch]) -> Iterator[Any]:
        outputs = predict(batches)
        while group := list(itertools.islice(outputs, jax.device_count())):
            _stop_if_asked(stop)
            yield from group

    return until_stopped


def _stop_if_asked(stop: StopRequest) -> None:
    if ending := stop.agreed():
        log.info("Saved and stopped. The same command resumes the run.")
        raise ending
