"""The (judgment, behavior, norm) triples that a generator is trained and scored on."""

import dataclasses
import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from deontic_jax.data.corpora import CORPORA, load_corpus
from deontic_jax.data.files import Source, read_rows
from deontic_jax.data.rules_of_thumb import STORY_NORMS, agreed_rules, identity, tenth_of
from deontic_jax.errors import InputError
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import analyze
from deontic_jax.norms.statement import Statement, Unreadable
from deontic_jax.training.splits import RowKind, by_norm

log = logging.getLogger(__name__)


class Triple(NamedTuple):
    judgment: str
    behavior: str
    norm: str


Splits = dict[str, list[Triple]]


def from_file(source: Source | str) -> list[Triple]:
    """Rows with all three columns, or with a norm alone, which the parser takes apart."""
    triples, unread = [], []
    for row in read_rows(source, ["norm"], ["judgment", "behavior"]):
        given = Triple(*map(row.text, Triple._fields))
        if all(given):
            triples.append(given)
        elif given.judgment or given.behavior:
            raise InputError(
                f"{row.where}: it has no {Triple._fields[given.index('')]}. "
                "Give a judgment, a behavior and a norm, or the norm alone."
            )
        elif statement := _analyzed(given.norm):
            triples.append(Triple(statement.judgment or "Do", _as_judged(statement), given.norm))
        else:
            unread.append(row.where)
    if not triples:
        raise InputError(
            f"{Source.of(source).name} has no row with a norm that can be read. `deontic parse` "
            "shows why; or add the columns judgment and behavior."
        )
    if unread:
        log.warning("%d row(s) state no norm and are left out, first %s.", len(unread), unread[0])
    return triples


def from_corpus() -> Splits:
    """Social Chemistry, filtered as in the paper: one row a norm, split 80/10/10.

    The norms that Moral Stories is scored on are left out. Rows are in the order of their
    hashes, so the first few of a split are a random sample of it.
    """
    scored = _story_norms("dev") | _story_norms("test")
    first: dict[int, tuple[str, Triple]] = {}
    for triple in (*_agreed_triples(), *_recovered_prohibitions()):
        if all(triple) and (norm := identity(triple.norm)) not in scored:
            first.setdefault(norm, (tenth_of(norm), triple))
    splits: Splits = {"train": [], "dev": [], "test": []}
    for _, (split, triple) in sorted(first.items()):
        splits[split].append(triple)
    return splits


def _agreed_triples() -> Iterator[Triple]:
    return (Triple(row["judgment"], row["behavior"], row["norm"]) for row in agreed_rules())


def _recovered_prohibitions() -> Iterator[Triple]:
    """For copies of Social Chemistry that lack its negative judgments' phrases.

    The judgment is the parser's but the behavior is the annotator's, so that the task is more
    than undoing our own inflection. The two must agree on where the negation is.
    """
    if not CORPORA[STORY_NORMS].is_obtainable("train"):
        return
    train = _story_norms("train")
    for row in load_corpus(STORY_NORMS, "train"):
        if row["polarity"] < 0 and identity(row["norm"]) in train:
            statement = _analyzed(row["norm"])
            is_negated = bool(re.match(r"(not|never)\b", row["behavior"], re.IGNORECASE))
            expected = Operator.IMPERMISSIBLE, is_negated
            if statement and (statement.stance, statement.negated) == expected:
                yield Triple(statement.judgment, row["behavior"], row["norm"])


def _analyzed(norm: str) -> Statement | None:
    try:
        return analyze(norm)
    except Unreadable:
        return None


def _as_judged(statement: Statement) -> str:
    """The behavior with its negation, without which "It's wrong" would say the opposite."""
    if not statement.negated:
        return statement.behavior
    act = dataclasses.replace(statement, subject="").behavior
    return f"{statement.behavior.removesuffix(act)}not {act}"


def _story_norms(split: str) -> set[int]:
    return {identity(row["norm"]) for row in load_corpus("moral_stories", split)}


def _identity(triple: Triple) -> int:
    return identity(triple.norm)


TRIPLES = RowKind(
    from_file, lambda name, wanted: from_corpus(), by_norm(_identity, tenth_of), _identity, "norms"
)
