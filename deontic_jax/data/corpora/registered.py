"""A user's own corpus, by name. It is read anew each time, as its reader may change."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from deontic_jax.data.corpora import CORPORA
from deontic_jax.data.corpora.corpus import DIALOGUE_FIELDS, PAIR_FIELDS, Corpus, Record, to_record
from deontic_jax.data.dialogues import Dialogue, as_turns
from deontic_jax.data.files import Row
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.pairs import read_label
from deontic_jax.errors import InputError

Read = Callable[[str], Iterable[Mapping[str, Any]]]

PUBLISHED = frozenset(CORPORA)
_SPLITS = ("train", "dev", "test", "unlabelled")


def register_corpus(
    name: str,
    read: Read,
    *,
    kind: Literal["dialogues", "pairs"],
    splits: Sequence[str] = ("train", "dev", "test"),
) -> None:
    """Makes `name` a value of `data.corpus`, in this process.

    Args:
        read: From a split's name to its items, each a mapping as in a JSON Lines file: with `turns`
            and perhaps `id`, or with `norm`, `action`, `label` and perhaps `id`.
        splits: Those that `read` serves. Without dev, a part of train is set aside.
    """
    if name in PUBLISHED or not name:
        raise InputError(f"The name {name!r} is taken or empty. Give your corpus another.")
    if kind not in _KINDS:
        raise InputError(f"kind is {kind!r}. Choose from: {', '.join(_KINDS)}.")
    if "train" not in splits or not set(splits) <= set(_SPLITS):
        raise InputError(f"splits is {splits!r}. List train, and any of: {', '.join(_SPLITS[1:])}.")
    fields, columns, convert = _KINDS[kind]
    records = functools.partial(_records, name, read, columns, convert)
    no_files: dict[str, Any] = dict.fromkeys(splits, ())
    CORPORA[name] = Corpus(name, "", "", "", fields, no_files, records)


def _records(
    name: str,
    read: Read,
    columns: Sequence[str],
    convert: Callable[[Row], Record],
    files: Sequence[Path],
    split: str,
) -> Iterator[Record]:
    known, number = Columns(columns, ["id"], {}), 0
    for number, item in enumerate(read(split), 1):
        where = f"The {split} split of {name}, item {number}"
        if not isinstance(item, Mapping):
            raise InputError(f"{where} is no mapping. Give a dict with: {', '.join(columns)}.")
        row = known.row(where, dict(item))
        yield convert(row) | {"id": row.text("id") or str(number)}
    if not number:
        raise InputError(f"The {split} split of {name} is empty. Leave it out of `splits`.")


def _dialogue(row: Row) -> Record:
    if not isinstance(turns := row.value("turns"), list | tuple) or not turns:
        raise InputError(f"{row.where}: `turns` is not a list of turns.")
    return to_record(Dialogue("", as_turns(turns, row.where)))


def _pair(row: Row) -> Record:
    if (label := read_label(row)) is None:
        raise InputError(f"{row.where}: the label is blank. Give True or False.")
    return {"norm": row.text("norm"), "action": row.text("action"), "label": label}


_KINDS: dict[str, tuple[Mapping[str, Any], Sequence[str], Callable[[Row], Record]]] = {
    "dialogues": (DIALOGUE_FIELDS, ["turns"], _dialogue),
    "pairs": (PAIR_FIELDS, ["norm", "action", "label"], _pair),
}
