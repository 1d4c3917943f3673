"""Records what a new run is made from, and lets a begun run go on only if that is unchanged."""

import hashlib
import json
import tempfile
from pathlib import Path

import numpy as np
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.data.corpora import CORPORA
from deontic_jax.data.digests import value_digest
from deontic_jax.models.layers import Params
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.sources import corpus_files
from deontic_jax.runs.workdir import Workdir
from deontic_jax.training.task import Task

_SPLIT_NAMES = {"train": "training"}


def begin(task: Task, config: ConfigDict, workdir: Workdir, parses_norms: bool) -> Params:
    """Returns the initial parameters."""
    params, splits = task.initial_params(), dict(task.provenance.digests)
    frozen = _frozen_digest(task, params)
    if not workdir.holds_run():
        facts = {
            "labels": list(task.labels),
            "data_fingerprint": value_digest([splits["train"], splits["unlabelled"]]),
            "splits": splits,
            "frozen": frozen,
        }
        workdir.begin(config, facts, task.save_assets)
        return params

    run, assets = workdir.run, workdir.model_files()
    if "splits" in run:
        for split, digest in run["splits"].items():
            if splits.get(split) != digest:
                raise workdir.changed(f"The {_SPLIT_NAMES.get(split, split)} data")
        was_frozen = run["frozen"]
    else:  # It has no digests, so what it stored must serve.
        _check_assets(config.model.pretrained, assets, workdir)
        is_same = _examples_digest(task) == run["data_fingerprint"]
        if not (is_same or (parses_norms and _has_its_files(config, workdir))):
            raise workdir.changed("The training data")
        best, was_frozen = workdir.checkpoints("best"), frozen
        if best.step() is not None:
            was_frozen = _frozen_digest(task, best.restore(task.param_shapes())[0])
    if frozen != was_frozen:
        name = config.model.pretrained
        source = f"model.pretrained ({name})" if name else "`params`"
        raise workdir.changed(f"A frozen parameter of {source}")
    return params


def _frozen_digest(task: Task, params: Params) -> str:
    """Of the parameters that no checkpoint for resuming holds."""
    digest = hashlib.sha256()
    for path, leaf in sorted(flatten_dict(params, sep="/").items()):
        if path.startswith(task.provenance.given) and not task.learning_rate(path):
            digest.update(np.ascontiguousarray(leaf, np.float32).data)
    return digest.hexdigest()[:16]


def _examples_digest(task: Task) -> str:
    digest = hashlib.sha256()
    for example in task.examples:
        digest.update(repr(example).encode())
    return digest.hexdigest()[:16]


def _has_its_files(config: ConfigDict, workdir: Workdir) -> bool:
    """The user's files have digests and a corpus is fixed. A folder of sets has only its dates."""
    if config.data.train or config.data.corpus in CORPORA:
        return True
    began = (workdir.assets / "config.json").stat().st_mtime
    files = [path for _, path in corpus_files(flatten_dict(config.to_dict(), sep="."))]
    is_local = isinstance(workdir.path, Path)
    return is_local and all(path.stat().st_mtime <= began for path in files if path.exists())


def _check_assets(name: str, assets: ModelFiles, workdir: Workdir) -> None:
    if not assets.find("tokenizer.json"):  # The task has no pretrained model.
        return
    if ModelFiles(name).config != assets.config:
        raise workdir.changed(f"config.json of model.pretrained ({name})")
    if _tokenizer(name) != _tokenizer(assets.name):
        raise workdir.changed(f"The tokenizer of model.pretrained ({name})")


def _tokenizer(name: str) -> object:
    """As this release of the library writes it."""
    with tempfile.TemporaryDirectory() as scratch:
        Tokenizer.load(name).save(Path(scratch))
        return json.loads(Path(scratch, "tokenizer.json").read_bytes())
