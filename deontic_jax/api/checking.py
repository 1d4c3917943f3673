"""Does on this machine what a run does before its first step, so that mistakes cost no queue."""

import functools
import logging
from typing import Any

from ml_collections import ConfigDict

from deontic_jax.api.tasks import PACKAGED
from deontic_jax.api.training import without_weights
from deontic_jax.data.descriptions import read_descriptions
from deontic_jax.runs.sources import model_files
from deontic_jax.runs.stored import open_model
from deontic_jax.tagging import TAGGERS
from deontic_jax.tagging.described import Described
from deontic_jax.training.feed import idle_devices
from deontic_jax.training.learner import Learner
from deontic_jax.training.task import Task

log = logging.getLogger(__name__)


class Checker:
    """Reads the data and the weights of resolved configs, and what several share only once."""

    def __init__(self, num_devices: int):
        self._num_devices = num_devices
        self._sizes: dict[tuple[str, ...], tuple[int, int]] = {}  # Of examples and of steps.
        self._loaded: set[tuple[Any, ...]] = set()
        self._warn = functools.cache(log.warning)

    def __call__(self, config: ConfigDict) -> dict[str, Any]:
        name = config.model.pretrained
        inputs = config.task, config.model.to_json(), config.data.to_json()
        if inputs not in self._sizes:
            task = without_weights(config)
            self._read_weights(task, config)
            self._sizes[inputs] = len(task.examples), Learner(task, config).num_steps
        examples, steps = self._sizes[inputs]
        if steps and (warning := idle_devices(examples, config.training, self._num_devices)):
            self._warn(warning)
        suffixes = {path.suffix for _, path in model_files(name)}
        needs_pytorch = ".bin" in suffixes and ".safetensors" not in suffixes
        facts = {"task": config.task, "model": name, "examples": examples}
        return facts | {"needs_pytorch": needs_pytorch}

    def _read_weights(self, task: Task, config: ConfigDict) -> None:
        name = config.model.pretrained
        if (weights := (config.task, name, config.model.get("random_init"))) not in self._loaded:
            if name and config.task in PACKAGED:
                open_model(name).check_weights()  # It may be an export.
            task.initial_params()
            self._loaded.add(weights)
        if config.task in TAGGERS and (labels := config.data.get("labels")):
            if (rater := (config.model.nli, labels)) not in self._loaded:
                Described(open_model(config.model.nli), read_descriptions(labels))
            self._loaded.add(rater)
