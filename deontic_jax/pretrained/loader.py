"""A Hugging Face checkpoint as a linen module and its parameter tree, checked both ways."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from deontic_jax.errors import InputError
from deontic_jax.models.layers import INITIALIZER, Params, parameter_shapes
from deontic_jax.pretrained.architecture import Architecture
from deontic_jax.pretrained.decoders import DECODERS
from deontic_jax.pretrained.encoder_decoders import ENCODER_DECODERS
from deontic_jax.pretrained.encoders import ENCODERS
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.tensors import Tensors, read_tensors

ARCHITECTURES: dict[str, Architecture] = ENCODERS | DECODERS | ENCODER_DECODERS

_LEAF_NAMES = {"kernel": "weight", "embedding": "weight", "scale": "weight", "bias": "bias"}
_LAYER_NUMBER = re.compile(r"(?<=layer_)\d+")


def load_pretrained(
    name: str | os.PathLike[str],
    *,
    labels: Sequence[str] | None = None,
    head: bool = True,
    seed: int = 0,
) -> tuple[nn.Module, Params]:
    """Loads a folder or a hub id, which may end in @REVISION, in float32.

    A classifier's checkpoint gives that classifier, or with `head=False` its backbone; any other
    gives its backbone. `labels` puts a new head on either, drawn from `seed`.
    """
    files = ModelFiles(name)
    model = build_model(files, labels=labels, head=head)
    architecture = _architecture(files)
    tensors = _plain_names(read_tensors(files), architecture.prefix)
    with _naming(files):
        architecture.tidy(files.config, tensors)

    params, missing = {}, []
    for path, expected in flatten_dict(parameter_shapes(model), sep="/").items():
        theirs = checkpoint_name(architecture, path)
        # A pretrained pooler is worth keeping under new labels; an output layer is not.
        is_new = path.startswith("head/output" if theirs in tensors else "head/")
        if labels is not None and is_new:
            params[path] = _new_weights(path, expected.shape, jax.random.key(seed))
        elif theirs not in tensors:
            missing.append(theirs)
        else:
            tensor, is_transposed = tensors.pop(theirs), path.endswith("kernel")
            shape = expected.shape[::-1] if is_transposed else expected.shape
            _check(tensor, shape, f"{files.name}: {theirs}")
            params[path] = jnp.asarray(tensor.T if is_transposed else tensor).astype(jnp.float32)

    unused = architecture.unused
    if labels is not None or not hasattr(model, "labels"):  # The checkpoint's head is left behind.
        heads = (theirs for ours, theirs in architecture.names.items() if ours.startswith("head/"))
        unused += tuple(f"{theirs}." for theirs in heads)
    unexpected = [name for name in tensors if not name.startswith(unused)]
    for fault, names in (("lacks", missing), ("has unexpected", unexpected)):
        if names:
            raise InputError(
                f"{files.name} {fault} tensors ({len(names)}): {', '.join(sorted(names)[:4])}. "
                "Check that the weights and config.json belong together."
            )
    return model, unflatten_dict(params, sep="/")


def build_model(
    files: ModelFiles, *, labels: Sequence[str] | None = None, head: bool = True
) -> nn.Module:
    """The module that a config.json describes, without its weights."""
    architecture, raw = _architecture(files), files.config
    classes = raw.get("architectures") or ()
    with _naming(files):
        if labels is None and head and any(c.endswith("SequenceClassification") for c in classes):
            by_id = raw.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
            labels = [by_id[str(i)] for i in range(len(by_id))]
        if labels is None:
            return architecture.backbone(raw)
        if architecture.classifier is None:
            raise InputError("this architecture cannot serve as a classifier")
        return architecture.classifier(raw, tuple(labels))


def random_params(model: nn.Module, seed: int) -> Params:
    """The parameters before any pretraining."""
    return jax.jit(model.init)(jax.random.key(seed), np.zeros((1, 2), np.int32))["params"]


def checkpoint_name(architecture: Architecture, path: str) -> str:
    """The checkpoint's name, without its prefix, for the parameter at one of our paths."""
    module, leaf = path.removeprefix("backbone/").rsplit("/", 1)
    pattern = architecture.names[_LAYER_NUMBER.sub("{}", module)]
    return f"{pattern.format(*_LAYER_NUMBER.findall(module))}.{_LEAF_NAMES[leaf]}"


@contextlib.contextmanager
def _naming(files: ModelFiles) -> Iterator[None]:
    """Puts the model's name on a family's complaint."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"Cannot load {files.name}: its config.json lacks {error}.") from error
    except InputError as error:
        raise InputError(f"Cannot load {files.name}: {error}. Choose another model.") from error


def _architecture(files: ModelFiles) -> Architecture:
    model_type = files.config.get("model_type")
    if model_type not in ARCHITECTURES:
        raise InputError(
            f"{files.name} has the unsupported architecture {model_type!r}. "
            f"Choose a model of one of these types: {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[model_type]


def _plain_names(tensors: Tensors, prefix: str) -> Tensors:
    def plain(name: str) -> str:
        name = name.removeprefix(f"{prefix}.")
        return re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", name))

    return {plain(name): tensor for name, tensor in tensors.items()}


def _check(tensor: np.ndarray, shape: tuple[int, ...], where: str) -> None:
    if not jnp.issubdtype(tensor.dtype, jnp.floating):
        raise InputError(f"{where} holds {tensor.dtype}. Choose a model that is not quantized.")
    if tensor.shape != shape:
        raise InputError(
            f"{where} has shape {tensor.shape}, but its config.json implies {shape}. "
            "The weights and the config do not belong together."
        )


def _new_weights(path: str, shape: tuple[int, ...], key: jax.Array) -> jax.Array:
    if path.endswith("bias"):
        return jnp.zeros(shape)
    return INITIALIZER(jax.random.fold_in(key, path.startswith("head/output")), shape, jnp.float32)
