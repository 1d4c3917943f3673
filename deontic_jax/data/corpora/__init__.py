"""Published corpora, prepared once with TFDS and read as plain Python values."""

from deontic_jax.data.corpora import (
    ldc_ccu,
    moral_stories,
    persuasion_for_good,
    social_chemistry,
    socialdial,
)
from deontic_jax.data.corpora.corpus import DIALOGUE_FIELDS, Corpus, Record, from_record, split_of
from deontic_jax.data.corpora.derived import derived_set
from deontic_jax.data.corpora.ldc_ccu import read_ldc_ccu
from deontic_jax.data.dialogues import Dialogue
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path

__all__ = [
    "CORPORA",
    "find_corpus",
    "is_dialogue_corpus",
    "load_corpus",
    "load_dialogues",
    "read_ldc_ccu",
    "split_of",
]

CORPORA: dict[str, Corpus] = {
    corpus.name: corpus
    for module in (moral_stories, social_chemistry, socialdial, persuasion_for_good, ldc_ccu)
    for corpus in module.CORPORA
}


def find_corpus(name: str) -> Corpus:
    """A published corpus by its name, or a derived set by its folder."""
    corpus = CORPORA.get(name) or derived_set(user_path(name))
    if corpus is None:
        raise InputError(
            f"There is no corpus {name!r}. Choose from: {', '.join(CORPORA)}; or name the folder "
            "of one set that `deontic invert --sets DIR` wrote, such as DIR/anti. A corpus of your "
            "own is known only where `register_corpus` has run; elsewhere, name a file."
        )
    return corpus


def is_dialogue_corpus(name: str) -> bool:
    """False also for a name that is no corpus, such as a path."""
    return name in CORPORA and CORPORA[name].fields == DIALOGUE_FIELDS


def load_corpus(name: str, split: str) -> list[Record]:
    """The rows of a split in file order, downloaded and prepared first if need be."""
    corpus = find_corpus(name)
    if not (files := corpus.fetch(split)):  # A registered one: no file would show that it changed.
        return list(corpus.read(files, split))

    from deontic_jax.data.corpora.builder import prepare  # Imports TFDS.

    return prepare(corpus, split).records()


def load_dialogues(name: str, split: str) -> list[Dialogue]:
    """The dialogues of a split in file order, downloaded and prepared first if need be."""
    if not is_dialogue_corpus(name):
        choices = ", ".join(filter(is_dialogue_corpus, CORPORA))
        raise InputError(f"There is no dialogue corpus {name!r}. Choose from: {choices}.")
    return [from_record(record) for record in load_corpus(name, split)]


def check_corpus(name: str, split: str) -> None:
    """Refuses a split that is neither on disk nor to be downloaded. It downloads nothing."""
    corpus = find_corpus(name)
    if split not in corpus.splits or not corpus.is_obtainable(split):
        corpus.fetch(split)  # Explains what is missing.
