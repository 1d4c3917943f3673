"""The config keys that all tasks share, and the checks on any config."""

import dataclasses
import difflib
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import flax.linen as nn
from flax.traverse_util import flatten_dict, unflatten_dict
from ml_collections import ConfigDict

from deontic_jax.data.files import Source
from deontic_jax.errors import InputError
from deontic_jax.models.encoder import EncoderConfig

Module = TypeVar("Module", bound=nn.Module)


def base_config(task: str, columns: Iterable[str]) -> ConfigDict:
    """`columns` are those that the task reads from a user's file."""
    config = ConfigDict()
    config.task = task
    config.seed = 0

    config.model = ConfigDict()
    config.model.pretrained = ""  # A hub id or a Hugging Face folder.
    config.model.freeze_embeddings = False
    config.model.trainable_layers = -1  # Only this many at the top; -1 for all.
    config.model.dtype = "float32"  # Of the transformer's arithmetic; weights are always float32.
    config.model.remat = False  # Computes each layer again for its gradient, to save memory.

    config.data = ConfigDict()
    config.data.corpus = ""  # Serves when `train` names no file.
    config.data.train = ""
    config.data.dev = ""
    config.data.test = ""
    config.data.columns = ConfigDict(dict.fromkeys(columns, ""))  # Their headers, if they differ.
    config.data.encoding = ""  # Detected unless given.
    config.data.max_length = 128

    config.optimizer = ConfigDict()
    config.optimizer.learning_rate = 3e-5
    config.optimizer.schedule = "linear"
    config.optimizer.warmup = 0.06  # A share of all steps.
    config.optimizer.weight_decay = 0.0
    config.optimizer.clip_norm = 0.0  # 0 for none.

    config.training = ConfigDict()
    config.training.batch_size = 32  # Over all devices.
    config.training.epochs = 1.0
    config.training.steps = 0  # One of the two is 0.
    config.training.eval_every = 0  # In steps; 0 for each epoch. Each evaluation also saves.
    config.training.patience = 0  # Evaluations without a new best before stopping; 0 for no limit.
    config.training.metric = "accuracy"  # The dev score that picks the best checkpoint.
    config.training.log_every = 20
    config.training.save_minutes = 10.0  # Between evaluations; 0 for never.
    config.training.accumulate = 1  # A device works off its share of a batch in this many parts.
    config.training.shard_optimizer = False
    return config


# For a key, its choices or its (lowest, highest) value. Any other number may not be negative.
Limits = Mapping[str, set[str] | tuple[float, float]]

BASE_LIMITS: Limits = {
    "seed": (0, 2**31 - 1),
    "model.trainable_layers": (-1, math.inf),
    "model.dtype": {"float32", "bfloat16"},
    "data.max_length": (8, math.inf),
    "optimizer.learning_rate": (1e-12, math.inf),
    "optimizer.schedule": {"constant", "linear"},
    "optimizer.warmup": (0, 1),
    "training.batch_size": (1, math.inf),
    "training.log_every": (1, math.inf),
    "training.accumulate": (1, math.inf),
}


_DURATIONS = {"training.epochs", "training.steps"}
_FOR_ANY_TASK = re.compile(
    r"task|seed|model\.pretrained|data\.(corpus|train|dev|test)|(optimizer|training)\..*"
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


def user_file(data: ConfigDict, split: str) -> Source:
    """The file that `config.data` names for a split, to be read as it says."""
    columns = {name: header for name, header in data.columns.items() if header}
    if split == "unlabelled":
        columns.pop("label", None)
    return Source(data[split], columns, data.encoding or None)


def backbone_is_trained(path: str, config: ConfigDict, encoder: EncoderConfig) -> bool:
    """Whether `config.model` lets a pretrained parameter change."""
    top = config.model.trainable_layers
    num_layers = 1 if encoder.share_layers else encoder.num_layers
    if layer := re.search(r"\blayer_(\d+)/", path):
        return top < 0 or int(layer[1]) >= num_layers - top
    return top < 0 and not config.model.freeze_embeddings


def as_configured(model: Module, config: ConfigDict) -> Module:
    """The transformer with the dtype and remat of `config.model`, which an export may lack."""
    dtype, remat = config.model.get("dtype"), config.model.get("remat", False)
    changed = dataclasses.replace(
        model.config, dtype=None if dtype == "float32" else dtype, remat=remat
    )
    return model.clone(config=changed)


def _as_type_of(default: Any, value: Any, key: str) -> Any:
    kind = type(default)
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
