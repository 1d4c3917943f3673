"""A frozen encoder's output for a list of turns, computed once and kept on disk."""

import functools
import hashlib
import io
import logging
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np

from deontic_jax.data.cache import cache_dir, read_entry, write_entry
from deontic_jax.models.inference import cast_weights
from deontic_jax.models.layers import Params
from deontic_jax.models.pooling import SentenceEncoder
from deontic_jax.pretrained.tokenizer import Tokens
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.sentences import predict_each

log = logging.getLogger(__name__)


class EncodingCache:
    """Keyed by the weights and the tokens themselves, so it is never stale."""

    def __init__(self, encoder: SentenceEncoder, params: Params):
        self._encoder, self._params = encoder, params
        self._digest = weights_digest((encoder.encoder.config, encoder.pooling), params)

    def __call__(self, sequences: Sequence[Tokens]) -> np.ndarray:
        """[sequence, feature]"""
        if not sequences:
            return np.zeros((0, self._encoder.size), np.float32)
        digest = self._digest.copy()
        digest.update(repr([sequence.ids for sequence in sequences]).encode())
        path = cache_dir() / "encodings" / f"{digest.hexdigest()[:32]}.npy"
        if content := read_entry(path):
            return np.load(io.BytesIO(content), allow_pickle=False)
        log.info("Encoding %d turns; later runs find them in %s.", len(sequences), path.parent)
        encodings, file = np.stack(predict_each(self._predict, sequences)), io.BytesIO()
        np.save(file, encodings)
        keep(path, file.getbuffer())
        return encodings

    @functools.cached_property
    def _predict(self) -> Predictor:
        return Predictor(
            self._encoder, replicate(cast_weights(self._params, self._encoder.encoder.config.dtype))
        )


def weights_digest(settings: object, params: Params) -> "hashlib._Hash":
    digest = hashlib.sha256(repr(settings).encode())
    for leaf in jax.tree.leaves(params):
        digest.update(np.ascontiguousarray(leaf).data)
    return digest


def keep(path: Path, content: bytes | memoryview) -> None:
    try:
        write_entry(path, content)
    except OSError as error:
        log.warning("The encodings could not be kept: %s", error)
