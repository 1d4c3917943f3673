"""Labelled pairs with their ids, from a corpus or a user's file: what sets are derived from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from deontic_jax.data.corpora import find_corpus
from deontic_jax.data.files import Source
from deontic_jax.data.files.columns import fold
from deontic_jax.data.files.rows import as_text
from deontic_jax.data.pairs import Pair, read_pairs
from deontic_jax.errors import InputError


@dataclass(frozen=True)
class Example:
    """`id` is "" if the file has none. `others` holds the user's remaining columns."""

    id: str
    norm: str
    action: str
    label: bool | None
    others: Mapping[str, Any] = field(default_factory=dict, hash=False)


def examples_of_file(source: Source | str, *, labelled: bool = True) -> list[Example]:
    return [_example(pair) for pair in read_pairs(source, labelled=labelled)]


def examples_of_corpus(name: str, split: str) -> list[Example]:
    """Read straight from the corpus's files, which are downloaded if need be."""
    corpus = find_corpus(name)
    if not {"id", "norm", "action", "label"} <= set(corpus.fields):
        raise InputError(f"{name} has no labelled norms and actions. Try moral_stories.")
    records = corpus.read(corpus.fetch(split), split)
    return [Example(row["id"], row["norm"], row["action"], row["label"]) for row in records]


def _example(pair: Pair) -> Example:
    row = pair.row
    others = {name: cell for name, cell in row.cells.items() if name not in row.headers.values()}
    header = next((name for name in others if fold(name) == "id"), None)
    given_id = "" if header is None else as_text(others.pop(header), row.where, header)
    given_id = re.sub(r"^(\d+)\.0$", r"\1", given_id)  # As pandas writes a number beside a blank.
    return Example(given_id, pair.norm, pair.action, pair.label, others)
