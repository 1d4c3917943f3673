"""What the commands do with any tagger."""

import functools
from pathlib import Path
from typing import Any

import flax.linen as nn
from flax.traverse_util import flatten_dict

from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.pretrained.exporter import save_tensors
from deontic_jax.pretrained.loader import build_model
from deontic_jax.runs.exports import TAGGER
from deontic_jax.runs.stored import StoredModel, StoredRun
from deontic_jax.tagging.splits import dialogues_of, require_labels
from deontic_jax.tagging.tagger import Tagger, evaluate_tagger
from deontic_jax.tagging.task import Method, TaggingTask
from deontic_jax.training.entry import Entry, Scoring
from deontic_jax.training.seen import with_unseen
from deontic_jax.training.splits import rows_to_score
from deontic_jax.training.task import Evaluation


def tagger_entry(method: Method) -> Entry:
    return Entry(
        build=functools.partial(TaggingTask, method),
        evaluate=_evaluate,
        export=functools.partial(_export, method),
        load=_load,
        check_config=method.check_config,
        check_inputs=method.encoder.check,
        build_without_weights=functools.partial(TaggingTask, method, dry_run=True),
    )


def _evaluate(stored: StoredModel, scoring: Scoring) -> Evaluation:
    kind = dialogues_of(stored.config.get("data", {}))
    dialogues = rows_to_score(stored, scoring, kind)
    name = str(scoring.file.path) if scoring.file else scoring.split
    require_labels(dialogues, name, "score", " `deontic tag` needs none.")
    tagger = Tagger(stored.name, labels=scoring.descriptions, dtype=scoring.dtype)
    score = functools.partial(evaluate_tagger, tagger, name=name)
    return with_unseen(score, dialogues, stored, kind, is_own=not scoring.file)


def _export(method: Method, run: StoredRun, folder: Path) -> dict[str, Any]:
    if not method.encoder.is_exported:
        raise InputError(
            f"{run.name} is a run of the {run.task} task, which trains no transformer, so there "
            "is nothing to export. The workdir itself can be copied to any machine."
        )
    model = method.load(run)
    own, best = run.restore(model.shapes())
    run.save_transformer(folder, build_model(run.files, head=False), own.pop("backbone"))
    save_tensors(folder / TAGGER, flatten_dict(own, sep="/"))
    model.encoder.vocabulary.save(folder)
    return best


def _load(stored: StoredModel) -> tuple[nn.Module, Params]:
    tagger = Tagger(stored.name)
    return tagger.model, tagger.params
