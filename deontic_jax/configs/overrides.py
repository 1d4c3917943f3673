"""Changing a config by dotted keys, and checking its values against their limits."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from ml_collections import ConfigDict

from deontic_jax.configs.base import Limits, base_config
from deontic_jax.errors import InputError

_DURATIONS = {"training.epochs", "training.steps"}
_FOR_ANY_TASK = re.compile(
    r"task|seed|model\.pretrained|data\.(corpus|train|dev|test|keep_copies|as_written)"
    r"|(optimizer|training)\..*"
)


def own_config(task: str, defaults: Mapping[str, Any]) -> tuple[ConfigDict, Limits]:
    """For a user's task: the keys that the loop or a sweep reads, and those of `defaults`."""
    shared = flatten_dict(base_config(task, ()).to_dict(), sep=".")
    shared = {key: value for key, value in shared.items() if _FOR_ANY_TASK.fullmatch(key)}
    new = {key: value for key, value in defaults.items() if key not in shared}
    for key, value in new.items():
        if type(value) not in (bool, int, float, str):
            raise InputError(f"The default of {key} is {value!r}. Give a number, a bool or text.")
        if key.startswith(("optimizer.", "training.")):  # The loop's, so it would do nothing.
            raise InputError(f"Unknown config key {key!r}. {_suggestion(key, shared)}")
    config = overridden(ConfigDict(unflatten_dict(shared | new, sep=".")), defaults)
    return config, dict.fromkeys(new, (-math.inf, math.inf))


def overridden(config: ConfigDict, changes: Mapping[str, Any]) -> ConfigDict:
    """A locked copy with values changed by dotted key. Text is read as the key's type."""
    known = flatten_dict(config.to_dict(), sep=".")
    if changes.keys() & _DURATIONS:  # Setting one replaces the other.
        changes = dict.fromkeys(_DURATIONS, 0) | dict(changes)
    for key, value in changes.items():
        if key not in known:
            raise InputError(f"Unknown config key {key!r}. {_suggestion(key, known)}")
        known[key] = _as_type_of(known[key], value, key)
    return ConfigDict(unflatten_dict(known, sep=".")).lock()


def check_limits(config: ConfigDict, limits: Limits) -> None:
    if bool(config.training.epochs) == bool(config.training.steps):
        raise InputError("Give one of training.epochs and training.steps, and set the other to 0.")
    for key, value in flatten_dict(config.to_dict(), sep=".").items():
        limit = limits.get(key, (0, math.inf))
        if isinstance(limit, set) and value not in limit:
            raise InputError(f"{key} is {value!r}. Choose from: {', '.join(sorted(limit))}.")
        if isinstance(limit, tuple) and isinstance(value, int | float):
            low, high = limit
            if not (low <= value <= high and math.isfinite(value)):
                bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
                raise InputError(f"{key} is {value}. Give a number {bounds}.")


def _as_type_of(default: Any, value: Any, key: str) -> Any:
    kind = type(default)
    if isinstance(value, np.generic):  # As a loop over np.logspace gives.
        value = value.item()
    try:
        if isinstance(value, str) and kind is bool:
            return {"true": True, "1": True, "false": False, "0": False}[value.lower()]
        if isinstance(value, str) or (type(value), kind) == (int, float):
            return kind(value)
        if kind is str and hasattr(value, "__fspath__"):
            return str(value)
        if type(value) is kind:
            return value
    except (KeyError, ValueError):
        pass
    expected = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}[kind]
    raise InputError(f"{key} is {value!r}. Give {expected}, such as its default, {default!r}.")


def _suggestion(key: str, known: Iterable[str]) -> str:
    same_name = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
    close = same_name or difflib.get_close_matches(key, list(known), n=1, cutoff=0.75)
    return f"Did you mean {close[0]!r}?" if close else f"The keys are: {', '.join(known)}."
