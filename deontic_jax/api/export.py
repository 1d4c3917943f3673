"""A run's best checkpoint as a folder that transformers, and our own commands, can open."""

import logging
import os
from pathlib import Path
from typing import Any

from flax.traverse_util import flatten_dict, unflatten_dict
from ml_collections import ConfigDict

from deontic_jax.api.tasks import entry_of
from deontic_jax.data.corpora import CORPORA
from deontic_jax.data.drafts import drafted
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path
from deontic_jax.pretrained.hub import HUB_ID
from deontic_jax.runs.exports import ExportRecord
from deontic_jax.runs.sources import FILE_SPLITS
from deontic_jax.runs.stored import StoredRun

log = logging.getLogger(__name__)

_FILE_KEYS = [f"data.{key}" for key in (*FILE_SPLITS, "test_sets", "labels")]


def export(workdir: str | os.PathLike[str], output: str | os.PathLike[str]) -> None:
    """Writes `output`, which must be new or empty, whole or not at all."""
    try:
        folder = _free_folder(os.fspath(output))
        run = StoredRun(workdir)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with drafted(folder) as draft:
            draft.mkdir()
            record = _write(run, draft)
    except OSError as error:
        raise InputError(
            f"Cannot export to {output}: {error.strerror or error}. "
            "Name a new folder in a place that is writable and has room."
        ) from error
    if not record.finished:
        log.warning(
            "The run in %s has not finished. This is its best checkpoint so far, from step %d.",
            *(run.name, record.best["step"]),
        )


def _free_folder(name: str) -> Path:
    if name in ("", "-") or "://" in name:
        raise InputError(f"Cannot export to {name!r}. Name a folder on this machine.")
    folder = Path(os.path.realpath(user_path(name)))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{name} exists and is not an empty folder. Name a new one.")
    if folder == Path.cwd() or folder.is_mount():  # The draft cannot take the place of these.
        raise InputError(f"{name} is in use as a folder. Name a new one inside it.")
    return folder


def _write(run: StoredRun, folder: Path) -> ExportRecord:
    finished = run.workdir.results is not None  # Asked first, as the run may be going on.
    best = entry_of(run).export(run, folder)
    best = {key: best[key] for key in ("step", "scores", "calibration")}
    record = ExportRecord(run.task, list(run.labels), _without_paths(run.config), best, finished)
    record.write(folder)
    return record


def _without_paths(config: ConfigDict) -> dict[str, Any]:
    """An export is passed on, and what its maker's files are called is no one else's business."""

    def is_private(key: str, value: str) -> bool:
        if key == "model.pretrained":
            return not HUB_ID.fullmatch(value) or Path(value).exists()
        if key == "data.corpus":  # A train file replaces it.
            return value not in CORPORA or bool(config.data.train)
        return key in _FILE_KEYS or "/" in value

    kept = {
        key: "" if isinstance(value, str) and is_private(key, value) else value
        for key, value in flatten_dict(config.to_dict(), sep=".").items()
    }
    return unflatten_dict(kept, sep=".")
