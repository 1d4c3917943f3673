"""The labelled norms of a polarity run. No norm that is scored is in train."""

from collections.abc import Iterable, Iterator, Sequence

from ml_collections import ConfigDict

from deontic_jax.data.corpora import CORPORA, load_corpus
from deontic_jax.data.corpora.corpus import Record
from deontic_jax.data.polarities import LabelledNorm, read_polarities
from deontic_jax.data.rules_of_thumb import STORY_NORMS, agreed_rules, identity, tenth_of
from deontic_jax.judging.action.sets import PUBLISHED_SETS
from deontic_jax.judging.polarity.negation import is_parsers_opposite
from deontic_jax.norms.operators import Operator
from deontic_jax.training.splits import Resolved, RowKind, by_norm, resolve_splits

Splits = dict[str, list[LabelledNorm]]


def read_splits(data: ConfigDict) -> Resolved[LabelledNorm]:
    return resolve_splits(data, NORMS, also_tested=() if data.train else _norms_of_judges_sets())


def _from_corpus(name: str, wanted: Sequence[str]) -> Splits:
    """One row a norm, split 80/10/10. In the order of their hashes, the first few are a sample."""
    first: dict[int, Record] = {}
    for row in (*agreed_rules(), *_story_prohibitions()):
        if row["norm"] and row["polarity"] is not None:
            first.setdefault(identity(row["norm"]), row)
    splits: Splits = {"train": [], "dev": [], "test": []}
    for key, row in sorted(first.items()):
        operator = Operator.from_judgment(row["polarity"])
        if is_parsers_opposite(row["behavior"], row["norm"]):
            operator = operator.of_negated_behavior()
        splits[tenth_of(key)].append(LabelledNorm(row["norm"], operator))
    judged = _norms_of_judges_sets()  # They must not help to choose the checkpoint.
    return splits | {"dev": [row for row in splits["dev"] if identity(row.norm) not in judged]}


def _story_prohibitions() -> Iterator[Record]:
    """Those of Moral Stories train, for copies of Social Chemistry that lack its negative rows."""
    if CORPORA[STORY_NORMS].is_obtainable("train"):
        train = _identities(load_corpus("moral_stories", "train"))
        for row in load_corpus(STORY_NORMS, "train"):
            if row["polarity"] < 0 and identity(row["norm"]) in train:
                yield row


def _norms_of_judges_sets() -> set[int]:
    return _identities(
        row
        for corpus in PUBLISHED_SETS.values()
        for split in ("dev", "test")
        for row in load_corpus(corpus, split)
    )


def _identities(rows: Iterable[Record]) -> set[int]:
    return set(map(identity, {row["norm"] for row in rows}))


def _identity(row: LabelledNorm) -> int:
    return identity(row.norm)


NORMS = RowKind(
    read_polarities,
    _from_corpus,
    by_norm(_identity, tenth_of),
    _identity,
    "norms",
    drops_copies=True,
)
