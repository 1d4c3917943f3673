"""A model by name, whether that is a hub id, a Hugging Face folder or a run's workdir."""

import os
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from deontic_jax.models.layers import Params
from deontic_jax.pretrained.loader import build_model, load_pretrained, parameter_shapes
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.training.task import Calibration
from deontic_jax.training.workdir import Workdir


class StoredModel(NamedTuple):
    model: nn.Module
    params: Params
    calibration: Calibration  # Empty unless it comes from a run.


def open_model(name: str | os.PathLike[str]) -> StoredModel:
    """For a workdir, the checkpoint that did best on dev."""
    workdir = Workdir(name)
    if not workdir.holds_run():
        return StoredModel(*load_pretrained(name), {})
    model = build_model(workdir.model_files(), labels=workdir.run["labels"] or None)
    params, record = workdir.checkpoints("best").restore(parameter_shapes(model))
    return StoredModel(model, jax.tree.map(jnp.asarray, params), record["calibration"])


def load_tokenizer(name: str | os.PathLike[str]) -> Tokenizer:
    """The tokenizer of a hub id, a Hugging Face folder or a run's workdir."""
    workdir = Workdir(name)
    return Tokenizer.load(workdir.model_files().name if workdir.holds_run() else name)
