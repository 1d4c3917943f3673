"""Checks that the data and models of a sweep are there, before any point starts."""

import functools
from collections.abc import Mapping, Sequence

from deontic_jax.data.corpora import find_corpus
from deontic_jax.errors import InputError
from deontic_jax.sweeps.plan import defining
from deontic_jax.sweeps.runs import Run, stored_config
from deontic_jax.tasks.action.sets import corpora_to_test_on
from deontic_jax.tasks.config import overridden
from deontic_jax.tasks.registry import PACKAGED, TASKS, default_config
from deontic_jax.tasks.running import checked_for_training
from deontic_jax.training.workdir import FILE_SPLITS, file_digest

_FILE_KEYS = [f"data.{split}" for split in FILE_SPLITS]


def check_inputs(runs: Sequence[Run]) -> None:
    """Downloads no more than each model's config.json, and starts no JAX backend."""
    digest = functools.cache(_digest)
    check_corpus, checked = functools.cache(_check_corpus), set()
    for index, run in enumerate(runs):
        config = run.point.config
        try:
            digests = {config[key]: digest(config[key]) for key in _FILE_KEYS if config.get(key)}
            _check_unchanged(run, digests)
            if config["task"] in PACKAGED and not config["data.train"]:
                check_corpus(config["data.corpus"], "train")
            whole = checked_for_training(overridden(default_config(config["task"]), config))
            if "test_sets" in whole.data:
                for corpus in (corpora_to_test_on(whole.data) or {}).values():
                    check_corpus(corpus, "test")
            if (model := (whole.task, whole.model.to_json())) not in checked:
                TASKS[whole.task].check_model(whole)
                checked.add(model)
        except InputError as error:
            raise InputError(f"Point {index} ({run.point.row}): {error}") from error


def _check_unchanged(run: Run, digests: Mapping[str, str]) -> None:
    """Or one table would mix runs from before and after a change of data, or of a default."""
    if (begun := run.workdir.read_json("run.json")) is None:
        return
    files, config = begun.get("files", {}), defining(stored_config(run.workdir))
    changed = [name for name, now in digests.items() if files.get(name, now) != now]
    changed += [key for key, now in run.point.config.items() if config.get(key, now) != now]
    if changed:
        raise InputError(
            f"{changed[0]} changed since the run in {run.workdir} began. "
            "Restore it, or give the sweep a new folder."
        )


def _digest(name: str) -> str:
    if digest := file_digest(name):
        return digest
    raise InputError(f"{name}: no such file, or it cannot be read. Check the path.")


def _check_corpus(name: str, split: str) -> None:
    corpus = find_corpus(name)
    if split not in corpus.splits or not corpus.is_obtainable(split):
        corpus.fetch(split)  # Explains what is missing.
