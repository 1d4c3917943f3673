"""Models for use in one's own JAX code."""

import os
from collections.abc import Sequence

import flax.linen as nn

from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.pipelines.tagger import Tagger
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.training.stored import open_model
from deontic_jax.training.workdir import Workdir


def load(
    name: str | os.PathLike[str],
    *,
    labels: Sequence[str] | None = None,
    head: bool = True,
    seed: int = 0,
) -> tuple[nn.Module, Params]:
    """A linen module and its float32 parameters, for `model.apply({"params": params}, ...)`.

    Args:
        name: A hub id, a Hugging Face folder, or a run's workdir for its best checkpoint.
        labels: Puts a new classifier with these outputs on a pretrained model.
        head: False gives a pretrained classifier's backbone, which returns hidden states.
        seed: Draws the new classifier's weights.
    """
    if not Workdir(name).holds_run():
        return load_pretrained(name, labels=labels, head=head, seed=seed)
    if labels is not None or not head:
        raise InputError(f"{name} is a run, which loads as it was trained. Drop labels and head.")
    if Workdir(name).run["task"] == "normmark":
        tagger = Tagger(name)
        return tagger.model, tagger.params
    model, params, _ = open_model(name)
    return model, params
