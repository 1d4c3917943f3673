"""`run_sweep`: a sweep from a program or a notebook, which may already be using JAX."""

import os
import signal
from collections.abc import Iterable, Mapping
from typing import Any

import jax
from jax._src.xla_bridge import backends_are_initialized  # No public call asks without starting.

from deontic_jax.errors import InputError
from deontic_jax.paths import user_path
from deontic_jax.runs.storage import open_path
from deontic_jax.sweeps.definition import Sweep
from deontic_jax.sweeps.folder import Plan, stored_plan
from deontic_jax.sweeps.points import Here
from deontic_jax.sweeps.reading import plan_of, read_sweep
from deontic_jax.sweeps.running import Runner, Trainer
from deontic_jax.sweeps.worker import Worker, needs_own_code


def run_sweep(
    sweep: Sweep | str | os.PathLike[str],
    workdir: str | os.PathLike[str],
    *,
    changes: Mapping[str, Any] | None = None,
    indices: Iterable[int] | None = None,
) -> list[dict[str, Any]]:
    """Runs the points, and returns a record for each. The same call again resumes.

    A point that fails raises nothing: its `state` is "failed", and `problem` is the cause. On
    SIGTERM or Ctrl-C the current point saves, and SystemExit or KeyboardInterrupt is raised.

    Args:
        sweep: A `Sweep`, or a Python file that defines `get_sweep()`.
        changes: Values by dotted key, for every point.
        indices: The points to run, counted from 0; by default all.
    """
    folder = open_path(workdir)
    if isinstance(sweep, Sweep):
        plan = plan_of(sweep, folder.resolve().name, changes or {}, stored_plan(folder))
    elif isinstance(sweep, str | os.PathLike):
        plan = read_sweep(str(user_path(sweep)), changes or {}, stored_plan(folder))
    else:
        raise TypeError(f"Give a Sweep or the name of its file, not a {type(sweep).__name__}.")
    known = range(len(plan.points))
    chosen = list(known if indices is None else indices)
    if unknown := [index for index in chosen if index not in known]:
        raise InputError(f"There is no point {unknown[0]!r}. The sweep has 0 to {known[-1]}.")

    trainer: Trainer = Worker(None) if _can_delegate(plan) else Here()
    runner = Runner(plan, folder, trainer)
    runner.run(chosen)
    if number := trainer.stopped_by:
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
    return [runner.record(index) for index in map(int, chosen)]


def _can_delegate(plan: Plan) -> bool:
    """A worker lacks what this process has registered, and the devices that it holds."""
    holds_devices = jax.distributed.is_initialized() or (
        backends_are_initialized() and jax.default_backend() != "cpu"
    )
    return not (holds_devices or any(needs_own_code(point.config) for point in plan.points))
