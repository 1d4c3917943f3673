"""Where any task's train, dev and test come from, and the one place that keeps them apart.

A train file replaces the whole corpus, and any other file replaces its own split. Test stays whole.
Dev loses its copies of test, and train its copies of both. Where that leaves no dev, a part of
train is set aside, with its copies.
"""

import dataclasses
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from ml_collections import ConfigDict

from deontic_jax.data.copies import Marks, groups_of
from deontic_jax.data.corpora import find_corpus
from deontic_jax.data.digests import value_digest
from deontic_jax.data.files import Source
from deontic_jax.data.files.source import SETTINGS
from deontic_jax.errors import InputError
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.entry import Scoring
from deontic_jax.training.task import Provenance

log = logging.getLogger(__name__)

Row = TypeVar("Row")
Norm = TypeVar("Norm", str, int)
ReadCorpus = Callable[[str, Sequence[str]], Mapping[str, list[Row]]]
SetDevAside = Callable[[list[Row], list[int], str], tuple[list[Row], list[Row]]]


@dataclasses.dataclass(frozen=True)
class RowKind(Generic[Row]):
    """What the resolver needs to know about a task's rows.

    Attributes:
        read_file: The rows of a user's file.
        read_corpus: From a corpus's name and the splits that are wanted, to those that it has.
        set_dev_aside: From the rows of train, their groups of copies and the name of their
            source, to train and dev. It parts no group.
        marks: For each of many rows, what it shares with its copies alone.
        values: What a row consists of, as JSON values.
        noun: For rows in messages, in the plural.
        drops_copies: Train loses its copies of scored rows even under `data.keep_copies`.
    """

    read_file: Callable[[Source], Iterable[Row]]
    read_corpus: ReadCorpus[Row]
    set_dev_aside: SetDevAside[Row]
    marks: Callable[[Sequence[Row]], Marks]
    values: Callable[[Row], Any]
    noun: str
    drops_copies: bool = False


@dataclasses.dataclass(frozen=True)
class Resolved(Generic[Row]):
    train: list[Row]
    dev: list[Row]
    test: list[Row]  # Empty if there is none.
    unlabelled: list[Row]
    provenance: Provenance

    @property
    def dropped(self) -> int:
        """The rows that train lost as copies."""
        return self.provenance.copies["left_out_of_train"]


def resolve_splits(
    data: ConfigDict,
    kind: RowKind[Row],
    *,
    use_test: bool = True,
    use_unlabelled: bool = False,
    also_tested: Sequence[Row] = (),
) -> Resolved[Row]:
    """The splits that `config.data` leads to.

    Args:
        use_test: If False, test is not read.
        also_tested: Rows that are scored outside these splits.
    """
    wanted = ["train", "dev", *["test"] * use_test, *["unlabelled"] * use_unlabelled]
    found: dict[str, list[Row]] = {"test": [], "unlabelled": [], **_read(data, kind, wanted)}
    found["train"] = found["train"][:: data.get("train_stride", 1)]
    return split_apart(found, kind, data.train or data.corpus, data.keep_copies, also_tested)


def split_apart(
    found: Mapping[str, list[Row]],
    kind: RowKind[Row],
    name: str,
    keep_copies: bool,
    also_tested: Sequence[Row] = (),
) -> Resolved[Row]:
    """From the rows of train, dev, test and unlabelled. `name` is that of train's source."""
    splits, tested = dict(found), [*found["test"], *also_tested]
    left_out, kept = dict.fromkeys(("train", "dev", "unlabelled"), 0), 0

    def leave_out(split: str, scored: list[Row], where: str) -> None:
        nonlocal kept
        rows = splits[split]
        others = without_copies(rows, scored, kind)
        if not (count := len(rows) - len(others)):
            return
        fact = f"{count} of the {len(rows)} {split} {kind.noun} are also in {where}"
        if keep_copies and not (kind.drops_copies and split == "train"):
            kept += count
            log.warning("%s. data.keep_copies keeps them, so scores may be too high.", fact)
            return
        if split == "train" and not others:
            raise InputError(
                f"All {kind.noun} of {name} are also in dev or test, so none is left to learn "
                f"from. Give other {kind.noun} to train on, or name no dev and test."
            )
        log.info("%s, and are left out.", fact)
        splits[split] = others
        left_out[split] += count

    leave_out("dev", tested, "test")
    if keep_copies:
        if not splits["dev"]:
            apart = list(range(len(splits["train"])))
            splits["train"], splits["dev"] = kind.set_dev_aside(splits["train"], apart, name)
        leave_out("train", splits["dev"] + tested, "dev or test")
    else:
        leave_out("train", splits["dev"] + tested, "dev or test")
        if not splits["dev"]:
            groups = groups_of(kind.marks(splits["train"]))
            splits["train"], splits["dev"] = kind.set_dev_aside(splits["train"], groups, name)
    leave_out("unlabelled", splits["dev"] + tested, "dev or test")

    digests = {
        split: value_digest(map(kind.values, rows))
        for split, rows in (splits | {"test": tested}).items()
    }
    copies = {f"left_out_of_{split}": count for split, count in left_out.items()} | {"kept": kept}
    return Resolved(**splits, provenance=Provenance(digests, copies))


def read_split(data: ConfigDict, kind: RowKind[Row], split: str) -> list[Row]:
    """One split as its file or the corpus has it, or an empty list. Nothing is set aside."""
    return _read(data, kind, [split])[split]


def rows_to_score(stored: StoredModel, scoring: Scoring, kind: RowKind[Row]) -> list[Row]:
    """The first rows of the file that was named, or else of the run's own dev or test."""
    if scoring.file:
        rows = list(kind.read_file(scoring.file))
    else:
        data = stored.data()
        rows = read_split(data, kind, "test") if scoring.split == "test" else _dev(data, kind)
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

    def set_dev_aside(rows: list[Row], groups: list[int], name: str) -> tuple[list[Row], list[Row]]:
        links = [[("norm", norm_of(row)), group] for row, group in zip(rows, groups, strict=True)]
        own = [norm_of(rows[first]) for first in groups_of(links)]  # Its inversions go with a norm.
        norms = sorted(set(own))
        if len(norms) < 2:
            raise InputError(f"{name} has one norm, so none is left for dev. Set data.dev.")
        held = {norm for norm in norms if split_of(norm) == "dev"}
        held = held if 0 < len(held) < len(norms) else {norms[0]}
        log.info("%d of %d norms are set aside for dev.", len(held), len(norms))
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
    settings = {name: data[name] for name in SETTINGS if data.get(name)}
    return Source(data[split], columns, **settings)


def _dev(data: ConfigDict, kind: RowKind[Row]) -> list[Row]:
    """As a run had it. Train is read only if dev was set aside from it."""
    use_test = data.get("use_test", True) and not data.keep_copies
    dev = read_split(data, kind, "dev")
    if dev and use_test:
        dev = without_copies(dev, read_split(data, kind, "test"), kind)
    return dev or resolve_splits(data, kind, use_test=use_test).dev


def without_copies(rows: list[Row], scored: list[Row], kind: RowKind[Row]) -> list[Row]:
    if not (rows and scored):
        return rows
    marks = kind.marks(rows + scored)
    taken = set().union(*marks[len(rows) :])
    return [row for row, own in zip(rows, marks, strict=False) if taken.isdisjoint(own)]
