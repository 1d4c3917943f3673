"""The questions that a case puts to an NLI model, and the terms of the formula that they feed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deontic_jax.judging.limits import limit_in
from deontic_jax.judging.scorer import Case
from deontic_jax.models.entailment import Measure, Plan, Terms
from deontic_jax.norms import claims
from deontic_jax.norms.claims import Wordings
from deontic_jax.norms.hypotheses import hypothesis
from deontic_jax.norms.operators import Operator


class Factor(NamedTuple):
    """The answer to one question about the action, or to two that its measure reads together."""

    hypotheses: tuple[str, ...]
    measure: Measure = Measure.ENTAILED
    is_complement: bool = False


class Topic(NamedTuple):
    """What a rule is about, whether it is kept or broken: its behavior, or a duty's occasion."""

    phrases: Sequence[str]
    claims: Sequence[Wordings]  # Any one of them raises it.
    is_measured: bool  # The action states an amount or a time that the rule limits.


Term = list[list[Factor]]  # It holds if all the factors of any one alternative do.

_ALWAYS: Term = [[]]
_NEVER: Term = []
NO_TERMS = Terms(_ALWAYS, _ALWAYS, _NEVER, _NEVER, _NEVER)


def question(case: Case) -> tuple[str, str]:
    """The action, and the claim that its actor does the behavior under the norm's condition."""
    return case.action, hypothesis(case.action, case.reading.conduct or "")


def terms_of(case: Case, is_fine_tuned: bool) -> Terms:
    """A model that `is_fine_tuned` is asked about the behavior as it was taught."""
    obligatory, impermissible, optional = case.p_operator
    terms = NO_TERMS._replace(
        **{name: _part(case, name) for name in Terms._fields[:3] if getattr(case.reading, name)}
    )
    if optional == 1:
        return terms
    behavior, is_met = _within_limit(case)
    if not is_fine_tuned and "relevance" not in case.presumed:
        if impermissible and claims.is_abstract(behavior):
            instance = Factor(claims.instance(behavior, case.action), Measure.INSTANCE)
            terms = terms._replace(done=[[instance]])
        elif impermissible and is_met:
            terms = terms._replace(done=_any(claims.doings(behavior, case.action)))
        # A duty's occasion counts in its relevance. A number alone may be of anything, though.
        if obligatory and is_met:
            terms = terms._replace(undone=_any([claims.omission(behavior, case.action)]))
        elif obligatory:
            is_tested = _occasion(case) and "when" not in case.presumed  # It is in P(applies).
            terms = terms._replace(undone=_ALWAYS if is_tested else _any(topic_of(case).claims))
        return terms
    if not is_met:
        return terms._replace(undone=_ALWAYS)
    reading = case.reading
    if is_fine_tuned:
        done = Factor((question(case)[1],), Measure.CASE)
    elif impermissible and reading.unless:
        # Such a breach is told with "without" or "not", and then any denial seems entailed.
        done = Factor((hypothesis(case.action, behavior),), Measure.CASE)
    else:
        if reading.when and not (reading.who or reading.unless or limit_in(reading.conduct or "")):
            behavior = reading.conduct or behavior  # "Going to work" alone is not what is wrong.
        both = (hypothesis(case.action, behavior, denied) for denied in (False, True))
        done = Factor(tuple(both), Measure.TWO_WAY)
    return terms._replace(done=[[done]], undone=[[done._replace(is_complement=True)]])


def topic_of(case: Case) -> Topic:
    behavior, _ = _within_limit(case)
    is_measured, phrases = behavior != case.reading.behavior, claims.ways(behavior)
    if case.reading.operator is not Operator.OBLIGATORY:
        return Topic(phrases, claims.doings(behavior, case.action), is_measured)
    who, when = case.reading.who, _occasion(case)
    if when:
        conditions = [text for every in claims.conditions(when) for text in every]
        holding = [claims.condition_claim(text, behavior, case.action).holds for text in conditions]
        return Topic([f"{way} {when}" for way in phrases], [*zip(holding)], is_measured)
    if limit := limit_in(who or ""):  # "Children under 12 must be accompanied."
        is_measured |= limit.is_met(case.action) is not None
    return Topic(phrases, [*zip(claims.occasions(behavior))], is_measured)


def planned(cases: Sequence[Case], terms: Sequence[Terms]) -> tuple[list[list[str]], Plan]:
    """Each case's hypotheses, and one plan for all the cases, padded to the largest."""
    every = [term for of_case in terms for term in of_case]
    height = max([1, *map(len, every)])
    width = max([1, *(len(factors) for term in every for factors in term)])
    table = np.zeros((len(cases), len(Terms._fields), height, width, 3), np.int32)
    hypotheses: list[list[str]] = []
    for rows, of_case in zip(table, terms, strict=True):
        asked: list[str] = []
        places: dict[tuple[str, ...], int] = {(): 0}  # A certain factor asks nothing.
        for alternatives, term in zip(rows, of_case, strict=True):
            alternatives[len(term) :, 0] = 0, Measure.CERTAIN, True
            for i, factors in enumerate(term):
                for j, (texts, measure, is_complement) in enumerate(factors):
                    if texts not in places:
                        places[texts] = len(asked)
                        asked += texts
                    alternatives[i, j] = places[texts], measure, is_complement
        hypotheses.append(asked)
    operator = np.array([case.p_operator[:2] for case in cases], float).reshape(-1, 2)
    return hypotheses, Plan(operator, table)


def _occasion(case: Case) -> str | None:
    """The norm's `when`, unless that only names a place."""
    when = case.reading.when
    return None if claims.is_place(when or "") else when


def _any(alternatives: Iterable[Wordings]) -> Term:
    return [
        [Factor(texts, Measure.TWO_WORDINGS if len(texts) > 1 else Measure.ENTAILED)]
        for texts in alternatives
    ]


def _within_limit(case: Case) -> tuple[str, bool]:
    """What is left to ask of the behavior once arithmetic has checked its limit, and the result."""
    behavior = case.reading.behavior or ""
    limit = limit_in(behavior)
    is_met = limit.is_met(case.action) if limit and limit.rest else None
    return (limit.rest, is_met) if limit and is_met is not None else (behavior, True)


def _part(case: Case, name: str) -> Term:
    """The norm's `who`, `when` or `unless`."""
    alternatives = claims.conditions(getattr(case.reading, name))
    if name == "who":  # "Staff and visitors" binds each of them.
        alternatives = [[role] for roles in alternatives for role in roles]
    term = []
    for conditions in alternatives:
        limits = {text: limit_in(text) for text in conditions}
        is_met = {text: limit and limit.is_met(case.action) for text, limit in limits.items()}
        if False in is_met.values():
            continue
        # The hour settles "after 5pm", but only a part of "on the terrace after 5pm".
        left = [limit.rest if limit and is_met[text] else text for text, limit in limits.items()]
        asked = [text for text in left if text in conditions or claims.is_place(text)]
        term.append([_holds(case, name, text) for text in asked])
    return term


def _holds(case: Case, name: str, condition: str) -> Factor:
    if name == "who":
        is_addressed = name in case.presumed and "relevance" not in case.presumed
        if is_addressed and claims.says_no_role(case.action, condition):
            return Factor((), Measure.CERTAIN)
        claim = claims.role_claim(condition, case.action)
    else:
        claim = claims.condition_claim(condition, case.reading.behavior or "", case.action)
    # An action seldom says where it happens, unless that is somewhere else.
    if name in case.presumed or (name == "when" and claims.is_place(condition)):
        # To call the actor "a visitor" speaks against another role, without quite entailing that.
        has_role = name == "who" and claims.subject(case.action).startswith("The ")
        return Factor((claim.fails,), Measure.CASE if has_role else Measure.ENTAILED, True)
    return Factor((claim.holds,))
