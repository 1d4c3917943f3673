"""A linen module and its parameters as a Hugging Face folder: the loader in reverse."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import flax.linen as nn
import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict

from deontic_jax.data.json_files import write_json
from deontic_jax.models.decoding import Search
from deontic_jax.models.layers import Params
from deontic_jax.models.seq2seq import Seq2Seq
from deontic_jax.pretrained.architecture import Architecture, RawConfig
from deontic_jax.pretrained.loader import ARCHITECTURES, checkpoint_name
from deontic_jax.pretrained.tensors import Tensors
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.pretrained.vocabularies import import_transformers

# What a config.json says about the checkpoint that training began from, and is no longer true.
_STALE = {
    *("name_or_path", "torch_dtype", "auto_map", "custom_pipelines", "tokenizer_class"),
    *("id2label", "label2id", "num_labels", "problem_type", "finetuning_task"),
    *("task_specific_params", "prefix"),
}
_NOT_ONLY_FOR_SEARCH = {
    "use_cache",
    *(f"{x}_token_id" for x in ("pad", "bos", "eos", "decoder_start")),
}

WRITER = "deontic_jax"  # A key in the header of weights, which another program's saving drops.


def save_pretrained(
    folder: Path, raw: RawConfig, model: nn.Module, params: Params, tokenizer: Tokenizer
) -> None:
    """Writes a classifier, a generator or a bare encoder that was built from the config `raw`."""
    architecture, config = ARCHITECTURES[raw["model_type"]], _config(raw, model)
    is_generator = _kind(model) == "ForConditionalGeneration"
    tensors = _tensors(architecture, params, has_head=_kind(model) != "Model")
    if is_generator:
        architecture.complete(config, tensors)
    write_json(folder / "config.json", config)
    save_tensors(folder / "model.safetensors", tensors)
    tokenizer.save(folder)
    write_json(folder / "tokenizer_config.json", _tokenizer_config(config, model, tokenizer))


def save_search(folder: Path, model: Seq2Seq, search: Search) -> None:
    """Writes the settings with which transformers' `generate` searches as we do."""
    write_json(folder / "generation_config.json", dataclasses.asdict(search) | _token_ids(model))


def save_tensors(path: Path, tensors: Mapping[str, Any]) -> None:
    # safetensors writes an array's memory as it lies, which would undo a transposition.
    arrays = {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in tensors.items()}
    path.touch()
    mode = path.stat().st_mode
    try:
        safetensors.numpy.save_file(arrays, path, metadata={"format": "pt", WRITER: ""})
    except safetensors.SafetensorError as error:
        raise OSError(str(error)) from error
    path.chmod(mode)  # The library's own file is readable by its owner alone.


def _kind(model: nn.Module) -> str:
    """The end of the name of the model's class in transformers."""
    if hasattr(model, "labels"):
        return "ForSequenceClassification"
    return "ForConditionalGeneration" if isinstance(model, Seq2Seq) else "Model"


def _tensors(architecture: Architecture, params: Params, has_head: bool) -> Tensors:
    tensors = {}
    for path, leaf in flatten_dict(params, sep="/").items():
        name = checkpoint_name(architecture, path)
        if has_head and not path.startswith(architecture.unprefixed):
            name = f"{architecture.prefix}.{name}"
        tensors[name] = np.asarray(leaf).T if path.endswith("kernel") else np.asarray(leaf)
    return tensors


def _config(raw: RawConfig, model: nn.Module) -> dict[str, Any]:
    transformers = import_transformers()
    defaults = transformers.CONFIG_MAPPING[raw["model_type"]]()
    # Older checkpoints keep their search settings here. We never applied them.
    stale = _STALE | (set(vars(transformers.GenerationConfig())) - _NOT_ONLY_FOR_SEARCH)
    config = {key: value for key, value in raw.items() if key not in stale and key[:1] != "_"}
    config |= {
        "architectures": [type(defaults).__name__.removesuffix("Config") + _kind(model)],
        "dtype": "float32",
        "transformers_version": transformers.__version__,
    }
    if isinstance(model, Seq2Seq):
        config |= _token_ids(model)
    # Without a pad token, transformers takes one text at a time.
    pads = config.get("pad_token_id"), defaults.pad_token_id, config.get("eos_token_id"), 0
    config["pad_token_id"] = next(pad for pad in pads if pad is not None)
    if labels := getattr(model, "labels", None):
        config["id2label"] = {str(i): label for i, label in enumerate(labels)}
        config["label2id"] = {label: i for i, label in enumerate(labels)}
    return config


def _token_ids(model: Seq2Seq) -> dict[str, int]:
    start, end, pad = model.config.tokens
    return {"decoder_start_token_id": start, "eos_token_id": end, "pad_token_id": pad}


def _tokenizer_config(config: RawConfig, model: nn.Module, tokenizer: Tokenizer) -> dict[str, Any]:
    ids = {
        "pad_token": config["pad_token_id"],
        "eos_token": config.get("eos_token_id"),
        "unk_token": tokenizer.unknown_id,
    }
    types = ["token_type_ids"] if model.config.num_token_types > 1 else []
    return {
        # A family's own class would rebuild the tokenizer from its defaults, such as lower case.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", *types, "attention_mask"],
        "model_max_length": model.config.max_length,
        "split_special_tokens": True,
        "clean_up_tokenization_spaces": False,
        **{role: token for role, i in ids.items() if (token := tokenizer.token(i))},
    }
