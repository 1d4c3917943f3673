"""The rows of Social Chemistry that Kiehne et al. 2022 learn from, and their 80/10/10 split."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from deontic_jax.data.corpora import CORPORA, load_corpus
from deontic_jax.data.corpora.corpus import Record

STORY_NORMS = "social_chemistry/moral_stories"

Row = TypeVar("Row")

_CATEGORIES = {"social-norms", "morality-ethics"}


def agreed_rules() -> Iterator[Record]:
    for row in load_corpus("social_chemistry", "train"):
        if (row["agreement"] or 0) >= 3 and not row["bad"] and _CATEGORIES & set(row["categories"]):
            yield row


def story_prohibitions() -> Iterator[Record]:
    """Those of Moral Stories train, for copies of Social Chemistry that lack its negative rows."""
    if CORPORA[STORY_NORMS].is_obtainable("train"):
        train = story_norms("train")
        for row in load_corpus(STORY_NORMS, "train"):
            if row["polarity"] < 0 and identity(row["norm"]) in train:
                yield row


def story_norms(split: str) -> set[int]:
    return {identity(row["norm"]) for row in load_corpus("moral_stories", split)}


def in_tenths(rows: Iterable[Row], norm_of: Callable[[Row], str]) -> dict[str, list[Row]]:
    """The first row of each norm, by split. In the order of their hashes, any few are a sample."""
    first: dict[int, Row] = {}
    for row in rows:
        first.setdefault(identity(norm_of(row)), row)
    splits: dict[str, list[Row]] = {"train": [], "dev": [], "test": []}
    for key in sorted(first):
        splits[tenth_of(key)].append(first[key])
    return splits


def identity(norm: str) -> int:
    """A hash that ignores case, punctuation, and the choice between "it's" and "it is"."""
    words = " ".join(re.findall(r"\w+", re.sub("['’]", "", norm.casefold())))
    return int(hashlib.sha256(re.sub("^it is ", "its ", words).encode()).hexdigest(), 16)


def tenth_of(identity: int) -> str:
    """The split of the tenth that a norm falls in."""
    return {8: "dev", 9: "test"}.get(identity % 10, "train")
