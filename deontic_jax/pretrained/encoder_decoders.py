"""T5 and BART: each one's config.json and tensor names in our terms."""

from typing import Any

import numpy as np

from deontic_jax.errors import InputError
from deontic_jax.models.bart import Bart, BartClassifier
from deontic_jax.models.decoding import SpecialTokens
from deontic_jax.models.layers import ACTIVATIONS
from deontic_jax.models.seq2seq import Seq2SeqConfig
from deontic_jax.models.t5 import T5, T5Config
from deontic_jax.pretrained.architecture import Architecture, RawConfig, require
from deontic_jax.pretrained.tensors import Tensors

_T5_ACTIVATIONS = {"relu": "relu", "gated-gelu": "gelu_new"}
_WORDS, _OUTPUT = "shared.weight", "lm_head.weight"
_STACKS_WORDS = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


def _t5(raw: RawConfig) -> T5Config:
    feed_forward = require(raw, "feed_forward_proj", *_T5_ACTIVATIONS)
    pad, dropout = raw.get("pad_token_id", 0), raw.get("dropout_rate", 0.1)
    start = raw.get("decoder_start_token_id")
    return T5Config(
        vocab_size=raw["vocab_size"],
        hidden_size=raw["d_model"],
        inner_size=raw["d_ff"],
        num_layers=raw["num_layers"],
        num_decoder_layers=raw.get("num_decoder_layers") or raw["num_layers"],
        num_heads=raw["num_heads"],
        head_size=raw["d_kv"],
        activation=require(raw, "dense_act_fn", _T5_ACTIVATIONS[feed_forward]),
        is_gated=feed_forward.startswith("gated"),
        is_tied=_t5_is_tied(raw),
        norm_epsilon=raw.get("layer_norm_epsilon", 1e-6),
        dropout=dropout,
        attention_dropout=dropout,
        num_token_types=0,
        relative_buckets=raw.get("relative_attention_num_buckets", 32),
        max_distance=raw.get("relative_attention_max_distance", 128),
        tokens=SpecialTokens(pad if start is None else start, raw.get("eos_token_id", 1), pad),
    )


def _t5_is_tied(raw: RawConfig) -> bool:
    # transformers 5 writes that every T5 is tied, and tells the two forms apart by the second key.
    return raw.get("tie_word_embeddings", True) and raw.get("scale_decoder_outputs", True)


def _bart(raw: RawConfig) -> Seq2SeqConfig:
    for key in ("scale_embedding", "normalize_before", "add_final_layer_norm"):
        require(raw, key, False)
    require(raw, "tie_word_embeddings", True)
    require(raw, "decoder_attention_heads", raw["encoder_attention_heads"])
    require(raw, "decoder_ffn_dim", raw["encoder_ffn_dim"])
    return Seq2SeqConfig(
        vocab_size=raw["vocab_size"],
        hidden_size=raw["d_model"],
        inner_size=raw["encoder_ffn_dim"],
        num_layers=raw["encoder_layers"],
        num_decoder_layers=raw["decoder_layers"],
        num_heads=raw["encoder_attention_heads"],
        max_length=raw["max_position_embeddings"],
        activation=require(raw, "activation_function", *ACTIVATIONS),
        norm_epsilon=1e-5,
        dropout=raw.get("dropout", 0.1),
        attention_dropout=raw.get("attention_dropout", 0.0),
        num_token_types=0,
        first_position=2,
        tokens=SpecialTokens(
            raw.get("decoder_start_token_id", 2),
            raw.get("eos_token_id", 2),
            raw.get("pad_token_id", 1),
        ),
    )


def _bart_classifier(raw: RawConfig, labels: tuple[str, ...]) -> BartClassifier:
    return BartClassifier(_bart(raw), labels, raw.get("classifier_dropout") or 0.0)


def _merge_tied(tensors: Tensors, names: tuple[str, ...]) -> None:
    """A checkpoint may store the word embeddings under any of their names, or under several."""
    for name in filter(tensors.__contains__, names):
        copy = tensors.pop(name)
        if not np.array_equal(tensors.setdefault(_WORDS, copy), copy):
            raise InputError(f"its config.json ties {name} to {_WORDS}, but the two differ")


def _tidy_t5(raw: RawConfig, tensors: Tensors) -> None:
    _merge_tied(tensors, (*_STACKS_WORDS, _OUTPUT) if _t5_is_tied(raw) else _STACKS_WORDS)
    if not _t5_is_tied(raw) and raw.get("tie_word_embeddings", True) and _WORDS in tensors:
        tensors.setdefault(_OUTPUT, tensors[_WORDS])  # Tied after all, but not scaled.


def _tidy_bart(raw: RawConfig, tensors: Tensors) -> None:
    _merge_tied(tensors, (*_STACKS_WORDS, _OUTPUT))
    if np.any(tensors.pop("final_logits_bias", 0)):  # A buffer that training never changes.
        raise InputError("a final_logits_bias other than zero is not supported")


def _complete_t5(raw: dict[str, Any], tensors: Tensors) -> None:
    # An output layer that began as a copy of the words has since been trained apart from them.
    raw["tie_word_embeddings"] = raw["scale_decoder_outputs"] = _OUTPUT not in tensors


def _complete_bart(raw: dict[str, Any], tensors: Tensors) -> None:
    tensors["final_logits_bias"] = np.zeros((1, raw["vocab_size"]), np.float32)


def _t5_names(stack: str, attentions: dict[str, str]) -> dict[str, str]:
    ours, block = f"{stack}/layer_{{}}", f"{stack}.block.{{}}.layer"
    feed_forward = f"{block}.{len(attentions)}"
    names = {
        f"{stack}/offsets": f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias",
        f"{stack}/norm": f"{stack}.final_layer_norm",
        f"{ours}/feed_forward_norm": f"{feed_forward}.layer_norm",
        f"{ours}/feed_forward/up": f"{feed_forward}.DenseReluDense.wi",
        f"{ours}/feed_forward/gate": f"{feed_forward}.DenseReluDense.wi_0",
        f"{ours}/feed_forward/gated": f"{feed_forward}.DenseReluDense.wi_1",
        f"{ours}/feed_forward/down": f"{feed_forward}.DenseReluDense.wo",
    }
    for i, (attention, theirs) in enumerate(attentions.items()):
        names |= {
            f"{ours}/{attention}_norm": f"{block}.{i}.layer_norm",
            f"{ours}/{attention}/query": f"{block}.{i}.{theirs}.q",
            f"{ours}/{attention}/key": f"{block}.{i}.{theirs}.k",
            f"{ours}/{attention}/value": f"{block}.{i}.{theirs}.v",
            f"{ours}/{attention}_output": f"{block}.{i}.{theirs}.o",
        }
    return names


def _bart_names(stack: str, attentions: dict[str, str]) -> dict[str, str]:
    ours, layer = f"{stack}/layer_{{}}", f"{stack}.layers.{{}}"
    names = {
        f"{stack}/positions": f"{stack}.embed_positions",
        f"{stack}/norm": f"{stack}.layernorm_embedding",
        f"{ours}/feed_forward/up": f"{layer}.fc1",
        f"{ours}/feed_forward/down": f"{layer}.fc2",
        f"{ours}/feed_forward_norm": f"{layer}.final_layer_norm",
    }
    for attention, theirs in attentions.items():
        names |= {
            f"{ours}/{attention}/query": f"{layer}.{theirs}.q_proj",
            f"{ours}/{attention}/key": f"{layer}.{theirs}.k_proj",
            f"{ours}/{attention}/value": f"{layer}.{theirs}.v_proj",
            f"{ours}/{attention}_output": f"{layer}.{theirs}.out_proj",
            f"{ours}/{attention}_norm": f"{layer}.{theirs}_layer_norm",
        }
    return names


_T5 = {
    "words": "shared",
    **_t5_names("encoder", {"attention": "SelfAttention"}),
    **_t5_names("decoder", {"attention": "SelfAttention", "cross_attention": "EncDecAttention"}),
    "output": "lm_head",
}
_BART = {
    "words": "shared",
    **_bart_names("encoder", {"attention": "self_attn"}),
    **_bart_names("decoder", {"attention": "self_attn", "cross_attention": "encoder_attn"}),
    "head/pooler": "classification_head.dense",
    "head/output": "classification_head.out_proj",
}

ENCODER_DECODERS = {
    "t5": Architecture(
        prefix="transformer",
        backbone=lambda raw: T5(_t5(raw)),
        classifier=None,
        names=_T5,
        unused=("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.",),
        tidy=_tidy_t5,
        unprefixed=("",),
        complete=_complete_t5,
    ),
    "bart": Architecture(
        prefix="model",
        backbone=lambda raw: Bart(_bart(raw)),
        classifier=_bart_classifier,
        names=_BART,
        unused=("encoder.version", "decoder.version"),
        tidy=_tidy_bart,
        complete=_complete_bart,
    ),
}
