"""The table of tasks. A task's config and code are imported only when they are asked for."""

import copy
import importlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.api.definitions import blamed_on, call_in_file
from deontic_jax.configs.base import BASE_LIMITS, Limits
from deontic_jax.configs.overrides import check_limits, overridden, own_config
from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import full_name
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging import TAGGERS
from deontic_jax.training.entry import Entry
from deontic_jax.training.task import Task

# The module that defines each task's `ENTRY`. Its config is the file of its name in configs/.
PACKAGED = {
    "entailment": "judging.entailment",
    "action": "judging.action",
    "polarity": "judging.polarity",
    "generator": "inverting.generator_task",
    **{name: f"tagging.{module}" for name, module in TAGGERS.items()},
}


class OwnTask(NamedTuple):
    config: ConfigDict
    limits: Limits
    entry: Entry


REGISTERED: dict[str, OwnTask] = {}


def register_task(
    name: str, build: Callable[[ConfigDict], Task], defaults: Mapping[str, Any] | None = None
) -> None:
    """Makes `name` a task of `default_config`, `train` and sweeps, in this process.

    Args:
        build: From a config to an `ArrayTask`.
        defaults: Values by dotted key, for shared keys and for new ones of the task's own.
    """
    if name in PACKAGED or not name:
        raise InputError(f"The name {name!r} is taken or empty. Give your task another.")
    REGISTERED[name] = OwnTask(*own_config(name, defaults or {}), Entry(build, _refuse_own_task))


def task_names() -> list[str]:
    return [*PACKAGED, *REGISTERED]


def entry(task: str) -> Entry:
    if task in REGISTERED:
        return REGISTERED[task].entry
    return importlib.import_module(f"deontic_jax.{PACKAGED[task]}").ENTRY


def entry_of(stored: StoredModel) -> Entry:
    """That of the task which trained a run or an export."""
    if stored.task not in PACKAGED:
        _refuse_own_task(stored)
    return entry(stored.task)


def default_config(task: str) -> ConfigDict:
    """A task's packaged config, locked so that a mistyped key is an error."""
    return _config_and_limits(task)[0].lock()


def read_config(name: str) -> ConfigDict:
    """The default of the task with this name, or what a Python file's `get_config()` returns."""
    if name in task_names():
        return default_config(name)
    if not Path(name).is_file() or Path(name).suffix != ".py":
        raise InputError(
            f"--config {name} is neither a task ({', '.join(task_names())}) nor a Python file "
            "that defines get_config()."
        )
    with blamed_on(name):
        config = call_in_file(name, "get_config")
    return resolve(config)


def resolve(config: ConfigDict) -> ConfigDict:
    """Checks every key and value, and fills in what the config leaves to its task's default."""
    if not isinstance(config, ConfigDict) or "task" not in config:
        raise InputError("A config is a ConfigDict with a task. Start from default_config(task).")
    default, limits = _config_and_limits(config.task)
    config = overridden(default, flatten_dict(config.to_dict(), sep="."))
    if config.task in PACKAGED:  # A run stores no short name.
        config.model.pretrained = full_name(config.model.pretrained)
    check_limits(config, {**BASE_LIMITS, **limits})
    return config


def _config_and_limits(task: str) -> tuple[ConfigDict, Limits]:
    if task in REGISTERED:
        return copy.deepcopy(REGISTERED[task].config), REGISTERED[task].limits
    if task not in PACKAGED:
        raise InputError(f"There is no task {task!r}. Choose from: {', '.join(task_names())}.")
    module = importlib.import_module(f"deontic_jax.configs.{task}")
    return module.get_config(), module.LIMITS


def _refuse_own_task(stored: StoredModel, *_: object) -> NoReturn:
    raise InputError(
        f"{stored.name} comes from the {stored.task} task, whose code is not part of deontic_jax. "
        "Get its parameters from `best_params` of the ArrayTask that trained it."
    )
