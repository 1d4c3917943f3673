"""Work on the weights that inference does once, and not in each call. No output changes."""

import functools
import re

import flax.linen as nn
import jax
from flax.traverse_util import flatten_dict, unflatten_dict

from deontic_jax.models.classifier import Classifier
from deontic_jax.models.disentangled import offset_buckets
from deontic_jax.models.encoder import EncoderConfig
from deontic_jax.models.layers import Dense, LayerNorm, Params
from deontic_jax.models.seq2seq import Seq2Seq

# An LSTM's layers round nothing, and nor does the lookup in a table that is also the output layer.
_ROUNDED = re.compile(r"\blayer_\d+/(?!input_gates/).*kernel$|^output/kernel$")
# Those that a step of decoding uses. The source's keys and values are computed before the first.
_OF_A_STEP = re.compile(r"(decoder/(?!.*/cross_attention/(key|value)/).*|output)/kernel")
_NARROW = 64  # The width of nearly all packed rows.


def prepared(model: nn.Module, params: Params) -> Params:
    """For `model.apply` without dropout. They cannot be trained or stored."""
    params = cast_weights(params, model.config.dtype)
    if isinstance(model, Seq2Seq):
        return _for_decoding(params)
    if isinstance(model, Classifier) and model.config.relative_buckets:
        return _with_offsets(params, model.config)
    return params


def cast_weights(params: Params, dtype: str | None) -> Params:
    """Rounds the layers' matrices."""

    def cast(path: tuple, leaf: jax.Array) -> jax.Array:
        name = jax.tree_util.keystr(path, simple=True, separator="/")
        return leaf.astype(dtype) if _ROUNDED.search(name) else leaf

    return jax.tree.map_with_path(cast, params) if dtype else params


def _for_decoding(params: Params) -> Params:
    """A step has few rows, for which `product` is faster with a transposed matrix."""
    flat = flatten_dict(params, sep="/")
    for path in list(filter(_OF_A_STEP.fullmatch, flat)):
        flat[path.removesuffix("kernel") + "transposed"] = flat.pop(path).T
    return unflatten_dict(flat, sep="/")


def _with_offsets(params: Params, config: EncoderConfig) -> Params:
    """DeBERTa's queries and keys of relative positions depend on no token."""
    backbone = dict(params["backbone"])
    rows = offset_buckets(_NARROW, config.relative_buckets, config.max_length)
    for name in [name for name in backbone if name.startswith("layer_")]:
        attention = backbone[name]["attention"]
        projected = _projected(
            backbone["offsets"], backbone["offsets_norm"], attention, rows, config
        )
        backbone[name] = backbone[name] | {"attention": attention | {"offsets": projected}}
    return params | {"backbone": backbone}


@functools.partial(jax.jit, static_argnames="config")
def _projected(
    table: Params, norm: Params, attention: Params, rows: jax.Array, config: EncoderConfig
) -> jax.Array:
    """[query or key, offset, feature]"""
    offsets = LayerNorm(config.norm_epsilon).apply({"params": norm}, table["embedding"][rows])
    dense = Dense(config.hidden_size, config.dtype)
    both = [dense.apply({"params": attention[name]}, offsets) for name in ("query", "key")]
    return jax.numpy.array(both)
