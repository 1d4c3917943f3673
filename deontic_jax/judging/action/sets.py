"""The labelled (norm, action) pairs that any judge is trained and scored on."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from ml_collections import ConfigDict

from deontic_jax.data.corpora import CORPORA, split_of
from deontic_jax.data.corpora.derived import SETS, derived_set
from deontic_jax.data.examples import Example, examples_of_file, prepared_examples
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path
from deontic_jax.training.splits import corpus_serves, set_norms_aside, user_file

log = logging.getLogger(__name__)

Sets = Mapping[str, Sequence[Example]]  # By the name of their score.

PUBLISHED_SETS = {
    "original": "moral_stories",
    "anti": "contrastive/anti",
    "optional": "contrastive/optional",
    "conflicting": "contrastive/conflicting",
}


def read_split(data: ConfigDict, split: str) -> list[Example]:
    """Empty if there is none. A train file replaces the whole corpus, and another its split."""
    if data[split]:
        return examples_of_file(user_file(data, split))
    return prepared_examples(data.corpus, split) if corpus_serves(data, split) else []


def train_and_dev(data: ConfigDict) -> tuple[list[Example], list[Example]]:
    """Where there is no dev, train gives up some norms for it."""
    train, dev = read_split(data, "train"), read_split(data, "dev")
    if dev:
        return train, dev
    return set_norms_aside(train, lambda pair: pair.norm, split_of, data.train or data.corpus)


def four_sets(corpora: Mapping[str, str], split: str, max_rows: int = 0) -> Sets:
    """With `max_rows`, each set keeps the actions of the original's first rows."""
    sets = {name: prepared_examples(corpus, split) for name, corpus in corpora.items()}
    if not max_rows:
        return sets
    kept = {(pair.id, pair.action) for pair in sets["original"][:max_rows]}
    return {name: [p for p in pairs if (p.id, p.action) in kept] for name, pairs in sets.items()}


def read_test_sets(data: ConfigDict) -> Sets:
    """The four sets if the config leads to any, or else its test split. Empty if there is none."""
    if corpora := corpora_to_test_on(data):
        return four_sets(corpora, "test", data.max_eval_rows)
    test = read_split(data, "test")
    return {"accuracy": test[: data.max_eval_rows or None]} if test else {}


def warn_of_leak(train: Sequence[Example], test: Sets) -> None:
    """By action, since the sets reword the norms. Moral Stories' three splits share stories."""
    tested = {pair.action for pairs in test.values() for pair in pairs}
    if seen := tested & {pair.action for pair in train}:
        log.warning(
            "%d of the %d test actions are also in train, so the test scores may be too high.",
            len(seen),
            len(tested),
        )


def corpora_to_test_on(data: ConfigDict) -> Mapping[str, str] | None:
    """The four sets' corpora, if the config leads to any. It reads none of them."""
    if data.test and data.test_sets:
        raise InputError("data.test and data.test_sets both say what to test on. Keep one.")
    if data.test_sets == "published":
        return PUBLISHED_SETS
    if data.test_sets:
        if corpora := _derived_sets(user_path(data.test_sets)):
            return corpora
        raise InputError(
            f"data.test_sets is {data.test_sets!r}. Give 'published', or a folder in which "
            "`deontic invert --sets` wrote a test split."
        )
    if data.train or data.test:
        return None
    if data.corpus in CORPORA:
        return PUBLISHED_SETS if data.corpus in PUBLISHED_SETS.values() else None
    return _derived_sets(user_path(data.corpus).resolve().parent)


def _derived_sets(folder: Path) -> dict[str, str] | None:
    found = (derived_set(folder / name) for name in SETS)
    is_whole = all(corpus and "test" in corpus.splits for corpus in found)
    return {name: str(folder / name) for name in SETS} if is_whole else None
