"""Where any task's train, dev and test come from, and the one check that they do not overlap.

A train file replaces the whole corpus, and any other file replaces its own split. Where that
leaves no dev, a part of train is set aside.
"""

import dataclasses
import logging
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from ml_collections import ConfigDict

from deontic_jax.data.corpora import find_corpus
from deontic_jax.data.files import Source
from deontic_jax.errors import InputError
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.entry import Scoring

log = logging.getLogger(__name__)

Row = TypeVar("Row")
Norm = TypeVar("Norm", str, int)
ReadCorpus = Callable[[str, Sequence[str]], Mapping[str, list[Row]]]
SetDevAside = Callable[[list[Row], str], tuple[list[Row], list[Row]]]


@dataclasses.dataclass(frozen=True)
class RowKind(Generic[Row]):
    """What the resolver needs to know about a task's rows.

    Attributes:
        read_file: The rows of a user's file.
        read_corpus: From a corpus's name and the splits that are wanted, to those that it has.
        set_dev_aside: From the rows of train and the name of their source, to train and dev.
        identity: Equal for two rows that are copies, and None for a row that copies nothing.
        noun: What `identity` compares, in the plural, for messages.
        drops_copies: Train loses its copies of scored rows. Otherwise they get a warning.
    """

    read_file: Callable[[Source], Iterable[Row]]
    read_corpus: ReadCorpus[Row]
    set_dev_aside: SetDevAside[Row]
    identity: Callable[[Row], Hashable]
    noun: str
    drops_copies: bool = False


@dataclasses.dataclass(frozen=True)
class Resolved(Generic[Row]):
    train: list[Row]
    dev: list[Row]
    test: list[Row]  # Empty if there is none.
    dropped: int  # The rows that train lost as copies.


def resolve_splits(
    data: ConfigDict,
    kind: RowKind[Row],
    *,
    use_test: bool = True,
    also_tested: Iterable[Hashable] = (),
) -> Resolved[Row]:
    """The splits that `config.data` leads to.

    Args:
        use_test: If False, test is not read.
        also_tested: The identities of rows that are scored outside these splits.
    """
    found = _read(data, kind, ("train", "dev", "test") if use_test else ("train", "dev"))
    train, dev = found["train"][:: data.get("train_stride", 1)], found["dev"]
    test = found.get("test", [])
    if not dev:
        train, dev = kind.set_dev_aside(train, data.train or data.corpus)
    scored = {
        "dev": set(map(kind.identity, dev)) - {None},
        "test": {*map(kind.identity, test), *also_tested} - {None},
    }
    kept = _check_overlap(train, scored, kind)
    return Resolved(kept, dev, test, dropped=len(train) - len(kept))


def read_split(data: ConfigDict, kind: RowKind[Row], split: str) -> list[Row]:
    """One split as its file or the corpus has it, or an empty list. Nothing is set aside."""
    return _read(data, kind, [split])[split]


def rows_to_score(stored: StoredModel, scoring: Scoring, kind: RowKind[Row]) -> list[Row]:
    """The first rows of the file that was named, or else of the run's own dev or test."""
    if scoring.file:
        rows = list(kind.read_file(scoring.file))
    else:
        data = stored.data()
        rows = read_split(data, kind, scoring.split)
        if not rows and scoring.split == "dev":  # The run set it aside.
            rows = resolve_splits(data, kind, use_test=False).dev
    if not rows:
        raise InputError(
            f"The run in {stored.name} was given no {scoring.split} file. Name a file to score."
        )
    return rows[: scoring.max_rows or None]


def published_splits(load: Callable[[str, str], list[Row]]) -> ReadCorpus[Row]:
    """For corpora that come with their splits. Train is always loaded, so its lack is named."""

    def read_corpus(name: str, wanted: Sequence[str]) -> dict[str, list[Row]]:
        served = ("train", *find_corpus(name).splits)
        return {split: load(name, split) for split in wanted if split in served}

    return read_corpus


def by_norm(norm_of: Callable[[Row], Norm], split_of: Callable[[Norm], str]) -> SetDevAside[Row]:
    """Sets whole norms aside for dev, and leaves neither split empty."""

    def set_dev_aside(rows: list[Row], name: str) -> tuple[list[Row], list[Row]]:
        own = [norm_of(row) for row in rows]
        norms = sorted(set(own))
        if len(norms) < 2:
            raise InputError(f"{name} has one norm, so none is left for dev. Set data.dev.")
        held = {norm for norm in norms if split_of(norm) == "dev"}
        held = held if 0 < len(held) < len(norms) else {norms[0]}
        log.info(
            "No dev file was given: %d of %d norms are set aside for dev.", len(held), len(norms)
        )
        train = [row for row, norm in zip(rows, own, strict=True) if norm not in held]
        return train, [row for row, norm in zip(rows, own, strict=True) if norm in held]

    return set_dev_aside


def _read(data: ConfigDict, kind: RowKind[Row], splits: Sequence[str]) -> dict[str, list[Row]]:
    files = {s: list(kind.read_file(_user_file(data, s))) for s in splits if data[s]}
    rest = [split for split in splits if split not in files]
    corpus = kind.read_corpus(data.corpus, rest) if rest and not data.train else {}
    return {split: corpus.get(split, []) for split in rest} | files


def _user_file(data: ConfigDict, split: str) -> Source:
    columns = {name: header for name, header in data.columns.items() if header}
    if split == "unlabelled":
        columns.pop("label", None)
    return Source(data[split], columns, data.encoding or None)


def _check_overlap(
    train: list[Row], scored: Mapping[str, set[Hashable]], kind: RowKind[Row]
) -> list[Row]:
    """The rows that train keeps. `scored` holds the identities of dev and of test."""
    if kind.drops_copies:
        taken = scored["dev"] | scored["test"]
        return [row for row in train if kind.identity(row) not in taken]
    trained = set(map(kind.identity, train))
    for split, identities in scored.items():
        if copies := identities & trained:
            log.warning(
                "%d of the %d %s %s are also in train, so the %s scores may be too high.",
                *(len(copies), len(identities), split, kind.noun, split),
            )
    return train
