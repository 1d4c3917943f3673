"""A checkpoint's tensors by name, however they are stored."""

from pathlib import Path

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
import safetensors.numpy

from deontic_jax.data.json_files import read_json
from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles

Tensors = dict[str, np.ndarray]

_SAFETENSORS, _PYTORCH, _INDEX = "model.safetensors", "pytorch_model.bin", ".index.json"


def read_tensors(files: ModelFiles) -> Tensors:
    """Reads safetensors, whole or sharded, or failing that PyTorch's own format."""
    if path := files.find(_SAFETENSORS, _SAFETENSORS + _INDEX):
        read = _read_safetensors
    else:
        lack = f"{files.name} has no weights: expected {_SAFETENSORS} or {_PYTORCH}."
        path, read = files.require(_PYTORCH, _PYTORCH + _INDEX, otherwise=lack), _read_pytorch
    paths = _shards(files, path) if path.name.endswith(_INDEX) else [path]
    return {name: tensor for path in paths for name, tensor in read(path).items()}


def _shards(files: ModelFiles, index: Path) -> list[Path]:
    paths = []
    for shard in sorted(set(read_json(index).get("weight_map", {}).values())):
        lack = f"{files.name} lacks {shard}, which its index lists. Copy it again."
        if Path(shard).name != shard:  # It would lead out of the model's folder.
            raise InputError(lack)
        paths.append(files.require(shard, otherwise=lack))
    return paths


def _read_safetensors(path: Path) -> Tensors:
    try:
        return safetensors.numpy.load_file(path)
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Copy or download it again.") from error


def _read_pytorch(path: Path) -> Tensors:
    try:
        import torch
    except ImportError as error:
        raise InputError(
            f"{path} is in PyTorch's format, and the model has no safetensors. Install the "
            "reference extra (pip install '.[reference]') and run again: it is then converted."
        ) from error
    if [int(number) for number in torch.__version__.split(".")[:2]] < [2, 10]:
        raise InputError(  # CVE-2025-32434 and CVE-2026-24747
            f"{path} is in PyTorch's format, and PyTorch {torch.__version__} could run code from "
            "it. Install 2.10 or newer (pip install '.[reference]')."
        )
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)  # Runs none of its code.
        return {
            name: (tensor.float() if tensor.is_floating_point() else tensor).detach().numpy()
            for name, tensor in state.items()
        }
    except Exception as error:
        raise InputError(f"{path} is damaged, or holds more than plain tensors.") from error
