"""A run's best checkpoint as a folder that transformers, and our own commands, can open."""

import logging
import os
import re
from pathlib import Path
from typing import Any

import flax.linen as nn
from flax.traverse_util import flatten_dict, unflatten_dict
from ml_collections import ConfigDict

from deontic_jax.data.corpora import CORPORA
from deontic_jax.data.drafts import drafted
from deontic_jax.errors import InputError
from deontic_jax.models.decoding import Search
from deontic_jax.models.pooling import SentenceEncoder
from deontic_jax.models.seq2seq import Seq2Seq
from deontic_jax.paths import user_path
from deontic_jax.pretrained.exporter import save_pretrained, save_search, save_tensors
from deontic_jax.pretrained.loader import build_model, parameter_shapes
from deontic_jax.tasks.dialogues.encoded_tagging import EncodedTagging
from deontic_jax.tasks.entailment.scorer import was_pretrained_on_nli
from deontic_jax.tasks.registry import TASKS, is_tagger
from deontic_jax.training.exports import MARK, TAGGER, ExportRecord
from deontic_jax.training.stored import StoredRun
from deontic_jax.training.workdir import FILE_SPLITS

log = logging.getLogger(__name__)

_FILE_KEYS = [f"data.{key}" for key in (*FILE_SPLITS, "test_sets")]
_HUB_ID = re.compile(r"\w[\w.-]*(/[\w.-]+)?")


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
    model: nn.Module
    if is_tagger(run):
        tagging = _on_an_encoder(run)
        own, best = run.restore(tagging.shapes())
        model, params = build_model(run.files, head=False), own.pop("backbone")
        save_tensors(folder / TAGGER, flatten_dict(own, sep="/"))
        tagging.vocabulary.save(folder)
    else:
        model = run.model
        params, best = run.restore(parameter_shapes(model))

    mark = {"knows_nli": was_pretrained_on_nli(run.files)} if run.task == "entailment" else {}
    save_pretrained(folder, run.files.config | {MARK: mark}, model, params, run.tokenizer())
    if isinstance(model, Seq2Seq):
        search = Search(model.config.max_length, num_beams=run.config.model.num_beams)
        save_search(folder, model, search)
    best = {key: best[key] for key in ("step", "scores", "calibration")}
    record = ExportRecord(run.task, list(run.labels), _without_paths(run.config), best, finished)
    record.write(folder)
    return record


def _on_an_encoder(run: StoredRun) -> EncodedTagging:
    kind = TASKS[run.task].tagging
    if kind and issubclass(kind, EncodedTagging):
        tagging = kind.load(run)
        if isinstance(tagging.encoder, SentenceEncoder):
            return tagging
    raise InputError(
        f"{run.name} is a run of the {run.task} task, which trains no transformer, so there "
        "is nothing to export. The workdir itself can be copied to any machine."
    )


def _without_paths(config: ConfigDict) -> dict[str, Any]:
    """An export is passed on, and what its maker's files are called is no one else's business."""

    def is_private(key: str, value: str) -> bool:
        if key == "model.pretrained":
            return not _HUB_ID.fullmatch(value) or Path(value).exists()
        if key == "data.corpus":  # A train file replaces it.
            return value not in CORPORA or bool(config.data.train)
        return key in _FILE_KEYS or "/" in value

    kept = {
        key: "" if isinstance(value, str) and is_private(key, value) else value
        for key, value in flatten_dict(config.to_dict(), sep=".").items()
    }
    return unflatten_dict(kept, sep=".")
