"""A classifier in ONNX Runtime. It is exported from the PyTorch model once, into the cache."""

import contextlib
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from deontic_jax.data.cache import cache_dir


def session(network: Any, tokenizer: Any, name: str, is_int8: bool) -> Callable[[Any], np.ndarray]:
    """From a batch to its logits, with all of the runtime's own optimizations."""
    import onnxruntime

    folder = cache_dir() / "benchmarks" / "onnx" / hashlib.sha256(name.encode()).hexdigest()[:16]
    wide = _kept(folder / "float32.onnx", lambda path: _export(network, tokenizer, path))
    file = _kept(folder / "int8.onnx", lambda path: _quantize(wide, path)) if is_int8 else wide
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    device = "CUDA" if network.device.type == "cuda" else "CPU"
    runtime = onnxruntime.InferenceSession(file, options, [f"{device}ExecutionProvider"])
    inputs = [each.name for each in runtime.get_inputs()]
    return lambda batch: runtime.run(None, {key: batch[key].cpu().numpy() for key in inputs})[0]


def _kept(path: Path, write: Callable[[Path], None]) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.redirect_stdout(sys.stderr):
            write(draft := path.with_stem("draft"))
        draft.rename(path)
    return path


def _export(network: Any, tokenizer: Any, path: Path) -> None:
    texts = ["Sam eats bread.", "Sam eats.", "Sam"], ["Sam is eating."] * 3
    batch = dict(tokenizer(*texts, padding=True, return_tensors="pt").to(network.device))
    axes = dict.fromkeys(batch, {0: "rows", 1: "tokens"})
    torch.onnx.export(
        network, (), path, kwargs=batch, dynamic_shapes=axes, external_data=False, verbose=False
    )


def _quantize(wide: Path, path: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load(wide)
    del model.graph.value_info[:]  # The quantizer infers the shapes itself.
    # Without VNNI, the full range overflows.
    quantize_dynamic(model, path, ["MatMul"], per_channel=True, reduce_range=True)
