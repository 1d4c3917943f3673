"""The encoder families: each one's config.json and tensor names in our terms."""

import dataclasses
from collections.abc import Callable, Mapping

from deontic_jax.errors import InputError
from deontic_jax.models.classifier import Classifier
from deontic_jax.models.encoder import Encoder, EncoderConfig
from deontic_jax.models.layers import ACTIVATIONS
from deontic_jax.pretrained.architecture import Architecture, RawConfig, require


def _bert(raw: RawConfig) -> EncoderConfig:
    require(raw, "position_embedding_type", "absolute")
    require(raw, "is_decoder", False)
    return EncoderConfig(
        vocab_size=raw["vocab_size"],
        hidden_size=raw["hidden_size"],
        inner_size=raw["intermediate_size"],
        num_layers=raw["num_hidden_layers"],
        num_heads=raw["num_attention_heads"],
        max_length=raw["max_position_embeddings"],
        activation=require(raw, "hidden_act", *ACTIVATIONS),
        norm_epsilon=raw.get("layer_norm_eps", 1e-12),
        dropout=raw.get("hidden_dropout_prob", 0.1),
        attention_dropout=raw.get("attention_probs_dropout_prob", 0.1),
        num_token_types=raw.get("type_vocab_size", 2),
    )


def _roberta(raw: RawConfig) -> EncoderConfig:
    config, first = _bert(raw), raw.get("pad_token_id", 1) + 1
    return dataclasses.replace(config, first_position=first, max_length=config.max_length - first)


def _distilbert(raw: RawConfig) -> EncoderConfig:
    return EncoderConfig(
        vocab_size=raw["vocab_size"],
        hidden_size=raw["dim"],
        inner_size=raw["hidden_dim"],
        num_layers=raw["n_layers"],
        num_heads=raw["n_heads"],
        max_length=raw["max_position_embeddings"],
        activation=require(raw, "activation", *ACTIVATIONS),
        dropout=raw.get("dropout", 0.1),
        attention_dropout=raw.get("attention_dropout", 0.1),
        num_token_types=0,
        without_dropout="attention",
    )


def _albert(raw: RawConfig) -> EncoderConfig:
    require(raw, "num_hidden_groups", 1)
    require(raw, "inner_group_num", 1)
    config = _bert({"hidden_act": "gelu_new", **raw})
    return dataclasses.replace(
        config,
        embedding_size=raw["embedding_size"],
        share_layers=True,
        without_dropout="feed_forward",
    )


def _deberta(raw: RawConfig) -> EncoderConfig:
    # Version 3 shares its model_type with version 2, which has other values here.
    terms = raw.get("pos_att_type") or []
    terms = terms.split("|") if isinstance(terms, str) else terms
    is_version_3 = (
        raw.get("relative_attention")
        and raw.get("share_att_key")
        and not raw.get("position_biased_input", True)
        and not raw.get("conv_kernel_size")
        and raw.get("norm_rel_ebd") == "layer_norm"
        and raw.get("position_buckets", 0) > 0
        and sorted(terms) == ["c2p", "p2c"]
    )
    if not is_version_3:
        raise InputError("of the DeBERTa models, only version 3 is supported")
    require(raw, "max_relative_positions", -1, raw["max_position_embeddings"])
    require(raw, "pooler_hidden_act", "gelu")
    config = _bert({"layer_norm_eps": 1e-7, "type_vocab_size": 0, **raw})
    return dataclasses.replace(config, relative_buckets=raw["position_buckets"])


_EMBEDDINGS = {
    "embeddings/words": "embeddings.word_embeddings",
    "embeddings/positions": "embeddings.position_embeddings",
    "embeddings/token_types": "embeddings.token_type_embeddings",
    "embeddings/norm": "embeddings.LayerNorm",
}
_BERT = _EMBEDDINGS | {
    "layer_{}/attention/query": "encoder.layer.{}.attention.self.query",
    "layer_{}/attention/key": "encoder.layer.{}.attention.self.key",
    "layer_{}/attention/value": "encoder.layer.{}.attention.self.value",
    "layer_{}/attention_output": "encoder.layer.{}.attention.output.dense",
    "layer_{}/attention_norm": "encoder.layer.{}.attention.output.LayerNorm",
    "layer_{}/feed_forward/up": "encoder.layer.{}.intermediate.dense",
    "layer_{}/feed_forward/down": "encoder.layer.{}.output.dense",
    "layer_{}/feed_forward_norm": "encoder.layer.{}.output.LayerNorm",
    "head/pooler": "pooler.dense",
    "head/output": "classifier",
}
_ROBERTA = _BERT | {"head/pooler": "classifier.dense", "head/output": "classifier.out_proj"}
_DEBERTA = _BERT | {
    "layer_{}/attention/query": "encoder.layer.{}.attention.self.query_proj",
    "layer_{}/attention/key": "encoder.layer.{}.attention.self.key_proj",
    "layer_{}/attention/value": "encoder.layer.{}.attention.self.value_proj",
    "offsets": "encoder.rel_embeddings",
    "offsets_norm": "encoder.LayerNorm",
}
_DISTILBERT = _EMBEDDINGS | {
    "layer_{}/attention/query": "transformer.layer.{}.attention.q_lin",
    "layer_{}/attention/key": "transformer.layer.{}.attention.k_lin",
    "layer_{}/attention/value": "transformer.layer.{}.attention.v_lin",
    "layer_{}/attention_output": "transformer.layer.{}.attention.out_lin",
    "layer_{}/attention_norm": "transformer.layer.{}.sa_layer_norm",
    "layer_{}/feed_forward/up": "transformer.layer.{}.ffn.lin1",
    "layer_{}/feed_forward/down": "transformer.layer.{}.ffn.lin2",
    "layer_{}/feed_forward_norm": "transformer.layer.{}.output_layer_norm",
    "head/pooler": "pre_classifier",
    "head/output": "classifier",
}
_ALBERT_LAYER = "encoder.albert_layer_groups.{}.albert_layers.0"
_ALBERT = _EMBEDDINGS | {
    "embeddings/projection": "encoder.embedding_hidden_mapping_in",
    "layer_{}/attention/query": f"{_ALBERT_LAYER}.attention.query",
    "layer_{}/attention/key": f"{_ALBERT_LAYER}.attention.key",
    "layer_{}/attention/value": f"{_ALBERT_LAYER}.attention.value",
    "layer_{}/attention_output": f"{_ALBERT_LAYER}.attention.dense",
    "layer_{}/attention_norm": f"{_ALBERT_LAYER}.attention.LayerNorm",
    "layer_{}/feed_forward/up": f"{_ALBERT_LAYER}.ffn",
    "layer_{}/feed_forward/down": f"{_ALBERT_LAYER}.ffn_output",
    "layer_{}/feed_forward_norm": f"{_ALBERT_LAYER}.full_layer_layer_norm",
    "head/pooler": "pooler",
    "head/output": "classifier",
}


def _family(
    prefix: str,
    read_config: Callable[[RawConfig], EncoderConfig],
    names: Mapping[str, str],
    head_activation: str,
    head_dropout_key: str,
    pretraining: tuple[str, ...],
    unprefixed: str = "head/",
    input_dropout: Callable[[RawConfig, float], float] = lambda raw, dropout: 0.0,
) -> Architecture:
    def classifier(raw: RawConfig, labels: tuple[str, ...]) -> Classifier:
        config, dropout = read_config(raw), raw.get(head_dropout_key)
        dropout = config.dropout if dropout is None else dropout
        return Classifier(config, labels, head_activation, dropout, input_dropout(raw, dropout))

    buffers = ("embeddings.position_ids", "embeddings.token_type_ids")
    return Architecture(
        prefix,
        lambda raw: Encoder(read_config(raw)),
        classifier,
        names,
        buffers + pretraining,
        unprefixed=(unprefixed,),
    )


_ROBERTA_FAMILY = _family(
    "roberta",
    _roberta,
    _ROBERTA,
    "tanh",
    "classifier_dropout",
    ("lm_head.", "pooler."),
    input_dropout=lambda raw, dropout: dropout,
)
ENCODERS = {
    "bert": _family("bert", _bert, _BERT, "tanh", "classifier_dropout", ("cls.",), "head/output"),
    "roberta": _ROBERTA_FAMILY,
    "xlm-roberta": _ROBERTA_FAMILY,
    "distilbert": _family(
        "distilbert", _distilbert, _DISTILBERT, "relu", "seq_classif_dropout", ("vocab_",)
    ),
    "albert": _family(
        "albert",
        _albert,
        _ALBERT,
        "tanh",
        "classifier_dropout_prob",
        ("predictions.", "sop_classifier."),
        "head/output",
    ),
    "deberta-v2": _family(
        "deberta",
        _deberta,
        _DEBERTA,
        "gelu",
        "cls_dropout",
        ("lm_predictions.", "mask_predictions.", "cls.", "embeddings.position_embeddings."),
        input_dropout=lambda raw, dropout: raw.get("pooler_dropout", 0.0),
    ),
}
