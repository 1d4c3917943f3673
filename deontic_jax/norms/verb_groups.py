"""Reads the words between a subject and its act: "should never", "are not allowed to"."""

from typing import NamedTuple

from deontic_jax.norms import lexicon
from deontic_jax.norms.lexicon import INNER_MODALS, MODALS, STANDINGS, WORDS, Force
from deontic_jax.norms.morphology import is_adjective, is_noun, is_verb
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import read_predicate, skip_modifiers
from deontic_jax.norms.verb_phrases import (
    OBJECT_STARTS,
    is_surely_verb,
    starts_with_gerund,
    starts_with_verb,
    verb_position,
)

FINITE_BE = ("is", "are", "am")


class VerbGroup(NamedTuple):
    force: Force
    negations: int
    end: int  # Where the act starts.

    def under(self, negations: int) -> "VerbGroup":
        return self._replace(negations=self.negations + negations)


def read_verb_group(clause: Phrase, at: int) -> VerbGroup | None:
    at, negations = skip_modifiers(clause, at) if at else (0, 0)
    if clause.key(at) in ("do", "does", "will") and not clause.match(MODALS, at):
        at, more = skip_modifiers(clause, at + 1)
        negations += more
    group = _standing(clause, at) or _modal(clause, at)
    return group.under(negations) if group else None


def finite_verb(clause: Phrase, at: int) -> tuple[int, int]:
    """Where the verb of "do not ever lie" or "would never lie" is, and the negations before it."""
    at, negations = skip_modifiers(clause, at)
    after, more = skip_modifiers(clause, at + 1)
    supports = clause.key(at) in ("will", "would") or clause.key(at) in ("do", "does") and more
    return (after, negations + more) if supports else (at, negations)


def _modal(clause: Phrase, at: int) -> VerbGroup | None:
    end = at + clause.match(MODALS, at)
    modal = clause.spelled(at, end)
    if not modal:
        return None
    force = MODALS[modal]
    if modal.endswith(" to"):  # A later "not" is the act's own: "have to not stare".
        return VerbGroup(force, 0, end)
    after, negations = skip_modifiers(clause, end)
    if modal == "need" and not negations:
        return None
    if modal == "better" and clause.key(at - 1) not in ("", "you"):
        return None
    # In "should not be allowed to" the inner words give the force, and the outer ones deny it.
    if length := clause.match(INNER_MODALS, after):
        inner = clause.spelled(after, after + length)
        verb = clause.key(verb_position(clause, after + length))
        skill = inner == "be able to" and (modal == "must" or verb in WORDS["skills"])
        if not (skill and not negations or (inner, verb) == ("get to", "know")):
            return VerbGroup(INNER_MODALS[inner], negations, after + length)
    if standing := _standing(clause, after):
        return standing.under(negations)
    denial = next((i for i in range(end, after) if clause.match(WORDS["negators"], i)), None)
    if negations and denial is not None and clause.key(denial) != "no":
        end = denial + clause.match(WORDS["negators"], denial)
        end = clause.skip(WORDS["emphases"] | {","}, end)
        return VerbGroup(force, 1, end + (clause.key(end) == "to"))
    end = clause.skip(WORDS["modal hedges"], end)
    return VerbGroup(force, 0, end + (clause.key(end) == "to"))


def _standing(clause: Phrase, at: int) -> VerbGroup | None:
    """Reads "are required to", "have no right to" and "are not to"."""
    verb = clause.key(at)
    if verb not in (*FINITE_BE, "be", "have", "has"):
        return None
    after, negations = skip_modifiers(clause, at + 1)
    if at and verb in FINITE_BE and clause.key(after) == "to":
        return VerbGroup(lexicon.PRAISE, negations, after + 1)
    predicate = read_predicate(clause, at + 1)
    if predicate is None or predicate.core not in STANDINGS:
        return None
    end = clause.skip({"by law", "at all times", "under any circumstances", ","}, predicate.end)
    if clause.key(end) == "by" and (to := clause.find({"to"}, end)) <= end + 3:
        end = to  # "expected by your family to"
    link = clause.key(end)
    links = ("for",) if predicate.core == "responsible" else ("from", "in")
    if link == "to" or (link in links and starts_with_gerund(clause[end + 1 :])):
        end += 1
        claims = STANDINGS[predicate.core] is lexicon.PERMISSION
        if claims and _is_thing(clause.key(verb_position(clause, end))):
            return None  # "You have a right to privacy."
    elif (
        link in ("not", "never") or predicate.core.endswith("ed") and predicate.core != "called"
    ):  # People drop the "to".
        act = clause[end:].without("to")
        if not (
            is_surely_verb(act, verb_position(act))
            or link in ("not", "never")
            and starts_with_verb(act)
        ):
            return None
    else:
        return None
    # To be "not responsible for" is to be exempt, though "not responsible to" condemns.
    force = lexicon.REQUIREMENT if link == "for" else STANDINGS[predicate.core]
    return VerbGroup(force, predicate.negations, end)


def _is_thing(word: str) -> bool:
    if word in OBJECT_STARTS:
        return True
    return not is_verb(word) and not word.endswith("ing") and (is_noun(word) or is_adjective(word))
