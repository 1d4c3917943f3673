"""Where a run's splits come from, when its config names a corpus and perhaps some files."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

from ml_collections import ConfigDict

from deontic_jax.data.corpora import find_corpus
from deontic_jax.data.files import Source
from deontic_jax.errors import InputError

log = logging.getLogger(__name__)

Row = TypeVar("Row")
Norm = TypeVar("Norm", str, int)


def corpus_serves(data: ConfigDict, split: str) -> bool:
    """A train file replaces the whole corpus. Train is always asked for, so its lack is named."""
    return not data.train and split in (*find_corpus(data.corpus).splits, "train")


def set_norms_aside(
    rows: Sequence[Row], norm_of: Callable[[Row], Norm], split_of: Callable[[Norm], str], name: str
) -> tuple[list[Row], list[Row]]:
    """Train and dev from the rows of `name`, with no norm in both and neither empty."""
    own = [norm_of(row) for row in rows]
    norms = sorted(set(own))
    if len(norms) < 2:
        raise InputError(f"{name} has one norm, so none is left for dev. Set data.dev.")
    held = {norm for norm in norms if split_of(norm) == "dev"}
    held = held if 0 < len(held) < len(norms) else {norms[0]}
    log.info("No dev file was given: %d of %d norms are set aside for dev.", len(held), len(norms))
    train = [row for row, norm in zip(rows, own, strict=True) if norm not in held]
    return train, [row for row, norm in zip(rows, own, strict=True) if norm in held]


def user_file(data: ConfigDict, split: str) -> Source:
    """The file that `config.data` names for a split, to be read as it says."""
    columns = {name: header for name, header in data.columns.items() if header}
    if split == "unlabelled":
        columns.pop("label", None)
    return Source(data[split], columns, data.encoding or None)
