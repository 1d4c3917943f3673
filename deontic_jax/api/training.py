"""`train`, which runs any task on any number of hosts, and `dry_run`, which only looks."""

import contextlib
import functools
import logging
import os
import time
from typing import Any

import jax
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.api.tasks import PACKAGED, default_config, entry, resolve
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.digests import value_digest
from deontic_jax.errors import InputError, errors_only
from deontic_jax.runs.machine import EARLIER_MODELS
from deontic_jax.runs.precision import chosen_dtype
from deontic_jax.runs.sources import file_digests
from deontic_jax.runs.stored import open_model
from deontic_jax.runs.workdir import Workdir
from deontic_jax.training import hosts, memory
from deontic_jax.training.beginning import begin
from deontic_jax.training.feed import idle_devices
from deontic_jax.training.loop import fit
from deontic_jax.training.task import Task

log = logging.getLogger(__name__)


def train(config: ConfigDict, workdir: str | os.PathLike[str]) -> dict[str, Any]:
    """Trains into `workdir` and returns its results.json. The same call again resumes.

    On SIGTERM or Ctrl-C it saves, then raises SystemExit or KeyboardInterrupt. With several hosts,
    each makes the same call before it uses JAX for anything else.
    """
    began = time.monotonic()
    hosts.join()
    with jax.set_mesh(None), contextlib.ExitStack() as held:  # pmap makes its own mesh.
        if not hosts.is_first():
            held.enter_context(errors_only())
        with hosts.together():
            config, run = checked_for_training(config), Workdir(workdir)
        hosts.require_same(
            flatten_dict(config.to_dict(), sep=".")
            | file_digests(config)
            | {"devices": jax.local_device_count()}
        )
        config = overridden(config, hosts.on_first(functools.partial(_settled, config, run)))

        def claim() -> dict[str, Any] | None:
            # Looks first, so as to write nothing into a finished run or a folder of other files.
            if not _results(run, config):
                held.enter_context(run.locked())
            return _results(run, config)

        if results := hosts.on_first(claim):
            log.info("The run in %s has already finished.", run)
            if "copies" not in results:
                log.warning(
                    "It was not checked for copies of dev and test in train. For clean scores, "
                    "give its test file to `deontic evaluate`."
                )
            return results
        with hosts.together():
            if config.model.pretrained and config.task in PACKAGED:
                open_model(config.model.pretrained).check_weights()  # It may be an export.
            task = entry(config.task).build(config)
        hosts.require_same({"the training data": value_digest([task.provenance.digests])})
        start = functools.partial(begin, task, config, run, entry(config.task).parses_norms)
        return fit(task, config, run, start, began)


def dry_run(config: ConfigDict, workdir: str | None, num_devices: int) -> dict[str, Any]:
    """The resolved config and its `memory.estimate`. It reads no weights and writes no workdir."""
    config = as_it_would_run(config, workdir)
    task = without_weights(config)
    plan = memory.estimate(task, config, num_devices)
    if plan["steps"] and (warning := idle_devices(plan["examples"], config.training, num_devices)):
        log.warning(warning)
    return {"config": config.to_dict(), **plan}


def as_it_would_run(config: ConfigDict, workdir: str | None) -> ConfigDict:
    """Refuses a config that `train` would refuse, or a workdir that holds something else."""
    config = checked_for_training(config)
    if workdir is None:
        is_auto = config.model.get("dtype") == "auto"
        return overridden(config, {"model.dtype": chosen_dtype("auto")} if is_auto else {})
    config = overridden(config, _settled(config, Workdir(workdir)))
    _results(Workdir(workdir), config)
    return config


def without_weights(config: ConfigDict) -> Task:
    """The task with its data and shapes, for planning a run."""
    kind = entry(config.task)
    return (kind.build_without_weights or kind.build)(config)


def checked_for_training(config: ConfigDict) -> ConfigDict:
    config = resolve(config)
    if config.model.pretrained and Workdir(config.model.pretrained).holds_run():
        raise InputError(
            f"model.pretrained is {config.model.pretrained}, which is a run. Training starts from "
            "a hub id or a Hugging Face folder, such as `deontic export` writes."
        )
    entry(config.task).check_config(config)
    return config


def _settled(config: ConfigDict, run: Workdir) -> dict[str, Any]:
    """The values that a begun run keeps, and the precision that a new one records."""
    is_same_task = run.holds_run() and run.run["task"] == config.task  # Else it is refused.
    values = run.earlier_values() if is_same_task else {}
    if values.keys() & (earlier := EARLIER_MODELS.get(config.task, {})):
        given, default, stored = (
            flatten_dict(each.to_dict(), sep=".")
            for each in (config, default_config(config.task), run.config)
        )
        values |= {key: stored[key] for key in earlier if given[key] == default[key]}
        log.info("The run in %s keeps its earlier model. Today's needs a new workdir.", run)
    if config.model.get("dtype") == "auto":
        begun = run.holds_run() and run.config.model.get("dtype", "float32")
        values["model.dtype"] = begun or chosen_dtype("auto")
    return values


def _results(run: Workdir, config: ConfigDict) -> dict[str, Any] | None:
    run.check_free_for(config, default_config(config.task))
    return run.results
