"""Frames that describe someone as an example: "Good friends listen"."""

from dataclasses import replace

from deontic_jax.norms import morphology
from deontic_jax.norms.acts import (
    names,
    state,
)
from deontic_jax.norms.lexicon import BLAME, PRAISE, PREDICATES, WORDS
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import read_predicate
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_groups import finite_verb

_MUTUAL = {"tell", "treat", "make", "work", "talk", "share", "encourage", "accept", "give", "do"}
_DEFINERS = {"is one who", "is someone who", "is a person who", "is one that", "is someone that"}


def role_model(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "A good host offers a drink", "Only a coward hides" and "Friends help each other"."""
    start = clause.skip({"only", "a", "an", "truly", "really"})
    admired = clause.key(start) in WORDS["exemplary"]
    scorned = PREDICATES.get(clause.key(start)) is BLAME and clause.key(0) == "only"
    ends = [end for end in range(start + 1, start + 4) if _is_role(clause.key(end - 1))]
    if not ends or not (
        admired
        or scorned
        or ends[0] == start + 1 + (clause.key(start) in ("best", "close", "married"))
    ):
        return None
    end = next(end for end in ends if end + 1 not in ends)
    verb, negations = finite_verb(clause, end + clause.match(_DEFINERS, end))
    word, rest = clause.key(verb), clause[verb + 1 :]
    base = "be" if word in ("is", "are") else morphology.base_form(word)
    if not morphology.is_verb(base) or morphology.is_past(word) or morphology.is_gerund(word):
        return None
    causes = base == "get" and rest.key(0) in ("their", "his", "her")  # "gets their cat spayed"
    if base in WORDS["states of affairs"] and not causes or (base == "be" and not _is_virtue(rest)):
        return None
    act = Phrase.of(base) + rest
    if rest.has({"me"}) or not (admired or scorned or _is_owed(clause[:end], act, negations)):
        return None
    stance = (BLAME if scorned else PRAISE).after(negations)
    statement = state(clause[:verb], stance, act, Form.VERB)
    if statement is None or scorned:
        return statement
    role = clause.spelled(start + admired, end)
    article = (
        "" if clause.key(start - 1) not in ("a", "an") else "an " if role[0] in "aeio" else "a "
    )
    return replace(statement, anyone=article + role)


def _is_owed(role: Phrase, act: Phrase, negations: int) -> bool:
    """Tells "Friends help each other" and "Friends don't use friends" from "Parents worry"."""
    head = role.keys[-1]
    kind = role.key(0) in ("a", "an") or morphology.is_plural(head) or head == "family"
    if not kind or not names(role, "relations") or len(act) < 2:
        return False
    if negations:
        return act.key(0) not in WORDS["feelings"] and (act.has({"each", "their", head}))
    mutual = act.has({"each", "together"})
    return bool(act.match(WORDS["caring verbs"])) or mutual and act.key(0) in _MUTUAL


def _is_role(word: str) -> bool:
    roles = WORDS["people"] | WORDS["addressees"] | WORDS["relations"]
    return word in roles or word.removesuffix("s") in roles


def _is_virtue(phrase: Phrase) -> bool:
    """Tells "A good friend is loyal" from "Good friends are rare" and "are important"."""
    if phrase.match({"there for", "willing to", "always there", "on time"}):
        return True
    predicate = read_predicate(phrase, 0)
    return bool(predicate and predicate.core in WORDS["virtues"])
