"""Which norms bear on an action: a measure for any model, and the choice of a threshold.

A model that has not been taught `unrelated` calls unrelated sentences contradictory about as
often as neutral, so the cosine of sentence embeddings is used with it.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import cast

import numpy as np

from deontic_jax.judging.scorer import Case, Relevance
from deontic_jax.models.encoder import Encoder
from deontic_jax.models.pooling import SentenceEncoder
from deontic_jax.norms.parser import Reading
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.sentences import predict_each

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


def similarity(cases: Sequence[Case]) -> np.ndarray:
    if not cases:
        return np.zeros(0)
    actions = embed([case.action for case in cases])
    behaviors = embed([subject_matter(case.reading) for case in cases])
    return (actions * behaviors).sum(-1)


def likeness(texts: Sequence[Sequence[str]], phrases: Sequence[Sequence[str]]) -> np.ndarray:
    """For each case, the greatest cosine of one of its texts with one of its phrases."""
    distinct = list(dict.fromkeys(itertools.chain(*texts, *phrases)))
    vector = dict(zip(distinct, embed(distinct) if distinct else (), strict=True))
    pairs = zip(texts, phrases, strict=True)
    return np.array([max(vector[a] @ vector[b] for a, b in itertools.product(*x)) for x in pairs])


def subject_matter(reading: Reading) -> str:
    """A norm's words without those of judgment."""
    return " ".join(filter(None, (reading.who, reading.behavior, reading.when, reading.unless)))


# The threshold keeps as many true pairs as it rejects random ones, on Moral Stories dev.
BY_SIMILARITY = Relevance(similarity, threshold=0.146)


def embed(texts: list[str]) -> np.ndarray:
    """[text, dimension], of length 1."""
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


def other_norms(norms: Sequence[str | None], seed: int) -> np.ndarray:
    """For each norm, the index of a random one that differs from it; empty if all are alike."""
    if len(set(norms)) < 2:
        return np.zeros(0, int)
    rng = np.random.default_rng(seed)
    own = np.unique([norm or "" for norm in norms], return_inverse=True)[1]
    others = np.arange(len(norms))
    while (same := own[others] == own).any():
        others[same] = rng.integers(len(norms), size=same.sum())
    return others


def balanced_threshold(of_true: np.ndarray, of_random: np.ndarray) -> float:
    """Maximizes the lesser of the share of true pairs kept and of random pairs rejected."""
    values = np.unique(np.concatenate([of_true, of_random]))
    candidates = (values[1:] + values[:-1]) / 2 if len(values) > 1 else values
    kept = 1 - np.searchsorted(np.sort(of_true), candidates) / len(of_true)
    rejected = np.searchsorted(np.sort(of_random), candidates) / len(of_random)
    return float(candidates[np.argmax(np.minimum(kept, rejected))])
