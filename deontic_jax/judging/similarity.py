"""Which norms bear on an action, for an NLI model that has not been taught `unrelated`.

Such a model calls unrelated sentences contradictory about as often as neutral, so the cosine
of sentence embeddings decides.
"""

import functools
from collections.abc import Sequence
from typing import cast

import numpy as np

from deontic_jax.judging.entailment.scorer import Case
from deontic_jax.models.encoder import Encoder
from deontic_jax.models.pooling import SentenceEncoder
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.sentences import predict_each

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
THRESHOLD = 0.146  # Keeps as many true pairs as it rejects random ones, on Moral Stories dev.


def similarity(cases: Sequence[Case]) -> np.ndarray:
    if not cases:
        return np.zeros(0)
    actions = _embed([case.action for case in cases])
    behaviors = _embed([case.reading.behavior or "" for case in cases])
    return (actions * behaviors).sum(-1)


def _embed(texts: list[str]) -> np.ndarray:
    tokenizer, predict = _embedder()
    distinct = list(dict.fromkeys(texts))
    vectors = predict_each(predict, tokenizer.encode(distinct))
    unit = {text: v / np.linalg.norm(v) for text, v in zip(distinct, vectors, strict=True)}
    return np.array([unit[text] for text in texts], float)


@functools.cache
def _embedder() -> tuple[Tokenizer, Predictor]:
    encoder, params = load_pretrained(EMBEDDER)
    return Tokenizer.load(EMBEDDER), Predictor(
        SentenceEncoder(cast(Encoder, encoder)), replicate(params)
    )
