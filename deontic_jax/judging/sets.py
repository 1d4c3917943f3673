"""The labelled (norm, action) pairs that any judge is trained and scored on."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ml_collections import ConfigDict

from deontic_jax.data.copies import action_marks, pair_marks
from deontic_jax.data.corpora import CORPORA, load_corpus, split_of
from deontic_jax.data.corpora.derived import SETS, derived_set
from deontic_jax.data.examples import Example, examples_of_file, prepared_examples
from deontic_jax.errors import InputError
from deontic_jax.judging.scorer import Texts
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading
from deontic_jax.paths import user_path
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.entry import Scoring
from deontic_jax.training.seen import with_unseen
from deontic_jax.training.splits import RowKind, by_norm, published_splits
from deontic_jax.training.task import Evaluation

Sets = Mapping[str, Sequence[Example]]  # By the name of their score.

PUBLISHED_SETS = {
    "original": "moral_stories",
    "anti": "contrastive/anti",
    "optional": "contrastive/optional",
    "conflicting": "contrastive/conflicting",
}


PAIRS = RowKind(
    examples_of_file,
    published_splits(prepared_examples),
    by_norm(lambda pair: pair.norm, split_of),
    pair_marks,
    values=lambda pair: (pair.norm, pair.action, pair.label),
    noun="pairs",
)


def texts(pairs: Sequence[Example]) -> list[Texts]:
    return [(pair.norm, pair.action) for pair in pairs]


def sets_to_score(scoring: Scoring) -> Sets:
    """A file's pairs, or else the published sets, on which any two judges can be compared."""
    if scoring.file:
        return {"accuracy": examples_of_file(scoring.file)[: scoring.max_rows or None]}
    return four_sets(PUBLISHED_SETS, scoring.split, scoring.max_rows)


def scored_with_unseen(
    score: Callable[[Sets], Evaluation], sets: Sets, stored: StoredModel, scoring: Scoring
) -> Evaluation:
    """`with_unseen` for a judge's sets. The published ones were split together."""

    def score_pairs(pairs: list[Example]) -> Evaluation:
        kept = set(map(id, pairs))
        return score({name: [p for p in own if id(p) in kept] for name, own in sets.items()})

    def also_tested(data: ConfigDict) -> list[Example]:
        corpora = corpora_to_test_on(data) if "test_sets" in data else None
        return all_pairs(four_sets(corpora, "test", data.max_eval_rows)) if corpora else []

    data = stored.config.get("data", {})
    is_published = not data.get("train") and data.get("corpus") in PUBLISHED_SETS.values()
    is_own = is_published and not scoring.file
    return with_unseen(
        score_pairs, all_pairs(sets), stored, kind_of(data), is_own=is_own, also_tested=also_tested
    )


def all_pairs(sets: Sets) -> list[Example]:
    return [pair for pairs in sets.values() for pair in pairs]


def kind_of(data: ConfigDict) -> RowKind[Example]:
    """To a model that is not shown the norm, an action is a copy under any norm."""
    shows_norm = data.get("inputs", "norm+action") == "norm+action"
    return PAIRS if shows_norm else dataclasses.replace(PAIRS, marks=action_marks)


def annotated_readings(split: str) -> dict[str, Reading]:
    """The original set's norms as Social Chemistry's annotators read them, by row id."""
    return {
        row["id"]: Reading(
            row["judgment"],
            row["behavior"].rstrip(". "),
            Operator.from_judgment(row["polarity"]),
            None,
        )
        for row in load_corpus("contrastive/gold", split)
    }


def four_sets(corpora: Mapping[str, str], split: str, max_rows: int = 0) -> Sets:
    """With `max_rows`, each set keeps the actions of the original's first rows."""
    sets = {name: prepared_examples(corpus, split) for name, corpus in corpora.items()}
    if not max_rows:
        return sets
    kept = {(pair.id, pair.action) for pair in sets["original"][:max_rows]}
    return {name: [p for p in pairs if (p.id, p.action) in kept] for name, pairs in sets.items()}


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
