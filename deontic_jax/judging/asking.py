"""Judging by asking an NLI model one short question for each part of a norm."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.special import expit

from deontic_jax.judging.limits import limit_in
from deontic_jax.judging.nli import NliModel, Question
from deontic_jax.judging.relevance import similarity
from deontic_jax.judging.scorer import Case, Relevance, Texts, parsed_cases
from deontic_jax.models import entailment
from deontic_jax.norms import claims
from deontic_jax.norms.hypotheses import hypothesis
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading
from deontic_jax.runs.stored import StoredModel

Ask = Callable[[Question], np.ndarray]  # Gives the question's logits.

_THRESHOLD = 0.5
_LEAST_SIMILARITY = 0.13  # No breach in the development rulebooks is less like its rule.


@dataclasses.dataclass(frozen=True)
class EntailmentScorer:
    """A `Scorer` that asks an NLI model whether the norm applies, and whether it was broken.

    Attributes:
        stored_threshold: Of a model that was fine-tuned for judging, and else None. Such a model
            is asked about the behavior as it was taught, and has learned to call an unrelated
            norm neutral.
    """

    nli: NliModel
    stored_threshold: float | None = None

    @classmethod
    def load(cls, stored: StoredModel, labels: Sequence[str] | None = None) -> "EntailmentScorer":
        threshold = stored.calibration["threshold"] if stored.task else None
        return cls(NliModel.load(stored, labels), threshold)

    @property
    def relevance(self) -> Relevance:
        if self.stored_threshold is None:
            return Relevance(self._concern, _THRESHOLD)
        return Relevance(functools.partial(self._each, _taught_relevance), self.stored_threshold)

    def settle(self, predicate: str) -> Operator | None:
        return self.nli.settle(predicate)

    def read(self, pairs: Sequence[Texts], readings: Sequence[Reading] = ()) -> list[Case]:
        return parsed_cases(self.nli.parse, pairs, readings)

    def p_applies(self, cases: Sequence[Case]) -> np.ndarray:
        return self._each(_applies, cases)

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        """NaN for a case with a problem, or one that is too long for the model."""
        return self._each(self._complies, cases)

    def _complies(self, case: Case, ask: Ask) -> float:
        obligatory, impermissible, optional = case.p_operator
        if optional == 1:
            return 1.0
        if self.stored_threshold is not None:
            e = expit(entailment.case_logit(ask(question(case))))
            # Some passages of a given pair may be beside the point.
            is_aside = "when" in case.presumed and "relevance" not in case.presumed
            bears = not (is_aside and _taught_relevance(case, ask) < self.stored_threshold)
            done, omitted = bears * e, bears * (1 - e)
        elif "relevance" in case.presumed:
            done = _presumed_done(case, ask)
            omitted = 1 - done
        else:
            done = _done(case, ask) if impermissible else 0
            omitted = _omitted(case, ask) if obligatory else 0
        return entailment.p_comply(obligatory, impermissible, done, omitted, _applies(case, ask))

    def _concern(self, cases: Sequence[Case]) -> np.ndarray:
        """The likeness of action and norm, or P(the behavior or its occasion) if that is more."""
        relevance = similarity(cases)
        near = np.flatnonzero(relevance >= _LEAST_SIMILARITY)
        entailed = self._each(_arises, [cases[i] for i in near])
        relevance[near] = np.maximum(relevance[near], entailed)
        return relevance

    def _each(self, answer: Callable[[Case, Ask], float], cases: Sequence[Case]) -> np.ndarray:
        """Runs `answer` once to gather its questions, so that the model gets them in batches."""
        questions: list[Question] = []

        def gather(question: Question) -> np.ndarray:
            questions.append(question)
            return np.zeros(len(entailment.NLI_LABELS))

        for case in cases:
            if not case.problem:
                answer(case, gather)
        ask = dict(zip(questions, self.nli.logits(questions), strict=True)).__getitem__
        with np.errstate(invalid="ignore"):
            return np.array([np.nan if c.problem else answer(c, ask) for c in cases], float)


def question(case: Case) -> Question:
    """The action, and the claim that its actor does the behavior under the norm's condition."""
    return case.action, hypothesis(case.action, case.reading.conduct or "")


def _taught_relevance(case: Case, ask: Ask) -> float:
    return float(entailment.relevance_logit(ask(question(case))))


def _any(case: Case, ask: Ask, hypotheses: Iterable[str]) -> float:
    return float(np.max([entailment.p_entailed(ask((case.action, h))) for h in hypotheses]))


def _within_limit(phrase: str | None, action: str) -> tuple[str, bool]:
    """What is left to ask of a phrase once arithmetic has checked its limit, and the result."""
    limit = limit_in(phrase or "")
    is_met = limit.is_met(action) if limit and limit.rest else None
    return (limit.rest, is_met) if limit and is_met is not None else (phrase or "", True)


def _presumed_done(case: Case, ask: Ask) -> float:
    behavior, is_met = _within_limit(case.reading.behavior, case.action)
    claim, denial = (
        ask((case.action, hypothesis(case.action, behavior, d))) for d in (False, True)
    )
    return is_met * float(expit(entailment.two_way_case_logit(claim, denial)))


def _done(case: Case, ask: Ask) -> float:
    behavior, is_met = _within_limit(case.reading.behavior, case.action)
    return _any(case, ask, claims.doings(behavior)) if is_met else 0


def _omitted(case: Case, ask: Ask) -> float:
    behavior, is_met = _within_limit(case.reading.behavior, case.action)
    denial = _any(case, ask, [claims.omission(behavior)]) if is_met else 1
    # A `when` that is tested is the occasion, and counts in P(applies).
    is_tested = case.reading.when and "when" not in case.presumed
    occasion = 1 if is_tested else _any(case, ask, claims.occasions(case.reading.behavior or ""))
    return float(entailment.p_omitted(denial, occasion))


def _arises(case: Case, ask: Ask) -> float:
    """P(the action is of the kind that the norm is about), whether or not it breaks the norm."""
    behavior, _ = _within_limit(case.reading.behavior, case.action)
    if case.reading.operator is not Operator.OBLIGATORY:
        return _any(case, ask, claims.doings(behavior))
    if case.reading.when:
        return _part(case, ask, "when")
    return _any(case, ask, claims.occasions(case.reading.behavior or ""))


def _applies(case: Case, ask: Ask) -> float:
    reading = case.reading
    who = _part(case, ask, "who") if reading.who else 1
    when = _part(case, ask, "when") if reading.when else 1
    unless = _part(case, ask, "unless") if reading.unless else 0
    return float(entailment.p_applies(who, when, unless))


def _part(case: Case, ask: Ask, name: str) -> float:
    """P(the norm's `who`, `when` or `unless` holds)."""
    part: str = getattr(case.reading, name)

    def by_arithmetic(phrase: str) -> bool | None:
        limit = limit_in(phrase)
        return limit.is_met(case.action) if limit else None

    def holds(condition: str) -> float:
        if (is_met := by_arithmetic(condition)) is not None:
            return is_met
        if name == "who":
            claim = claims.role_claim(condition, case.action)
        else:
            claim = claims.condition_claim(condition, case.reading.behavior or "", case.action)
        if name in case.presumed:
            return 1 - _any(case, ask, [claim.fails])
        return _any(case, ask, [claim.holds])

    alternatives = claims.conditions(part)
    if name == "who":  # "Staff and visitors" binds each of them.
        alternatives = [[role] for roles in alternatives for role in roles]
    return float(np.max([np.prod([*map(holds, every)]) for every in alternatives]))
