"""What the loader and the exporter must know about a family of checkpoints."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import flax.linen as nn

from deontic_jax.errors import InputError
from deontic_jax.pretrained.tensors import Tensors

RawConfig = Mapping[str, Any]  # A config.json.


@dataclasses.dataclass(frozen=True)
class Architecture:
    prefix: str  # What a checkpoint with a head puts before its backbone's names.
    backbone: Callable[[RawConfig], nn.Module]
    classifier: Callable[[RawConfig, tuple[str, ...]], nn.Module] | None
    names: Mapping[str, str]  # Our module's path to the checkpoint's; {} is a layer's number.
    unused: tuple[str, ...] = ()  # Beginnings of the names that may be left over.
    # Brings tensors that may be stored in several ways into the one that `names` expects.
    tidy: Callable[[RawConfig, Tensors], None] = lambda raw, tensors: None
    # Beginnings of our paths whose tensors a checkpoint with a head stores without the prefix.
    unprefixed: tuple[str, ...] = ("head/",)
    # Adds to an exported generator's config.json and tensors what transformers expects there.
    complete: Callable[[dict[str, Any], Tensors], None] = lambda raw, tensors: None


def require(raw: RawConfig, key: str, *supported: Any) -> Any:
    """A setting that we implement only some values of. The first is transformers' default."""
    value = raw.get(key, supported[0])
    if value not in supported:
        choices = " or ".join(map(repr, supported))
        raise InputError(f"{key}={value!r} in its config.json is not supported, only {choices}")
    return value
