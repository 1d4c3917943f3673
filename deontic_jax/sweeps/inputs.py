"""Checks that the data and models of a sweep are there, before any point starts."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from deontic_jax.api.checking import Checker
from deontic_jax.api.tasks import PACKAGED, default_config, entry
from deontic_jax.api.training import checked_for_training
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.corpora import check_corpus
from deontic_jax.errors import InputError
from deontic_jax.runs import storage
from deontic_jax.runs.sources import FILE_SPLITS, Digest, changed_source, file_digest
from deontic_jax.sweeps.folder import Plan, Run, check_folder, defining, stored_config

_FILE_KEYS = [f"data.{split}" for split in FILE_SPLITS]


def check_inputs(runs: Sequence[Run]) -> None:
    """Downloads no more than each model's config.json, and starts no JAX backend."""
    digest, of_source = functools.cache(_digest), functools.cache(file_digest)
    check_train, checked = functools.cache(check_corpus), set()
    for index, run in enumerate(runs):
        config = run.point.config
        try:
            digests = {config[key]: digest(config[key]) for key in _FILE_KEYS if config.get(key)}
            if described := of_source(config.get("data.labels", "")):  # It need not name a file.
                digests[config["data.labels"]] = described
            _check_unchanged(run, digests, of_source)
            if config["task"] in PACKAGED and not config["data.train"]:
                check_train(config["data.corpus"], "train")
            whole = checked_for_training(overridden(default_config(config["task"]), config))
            if (inputs := (whole.task, whole.model.to_json(), whole.data.to_json())) not in checked:
                entry(whole.task).check_inputs(whole)
                checked.add(inputs)
        except InputError as error:
            raise InputError(f"Point {index} ({run.point.row}): {error}") from error


def check_in_full(
    plan: Plan, folder: storage.AnyPath, indices: Sequence[int], num_devices: int
) -> Iterator[dict[str, Any]]:
    """Also reads the data and the weights of those of these points that have not finished."""
    runs, check = [Run.in_sweep(point, folder) for point in plan.points], Checker(num_devices)
    storage.check_writable(folder)
    check_folder(plan, folder)
    check_inputs(runs)
    for index in indices:
        if not runs[index].results:
            point = runs[index].point
            config = overridden(default_config(point.config["task"]), point.config)
            try:
                yield {"index": index, "row": point.row, **check(config)}
            except InputError as error:
                raise InputError(f"Point {index} ({point.row}): {error}") from error


def _check_unchanged(run: Run, digests: Mapping[str, str], digest: Digest) -> None:
    """Or one table would mix runs from before and after a change of data, model or default."""
    if (begun := storage.read_object(run.workdir / "run.json")) is None:
        return
    files, config = begun.get("files", {}), defining(stored_config(run.workdir))
    changed = [name for name, now in digests.items() if files.get(name, now) != now]
    if run.point.config.get("model.dtype") == "auto":  # The run keeps the one that it chose.
        config.pop("model.dtype", None)
    changed += [key for key, now in run.point.config.items() if config.get(key, now) != now]
    changed += filter(None, [changed_source(begun, run.point.config, digest)])
    if changed:
        raise InputError(
            f"{changed[0]} changed since the run in {run.workdir} began. "
            "Restore it, or give the sweep a new folder."
        )


def _digest(name: str) -> str:
    if digest := file_digest(name):
        return digest
    raise InputError(f"{name}: no such file, or it cannot be read. Check the path.")
