"""Checks that the data and models of a sweep are there, before any point starts."""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path

from deontic_jax.data.corpora import find_corpus
from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model
from deontic_jax.sweeps.runs import Run
from deontic_jax.training.workdir import Workdir

_FILE_KEYS = ("data.train", "data.dev", "data.test", "data.unlabelled")


def check_inputs(runs: Sequence[Run]) -> None:
    """Downloads no more than each model's config.json, and starts no JAX backend."""
    digest, check_corpus, check_model = map(functools.cache, (_digest, _check_corpus, _check_model))
    for index, run in enumerate(runs):
        config = run.point.config
        try:
            if files := [config[key] for key in _FILE_KEYS if config.get(key)]:
                then = (run.workdir.read_json("run.json") or {}).get("files", {})
                for name in files:
                    now = digest(name)
                    if not now.startswith(then.get(name, "")):  # The table would mix two data sets.
                        raise InputError(
                            f"{name} changed since this point ran. "
                            "Restore it, or give the sweep a new folder."
                        )
            if not config["data.train"]:
                check_corpus(config["data.corpus"])
            check_model(config["model.pretrained"])
        except InputError as error:
            raise InputError(f"Point {index} ({run.point.row}): {error}") from error


def _digest(name: str) -> str:
    if not Path(name).is_file():
        raise InputError(f"{name}: no such file. Check the path.")
    try:
        with Path(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror}).") from error


def _check_corpus(name: str) -> None:
    corpus = find_corpus(name)
    if "train" not in corpus.splits or not corpus.is_obtainable("train"):
        corpus.fetch("train")  # Explains what is missing.


def _check_model(name: str) -> None:
    if Workdir(name).holds_run():
        raise InputError(f"model.pretrained is {name}, a run. Give a hub id or a model's folder.")
    build_model(ModelFiles(name))
