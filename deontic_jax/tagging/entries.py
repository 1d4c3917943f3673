"""What the commands do with any tagger."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import flax.linen as nn
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.models.pooling import SentenceEncoder
from deontic_jax.pretrained.exporter import save_tensors
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model
from deontic_jax.runs.exports import TAGGER
from deontic_jax.runs.stored import StoredModel, StoredRun
from deontic_jax.tagging.encoded_tagging import EncodedTagging, pretrained_encoder
from deontic_jax.tagging.encoded_task import EncodedTask
from deontic_jax.tagging.splits import DIALOGUES, require_labels
from deontic_jax.tagging.tagger import Tagger, evaluate_tagger, tagging_of
from deontic_jax.training.entry import Entry, Scoring
from deontic_jax.training.splits import rows_to_score
from deontic_jax.training.task import Evaluation, Task


def tagger_entry(build: Callable[[ConfigDict], Task], **more: Any) -> Entry:
    return Entry(build, _evaluate, _export, _load, **more)


def on_an_encoder(task: Callable[[ConfigDict], EncodedTask]) -> Entry:
    return tagger_entry(
        lambda config: task(config).with_encodings(),
        check_inputs=lambda config: pretrained_encoder(config, ModelFiles(config.model.pretrained)),
        build_without_weights=lambda config: task(config).without_weights(),
    )


def _evaluate(stored: StoredModel, scoring: Scoring) -> Evaluation:
    dialogues = rows_to_score(stored, scoring, DIALOGUES)
    name = str(scoring.file.path) if scoring.file else scoring.split
    require_labels(dialogues, name, "score", " `deontic tag` needs none.")
    return evaluate_tagger(Tagger(stored.name), dialogues, name)


def _export(run: StoredRun, folder: Path) -> dict[str, Any]:
    kind = tagging_of(run.task)
    tagging = kind.load(run) if issubclass(kind, EncodedTagging) else None
    if not (tagging and isinstance(tagging.encoder, SentenceEncoder)):
        raise InputError(
            f"{run.name} is a run of the {run.task} task, which trains no transformer, so there "
            "is nothing to export. The workdir itself can be copied to any machine."
        )
    own, best = run.restore(tagging.shapes())
    run.save_transformer(folder, build_model(run.files, head=False), own.pop("backbone"))
    save_tensors(folder / TAGGER, flatten_dict(own, sep="/"))
    tagging.vocabulary.save(folder)
    return best


def _load(stored: StoredModel) -> tuple[nn.Module, Params]:
    tagger = Tagger(stored.name)
    return tagger.model, tagger.params
