"""The labelled (norm, action) pairs that a judge is trained and scored on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.corpora import CORPORA, load_corpus, split_of
from deontic_jax.data.files import Source
from deontic_jax.data.pairs import read_pairs
from deontic_jax.errors import InputError
from deontic_jax.tasks.config import user_file
from deontic_jax.tasks.splits import corpus_serves, set_norms_aside


class LabelledPair(NamedTuple):
    norm: str
    action: str
    complies: bool
    id: str = ""


def from_file(source: Source | str) -> list[LabelledPair]:
    pairs = read_pairs(source, labelled=True)
    return [LabelledPair(pair.norm, pair.action, bool(pair.label)) for pair in pairs]


def from_corpus(name: str, split: str) -> list[LabelledPair]:
    if name in CORPORA and not {"norm", "action", "label"} <= set(CORPORA[name].fields):
        raise InputError(f"{name} has no labelled norms and actions. Try moral_stories.")
    rows = load_corpus(name, split)
    return [LabelledPair(row["norm"], row["action"], row["label"], row["id"]) for row in rows]


def read_split(data: ConfigDict, split: str) -> list[LabelledPair]:
    """Empty if there is none. A train file replaces the whole corpus, and another its split."""
    if data[split]:
        return from_file(user_file(data, split))
    return from_corpus(data.corpus, split) if corpus_serves(data, split) else []


def train_and_dev(data: ConfigDict) -> tuple[list[LabelledPair], list[LabelledPair]]:
    """Where there is no dev, train gives up some norms for it."""
    train, dev = read_split(data, "train"), read_split(data, "dev")
    if dev:
        return train, dev
    return set_norms_aside(train, lambda pair: pair.norm, split_of, data.train or data.corpus)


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
