"""Reads what make_references.py wrote, with no torch."""

import json
from pathlib import Path

import numpy as np
import safetensors.numpy
import tokenizers
from flax.traverse_util import flatten_dict

from deontic_jax.pretrained.loader import ARCHITECTURES, checkpoint_name

FOLDER = Path(__file__).parent
ENCODERS = ("bert", "roberta", "distilbert", "albert", "deberta")
CLASSIFIERS = (*ENCODERS, "bart-classifier", "gpt-neo")
GENERATORS = ("t5", "flan-t5", "bart")
SEARCHES = json.loads((FOLDER / "searches.json").read_text())


def expected(name):
    with np.load(FOLDER / name / "expected.npz") as arrays:
        return dict(arrays)


def inputs(name):
    arrays = expected(name)
    keys = ("input_ids", "attention_mask", "token_type_ids", "target_ids", "target_mask")
    return {key: arrays[key].astype(np.int32) for key in keys if key in arrays}


def config(name):
    return json.loads((FOLDER / name / "config.json").read_text())


def tensors(name):
    return safetensors.numpy.load_file(FOLDER / name / "model.safetensors")


def altered(name, folder, weights=None, **settings):
    """A copy of a checkpoint with other weights, or none if they are {}, and other settings."""
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config(name) | settings))
    if weights := tensors(name) if weights is None else weights:
        safetensors.numpy.save_file(weights, folder / "model.safetensors")
    return folder


def with_words(name, folder, words):
    """A copy of an encoder-decoder, with a tokenizer of these words."""
    is_bart = name == "bart"
    special = ["<s>", "<pad>", "</s>", "<unk>"] if is_bart else ["<pad>", "</s>", "<unk>"]
    ids = {token: i for i, token in enumerate([*special, *words])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.add_special_tokens(special)
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A </s>" if is_bart else "$A </s>", special_tokens=[(t, ids[t]) for t in special]
    )
    tokenizer.save(str(altered(name, folder) / "tokenizer.json"))
    return folder


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=0)


def assert_gradient_is_pytorchs(name, gradient):
    architecture, arrays = ARCHITECTURES[config(name)["model_type"]], expected(name)
    ours = {
        f"gradient/{checkpoint_name(architecture, path)}": leaf.T if "kernel" in path else leaf
        for path, leaf in flatten_dict(gradient, sep="/").items()
    }
    assert set(ours) == {key for key in arrays if key.startswith("gradient/")}
    for key, leaf in ours.items():
        assert_close(leaf, arrays[key])
