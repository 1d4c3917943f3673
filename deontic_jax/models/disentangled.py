"""DeBERTa's attention between content and relative position (He et al. 2021, equation 4)."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int


def offset_buckets(length: int, buckets: int, max_distance: int) -> Int[np.ndarray, " offsets"]:
    """Rows of the relative embedding table for query − key offsets of −length … length.

    Near offsets have a row each; far ones share rows on a logarithmic scale.
    """
    offsets = np.arange(-length, length + 1)
    near = buckets // 2
    distance = np.maximum(np.abs(offsets), near)
    far = near + np.ceil(np.log(distance / near) / np.log((max_distance - 1) / near) * (near - 1))
    signed = np.where(np.abs(offsets) <= near, offsets, np.sign(offsets) * far)
    return np.clip(signed + buckets, 0, 2 * buckets - 1).astype(np.int32)


def position_scores(
    query: Float[Array, "*b h t k"],
    key: Float[Array, "*b h t k"],
    offset_query: Float[Array, "h offsets k"],
    offset_key: Float[Array, "h offsets k"],
) -> Float[Array, "*b h t t"]:
    """The content-to-position and position-to-content terms, unscaled."""
    content_to_position = _skew(jnp.einsum("...htk,hok->...hto", query, offset_key[:, ::-1]))
    position_to_content = _skew(jnp.einsum("...htk,hok->...hto", key, offset_query))
    return content_to_position + position_to_content.swapaxes(-1, -2)


def _skew(scores: Float[Array, "*b t offsets"]) -> Float[Array, "*b t t"]:
    """out[i, j] = scores[i, t + j − i], by reshaping: a gather's gradient is a slow scatter."""
    *batch, t, _ = scores.shape
    flat = scores.reshape(*batch, -1)[..., t:]
    return flat.reshape(*batch, t, 2 * t)[..., :t]
