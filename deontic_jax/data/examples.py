"""Labelled pairs with their ids, from a corpus or a user's file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from deontic_jax.data.corpora import CORPORA, find_corpus, load_corpus
from deontic_jax.data.corpora.corpus import SPLITS, Corpus, Record
from deontic_jax.data.files import Source
from deontic_jax.data.files.columns import fold
from deontic_jax.data.files.rows import as_text, as_whole_number, quoted
from deontic_jax.data.pairs import Pair, read_pairs
from deontic_jax.errors import InputError

_SPLIT_OF_WORD = {split: split for split in SPLITS} | {"training": "train", "testing": "test"}
_SPLIT_OF_WORD |= dict.fromkeys(("development", "val", "valid", "validation"), "dev")


@dataclass(frozen=True)
class Example:
    """A labelled pair.

    Attributes:
        id: "" if the file has none.
        others: The user's remaining columns.
        number: Its place in the file, from 1; None if it came from no file.
    """

    id: str
    norm: str
    action: str
    label: bool | None
    others: Mapping[str, Any] = field(default_factory=dict, hash=False)
    number: int | None = None


def examples_of_file(source: Source | str, *, labelled: bool = True) -> list[Example]:
    return _examples(read_pairs(source, labelled=labelled))


def splits_of_file(
    source: Source, split: str | None = None, *, labelled: bool = True
) -> dict[str, list[Example]]:
    """A file's rows by its own `split` column, or only those of `split`.

    A file whose rows name no split is all one: `split`, or else train.
    """
    pairs = list(read_pairs(source, labelled=labelled))
    examples = _examples(pairs)
    words = [_split_word(pair) for pair in pairs]
    names = [_SPLIT_OF_WORD.get(word.casefold()) for word in words]
    if not any(words) or (split and not any(names)):
        return {split or "train": examples}

    splits: dict[str, list[Example]] = {name: [] for name in SPLITS if name in names}
    for pair, example, word, name in zip(pairs, examples, words, names, strict=True):
        if name is None:
            remedy = "" if any(names) else ", or say with --split which one the whole file is"
            raise InputError(
                f"{pair.row.where}: the split is {quoted(word) if word else 'blank'}. "
                f"Use one of {', '.join(SPLITS)}{remedy}."
            )
        splits[name].append(example)
    if split and split not in splits:
        raise InputError(
            f"{source.name}: its split column has no {split} row, only {', '.join(splits)}. "
            "Choose one of those, or rename the column."
        )
    return {split: splits[split]} if split else splits


def examples_of_corpus(name: str, split: str) -> list[Example]:
    """Read straight from the corpus's files, which are downloaded if need be."""
    corpus = _corpus_of_pairs(name)
    files = corpus.fetch(split)
    if name not in CORPORA:  # A derived set, whose records would lack `variant` and the rest.
        return examples_of_file(Source(files[0]))
    return list(map(_of_record, corpus.read(files, split)))


def prepared_examples(name: str, split: str) -> list[Example]:
    """From the corpus as TFDS prepared it, which is how training reads it."""
    _corpus_of_pairs(name)
    return list(map(_of_record, load_corpus(name, split)))


def _corpus_of_pairs(name: str) -> Corpus:
    corpus = find_corpus(name)
    if not {"id", "norm", "action", "label"} <= set(corpus.fields):
        raise InputError(f"{name} has no labelled norms and actions. Try moral_stories.")
    return corpus


def _of_record(row: Record) -> Example:
    return Example(row["id"], row["norm"], row["action"], row["label"])


def _split_word(pair: Pair) -> str:
    header = next((name for name in pair.row.cells if fold(name) == "split"), None)
    return "" if header is None else as_text(pair.row.cells[header], pair.row.where, header)


def _examples(pairs: Iterable[Pair]) -> list[Example]:
    return [_example(pair, number) for number, pair in enumerate(pairs, 1)]


def _example(pair: Pair, number: int) -> Example:
    row = pair.row
    others = {name: cell for name, cell in row.cells.items() if name not in row.headers.values()}
    header = next((name for name in others if fold(name) == "id"), None)
    given_id = "" if header is None else as_text(others.pop(header), row.where, header)
    return Example(as_whole_number(given_id), pair.norm, pair.action, pair.label, others, number)
