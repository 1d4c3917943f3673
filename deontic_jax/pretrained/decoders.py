"""GPT-Neo: its config.json and tensor names in our terms."""

from deontic_jax.errors import InputError
from deontic_jax.models.gpt_neo import GptNeo, GptNeoClassifier, GptNeoConfig
from deontic_jax.models.layers import ACTIVATIONS
from deontic_jax.pretrained.architecture import Architecture, RawConfig, require
from deontic_jax.pretrained.tensors import Tensors


def _gpt_neo(raw: RawConfig) -> GptNeoConfig:
    kinds = [kind for cycle, times in raw["attention_types"] for kind in cycle * times]
    if len(kinds) != raw["num_layers"] or not set(kinds) <= {"global", "local"}:
        raise InputError("attention_types in its config.json must call each layer global or local")
    return GptNeoConfig(
        vocab_size=raw["vocab_size"],
        hidden_size=raw["hidden_size"],
        inner_size=raw.get("intermediate_size") or 4 * raw["hidden_size"],
        num_layers=raw["num_layers"],
        num_heads=raw["num_heads"],
        max_length=raw["max_position_embeddings"],
        activation=require(raw, "activation_function", "gelu_new", *ACTIVATIONS),
        norm_epsilon=raw.get("layer_norm_epsilon", 1e-5),
        dropout=raw.get("resid_dropout", 0.0),
        attention_dropout=raw.get("attention_dropout", 0.0),
        embedding_dropout=raw.get("embed_dropout", 0.0),
        num_token_types=0,
        local_layers=tuple(i for i, kind in enumerate(kinds) if kind == "local"),
        window=raw.get("window_size", 256),
    )


def _drop_masks(raw: RawConfig, tensors: Tensors) -> None:
    """Older checkpoints store each layer's causal mask."""
    for layer in range(raw["num_layers"]):
        for buffer in ("bias", "masked_bias"):
            tensors.pop(f"h.{layer}.attn.attention.{buffer}", None)


_GPT_NEO = {
    "words": "wte",
    "positions": "wpe",
    "layer_{}/attention_norm": "h.{}.ln_1",
    "layer_{}/attention/query": "h.{}.attn.attention.q_proj",
    "layer_{}/attention/key": "h.{}.attn.attention.k_proj",
    "layer_{}/attention/value": "h.{}.attn.attention.v_proj",
    "layer_{}/attention_output": "h.{}.attn.attention.out_proj",
    "layer_{}/feed_forward_norm": "h.{}.ln_2",
    "layer_{}/feed_forward/up": "h.{}.mlp.c_fc",
    "layer_{}/feed_forward/down": "h.{}.mlp.c_proj",
    "norm": "ln_f",
    "head/output": "score",
}

DECODERS = {
    "gpt_neo": Architecture(
        prefix="transformer",
        backbone=lambda raw: GptNeo(_gpt_neo(raw)),
        classifier=lambda raw, labels: GptNeoClassifier(_gpt_neo(raw), labels),
        names=_GPT_NEO,
        unused=("lm_head.",),
        tidy=_drop_masks,
    )
}
