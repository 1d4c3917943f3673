"""The rows of Social Chemistry that Kiehne et al. 2022 learn from, and their 80/10/10 split."""

import hashlib
import re
from collections.abc import Iterator

from deontic_jax.data.corpora import load_corpus
from deontic_jax.data.corpora.corpus import Record

STORY_NORMS = "social_chemistry/moral_stories"

_CATEGORIES = {"social-norms", "morality-ethics"}


def agreed_rules() -> Iterator[Record]:
    for row in load_corpus("social_chemistry", "train"):
        if (row["agreement"] or 0) >= 3 and not row["bad"] and _CATEGORIES & set(row["categories"]):
            yield row


def identity(norm: str) -> int:
    """A hash that ignores case, punctuation, and the choice between "it's" and "it is"."""
    words = " ".join(re.findall(r"\w+", re.sub("['’]", "", norm.casefold())))
    return int(hashlib.sha256(re.sub("^it is ", "its ", words).encode()).hexdigest(), 16)


def tenth_of(identity: int) -> str:
    """The split of the tenth that a norm falls in."""
    return {8: "dev", 9: "test"}.get(identity % 10, "train")
