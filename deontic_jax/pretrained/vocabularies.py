"""The tokenizer of an older checkpoint, which has a vocabulary and no tokenizer.json.

transformers knows how to assemble one, but never sees the model's own folder. It would call any of
its classes that a file there names, and some of those offer to run the folder's code, whatever
`trust_remote_code` says. Given a hub id, it would also ask the hub at every use.
"""

import os
import shutil
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import tokenizers

from deontic_jax.data.json_files import read_json, write_json
from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles

_VOCABULARIES = ("vocab.txt", "vocab.json", "spm.model", "spiece.model", "sentencepiece.bpe.model")
_COMPANIONS = ("merges.txt", "added_tokens.json")
_FAMILIES = "Albert Bart Bert DebertaV2 DistilBert GPT2 Roberta T5 XLMRoberta"
_CLASSES = {f"{name}Tokenizer{speed}" for name in _FAMILIES.split() for speed in ("", "Fast")}
_TOKEN_LISTS = ("added_tokens_decoder", "additional_special_tokens", "extra_special_tokens")


def assemble_tokenizer(files: ModelFiles) -> tokenizers.Tokenizer:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # The vocabulary comes last, so that a download that breaks off never leaves it in the
        # cache without its settings, where it would pass for a whole tokenizer.
        for name in ("tokenizer_config.json", "special_tokens_map.json"):
            if path := files.find(name, surely=name == "tokenizer_config.json"):
                write_json(folder / name, _plain_settings(read_json(path), files))
        for name in (*_COMPANIONS, *_VOCABULARIES):
            if path := files.find(name):
                shutil.copyfile(path, folder / name)
        lack = f"{files.name} has no tokenizer. Add the model's tokenizer.json to it."
        files.require(*_VOCABULARIES, otherwise=lack)
        named = {"tokenizer_class": files.config.get("tokenizer_class")}
        config = {"model_type": files.config.get("model_type"), **_plain_settings(named, files)}
        write_json(folder / "config.json", config)
        load = import_transformers().AutoTokenizer.from_pretrained
        return load(folder, trust_remote_code=False, local_files_only=True).backend_tokenizer


def import_transformers() -> ModuleType:
    """It takes seconds, so call this late."""
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")  # Its notice about PyTorch.
    import transformers

    return transformers


def _plain_settings(settings: dict[str, Any], files: ModelFiles) -> dict[str, Any]:
    """Switches, numbers, tokens and a known class. What is left out may name code or a file."""
    if (kind := settings.get("tokenizer_class")) and kind not in _CLASSES:
        raise InputError(
            f"{files.name} asks for the tokenizer class {kind!r}, which is not supported. "
            "Add the model's tokenizer.json to it."
        )
    return {
        key: value
        for key, value in settings.items()
        if isinstance(value, bool | int | float | None)
        or key.endswith("_token")
        or key in ("tokenizer_class", *_TOKEN_LISTS)
    }
