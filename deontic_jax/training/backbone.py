"""How the `model` section of a config applies to a pretrained transformer."""

import dataclasses
import re
from typing import TypeVar

import flax.linen as nn
from ml_collections import ConfigDict

from deontic_jax.models.encoder import EncoderConfig

Module = TypeVar("Module", bound=nn.Module)


def backbone_is_trained(path: str, config: ConfigDict, encoder: EncoderConfig) -> bool:
    """Whether `config.model` lets a pretrained parameter change."""
    top = config.model.trainable_layers
    num_layers = 1 if encoder.share_layers else encoder.num_layers
    if layer := re.search(r"\blayer_(\d+)/", path):
        return top < 0 or int(layer[1]) >= num_layers - top
    return top < 0 and not config.model.freeze_embeddings


def as_configured(model: Module, config: ConfigDict) -> Module:
    """The transformer with the dtype and remat of `config.model`, which an export may lack."""
    dtype = "bfloat16" if config.model.get("dtype") == "bfloat16" else None
    remat = config.model.get("remat", False)
    return model.clone(config=dataclasses.replace(model.config, dtype=dtype, remat=remat))
