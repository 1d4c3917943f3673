"""DeBERTa's attention between content and relative position (He et al. 2021, equation 4)."""

import numpy as np
from jaxtyping import Array, Float, Int

from deontic_jax.models.products import product


def offset_buckets(length: int, buckets: int, max_distance: int) -> Int[np.ndarray, " offsets"]:
    """Rows of the relative embedding table for query − key offsets of −length … length − 1.

    Near offsets have a row each; far ones share rows on a logarithmic scale.
    """
    offsets = np.arange(-length, length)
    near = buckets // 2
    distance = np.maximum(np.abs(offsets), near)
    far = near + np.ceil(np.log(distance / near) / np.log((max_distance - 1) / near) * (near - 1))
    signed = np.where(np.abs(offsets) <= near, offsets, np.sign(offsets) * far)
    return np.clip(signed + buckets, 0, 2 * buckets - 1).astype(np.int32)


def position_scores(
    query: Float[Array, "h *b t k"],
    key: Float[Array, "h *b t k"],
    offset_query: Float[Array, "h offsets k"],
    offset_key: Float[Array, "h offsets k"],
    dtype: str | None,
) -> Float[Array, "h *b t t"]:
    """The content-to-position and position-to-content terms, unscaled."""
    t = query.shape[-2]
    content_to_position = _skew(product(query, offset_key[:, ::-1], dtype, True), t - 1)
    position_to_content = _skew(product(key, offset_query, dtype, True), t)
    return content_to_position + position_to_content.swapaxes(-1, -2)


def _skew(scores: Float[Array, "*b t offsets"], zero: int) -> Float[Array, "*b t t"]:
    """out[i, j] = scores[i, zero + j − i], by reshaping: a gather's gradient is a slow scatter."""
    *batch, t, _ = scores.shape
    flat = scores.reshape(*batch, -1)[..., zero : zero + t * (2 * t - 1)]
    return flat.reshape(*batch, t, 2 * t - 1)[..., :t]
