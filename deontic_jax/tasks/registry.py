"""The tasks by name, and their configs."""

import copy
import dataclasses
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model
from deontic_jax.tasks.action import task as action
from deontic_jax.tasks.baselines import bert, lstm, probe, prompted, remote, setfit, tfidf, wsvae
from deontic_jax.tasks.baselines.classifier_tagging import ClassifierTagging
from deontic_jax.tasks.config import BASE_LIMITS, Limits, check_limits, overridden, own_config
from deontic_jax.tasks.definitions import blamed_on, call_in_file
from deontic_jax.tasks.dialogues.config import LIMITS as DIALOGUE_LIMITS
from deontic_jax.tasks.dialogues.encoded_tagging import pretrained_encoder
from deontic_jax.tasks.dialogues.encoded_task import EncodedTask
from deontic_jax.tasks.dialogues.tagging import Tagging
from deontic_jax.tasks.entailment import task as entailment
from deontic_jax.tasks.generator import task as generator
from deontic_jax.tasks.generator.writer import NormModel
from deontic_jax.tasks.normmark import config as normmark
from deontic_jax.tasks.normmark.tagging import NormMarkTagging
from deontic_jax.tasks.normmark.task import NormMarkTask
from deontic_jax.tasks.polarity import task as polarity
from deontic_jax.training.stored import StoredModel
from deontic_jax.training.task import Task


@dataclasses.dataclass(frozen=True)
class TaskEntry:
    build: Callable[[ConfigDict], Task]
    default_config: Callable[[], ConfigDict]
    limits: Limits = dataclasses.field(default_factory=dict)
    # Refuses a model that the task cannot use. It reads no weights and starts no JAX backend.
    check_model: Callable[[ConfigDict], object] = lambda config: None
    # Refuses what `limits` cannot, before any message quotes the config.
    check_config: Callable[[ConfigDict], object] = lambda config: None
    # For a dry run, where `build` would read weights to prepare the data.
    sketch: Callable[[ConfigDict], Task] | None = None
    tagging: type[Tagging] | None = None  # For a task that tags dialogues.


def _files(config: ConfigDict) -> ModelFiles:
    return ModelFiles(config.model.pretrained)


def _as_classifier(config: ConfigDict) -> object:
    return build_model(_files(config), labels=("any", "other"))


def _as_generator(config: ConfigDict) -> object:
    return NormModel.of(build_model(_files(config)), config.model.pretrained, num_beams=1)


def _on_an_encoder(
    task: Callable[[ConfigDict], EncodedTask],
    default: Callable[[], ConfigDict],
    limits: Limits = DIALOGUE_LIMITS,
    tagging: type[Tagging] = ClassifierTagging,
) -> TaskEntry:
    return TaskEntry(
        lambda config: task(config).with_encodings(),
        default,
        limits,
        check_model=lambda config: pretrained_encoder(config, _files(config)),
        sketch=lambda config: task(config).without_weights(),
        tagging=tagging,
    )


TASKS = {
    "normmark": _on_an_encoder(
        NormMarkTask, normmark.default_config, normmark.LIMITS, NormMarkTagging
    ),
    "entailment": TaskEntry(
        entailment.EntailmentTask,
        entailment.default_config,
        entailment.LIMITS,
        _as_classifier,
        sketch=functools.partial(entailment.EntailmentTask, weights=False),
    ),
    "generator": TaskEntry(
        generator.GeneratorTask, generator.default_config, generator.LIMITS, _as_generator
    ),
    "action": TaskEntry(action.ActionTask, action.default_config, action.LIMITS, _as_classifier),
    "polarity": TaskEntry(
        polarity.PolarityTask, polarity.default_config, polarity.LIMITS, _as_classifier
    ),
    "tfidf": TaskEntry(
        tfidf.TfidfTask, tfidf.default_config, DIALOGUE_LIMITS, tagging=tfidf.TfidfTagging
    ),
    "probe": _on_an_encoder(probe.ProbeTask, probe.default_config),
    "lstm": TaskEntry(
        lstm.LstmTask, lstm.default_config, DIALOGUE_LIMITS, _files, tagging=lstm.LstmTagging
    ),
    "bert": _on_an_encoder(bert.BertTask, bert.default_config, bert.LIMITS),
    "wsvae": _on_an_encoder(wsvae.WsVaeTask, wsvae.default_config, tagging=wsvae.WsVaeTagging),
    "setfit": _on_an_encoder(setfit.SetFitTask, setfit.default_config, setfit.LIMITS),
    "prompted": TaskEntry(
        prompted.PromptedTask,
        prompted.default_config,
        DIALOGUE_LIMITS,
        check_model=lambda config: prompted.language_model(config, _files(config)),
        tagging=prompted.PromptedTagging,
    ),
    "remote": TaskEntry(
        remote.RemoteTask,
        remote.default_config,
        remote.LIMITS,
        check_config=remote.check_config,
        tagging=remote.RemoteTagging,
    ),
}

PACKAGED = frozenset(TASKS)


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
    config, limits = own_config(name, defaults or {})
    TASKS[name] = TaskEntry(build, functools.partial(copy.deepcopy, config), limits)


def is_tagger(stored: StoredModel) -> bool:
    return stored.task in TASKS and TASKS[stored.task].tagging is not None


def tagging_of(stored: StoredModel) -> Tagging:
    """The tagger of a run or an export, without its parameters."""
    if not is_tagger(stored):
        stored.require_task("normmark", "tag dialogues")
    kind = TASKS[stored.task or ""].tagging
    assert kind
    return kind.load(stored)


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
    with blamed_on(name):
        config = call_in_file(name, "get_config")
    return resolve(config)


def resolve(config: ConfigDict) -> ConfigDict:
    """Checks every key and value, and fills in what the config leaves to its task's default."""
    if not isinstance(config, ConfigDict) or "task" not in config:
        raise InputError("A config is a ConfigDict with a task. Start from default_config(task).")
    config = overridden(default_config(config.task), flatten_dict(config.to_dict(), sep="."))
    check_limits(config, {**BASE_LIMITS, **TASKS[config.task].limits})
    return config
