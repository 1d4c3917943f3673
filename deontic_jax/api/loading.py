"""Models for use in one's own JAX code."""

import os
from collections.abc import Sequence

import flax.linen as nn

from deontic_jax.models.layers import Params
from deontic_jax.runs.stored import open_model


def load(
    name: str | os.PathLike[str],
    *,
    labels: Sequence[str] | None = None,
    head: bool = True,
    seed: int = 0,
    dtype: str = "float32",
) -> tuple[nn.Module, Params]:
    """A linen module and its float32 parameters, for `model.apply({"params": params}, ...)`.

    Args:
        name: A hub id, a Hugging Face folder, an export, or a workdir for its best checkpoint.
        labels: Puts a new classifier with these outputs on a pretrained model.
        head: False gives a pretrained classifier's backbone, which returns hidden states.
        seed: Draws the new classifier's weights.
        dtype: "bfloat16" rounds the operands of the layers' products, and "auto" does where
            that is faster. The parameters and the outputs stay float32.
    """
    stored = open_model(name).in_dtype(dtype)
    if labels is not None or not head:
        return stored.refitted(labels=labels, head=head, seed=seed)
    if stored.task is None:
        return stored.model, stored.params
    from deontic_jax.api.tasks import entry_of  # Only our own runs need the table of tasks.

    return entry_of(stored).load(stored)
