"""The tasks by name, and their configs."""

import dataclasses
import functools
import runpy
from collections.abc import Callable
from pathlib import Path

from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.tasks.action import task as action
from deontic_jax.tasks.config import BASE_LIMITS, Limits, check_limits, overridden
from deontic_jax.tasks.entailment import task as entailment
from deontic_jax.tasks.generator import task as generator
from deontic_jax.tasks.normmark import config as normmark
from deontic_jax.tasks.normmark.task import NormMarkTask
from deontic_jax.tasks.polarity import task as polarity
from deontic_jax.training.task import Task


@dataclasses.dataclass(frozen=True)
class TaskEntry:
    build: Callable[[ConfigDict], Task]
    default_config: Callable[[], ConfigDict]
    limits: Limits
    # For a dry run, where `build` would read weights to prepare the data.
    sketch: Callable[[ConfigDict], Task] | None = None


TASKS = {
    "normmark": TaskEntry(
        NormMarkTask,
        normmark.default_config,
        normmark.LIMITS,
        functools.partial(NormMarkTask, weights=False),
    ),
    "entailment": TaskEntry(
        entailment.EntailmentTask,
        entailment.default_config,
        entailment.LIMITS,
        functools.partial(entailment.EntailmentTask, weights=False),
    ),
    "generator": TaskEntry(generator.GeneratorTask, generator.default_config, generator.LIMITS),
    "action": TaskEntry(action.ActionTask, action.default_config, action.LIMITS),
    "polarity": TaskEntry(polarity.PolarityTask, polarity.default_config, polarity.LIMITS),
}


def default_config(task: str) -> ConfigDict:
    """A task's packaged config, locked so that a mistyped key is an error."""
    if task not in TASKS:
        raise InputError(f"There is no task {task!r}. Choose from: {', '.join(TASKS)}.")
    return TASKS[task].default_config().lock()


def read_config(name: str) -> ConfigDict:
    """The default of the task with this name, or what a Python file's `get_config()` returns."""
    if name in TASKS:
        return default_config(name)
    if not Path(name).is_file() or Path(name).suffix != ".py":
        raise InputError(
            f"--config {name} is neither a task ({', '.join(TASKS)}) nor a Python file "
            "that defines get_config()."
        )
    try:
        config = runpy.run_path(name)["get_config"]()
    except Exception as error:  # The file is the user's own program.
        cause = "it defines no get_config()" if error.args == ("get_config",) else error
        raise InputError(f"{name}: {' '.join(str(cause).split())}") from error
    return resolve(config)


def resolve(config: ConfigDict) -> ConfigDict:
    """Checks every key and value, and fills in what the config leaves to its task's default."""
    if not isinstance(config, ConfigDict) or "task" not in config:
        raise InputError("A config is a ConfigDict with a task. Start from default_config(task).")
    config = overridden(default_config(config.task), flatten_dict(config.to_dict(), sep="."))
    check_limits(config, {**BASE_LIMITS, **TASKS[config.task].limits})
    return config
