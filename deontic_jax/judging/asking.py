"""Judging by asking an NLI model one short question for each part of a norm."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from deontic_jax.judging.nli import NliModel
from deontic_jax.judging.passages import sentences
from deontic_jax.judging.plans import NO_TERMS, planned, question, terms_of, topic_of
from deontic_jax.judging.relevance import likeness
from deontic_jax.judging.scorer import Case, Relevance, Texts, parsed_cases
from deontic_jax.models import entailment
from deontic_jax.models.entailment import Measure, Plan, Terms
from deontic_jax.norms import claims
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading
from deontic_jax.pretrained.hub import SHORT_NAMES, full_name


class _Weights(NamedTuple):
    """The log odds that a rule bears on an action are linear in what is known of the two."""

    bias: float
    likeness: float
    topic: float  # The log odds that the action entails the rule's topic.
    prior: float  # The same for an action that says nothing: some claims seem true of anything.
    measured: float  # Whether the action states an amount or a time that the rule limits.


# Set on the rulebooks of experiments/rulebooks.
_OF_A_DUTY = _Weights(-2.0, 8.0, 0.4, -0.15, 3.0)
_OF_ANOTHER_RULE = _Weights(-6.7, 8.0, 0.85, -0.55, 4.0)
_THRESHOLDS = {SHORT_NAMES["large"]: 0.88}  # Its log odds are larger than the default model's.
_LEAST_LIKENESS = 0.14  # Under it, the model is not asked.
_LEAST_ODDS = -2.2  # Of a claim, under which its second wording is not asked: one in ten.
_NOTHING_SAID = "Sam spends the afternoon there and does a few things."


@dataclasses.dataclass(frozen=True)
class EntailmentScorer:
    """A `Scorer` that asks an NLI model whether the norm applies, and whether it was broken.

    Attributes:
        stored_threshold: Of a model that was fine-tuned for judging, and else None. Such a model
            is asked about the behavior as it was taught, and has learned to call an unrelated
            norm neutral.
        name: Of a pretrained model, which may have a threshold of its own.
    """

    nli: NliModel
    stored_threshold: float | None = None
    name: str = ""

    @property
    def zero_shot(self) -> bool:
        return self.stored_threshold is None

    @property
    def relevance(self) -> Relevance:
        if self.stored_threshold is None:
            threshold = _THRESHOLDS.get(full_name(self.name).partition("@")[0], 0.5)
            return Relevance(self._p_bears, threshold, lowest=0.1)
        return Relevance(self._taught_relevance, self.stored_threshold)

    def settle(self, predicate: str) -> Operator | None:
        return self.nli.settle(predicate)

    def read(self, pairs: Sequence[Texts], readings: Sequence[Reading] = ()) -> list[Case]:
        return parsed_cases(self.nli.parse, pairs, readings)

    def p_applies(self, cases: Sequence[Case]) -> np.ndarray:
        return self._by(entailment.p_applies, cases)

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        """NaN for a case with a problem, or one that is too long for the model."""
        return self._by(entailment.p_comply, cases)

    def _by(
        self, formula: Callable[[np.ndarray, Plan], np.ndarray], cases: Sequence[Case]
    ) -> np.ndarray:
        terms: list[Terms] = [
            NO_TERMS if case.problem else terms_of(case, not self.zero_shot) for case in cases
        ]
        hypotheses, plan = planned(cases, terms)
        logits = np.zeros((len(cases), max([1, *map(len, hypotheses)]), 3))

        def ask(slots: Iterable[tuple[Any, Any]]) -> None:
            rows, columns = np.array(list(slots), int).reshape(-1, 2).T
            asked = zip(rows, columns, strict=True)
            logits[rows, columns] = self.nli.logits(
                [(cases[i].action, hypotheses[i][j]) for i, j in asked]
            )

        two_way = np.nonzero(plan.factors[..., 1] == Measure.TWO_WAY)
        denials = dict.fromkeys(zip(two_way[0], plan.factors[..., 0][two_way] + 1, strict=True))
        slots = ((i, j) for i, texts in enumerate(hypotheses) for j in range(len(texts)))
        ask(slot for slot in slots if slot not in denials)
        ask((i, j) for i, j in denials if entailment.needs_denial(logits[i, j - 1]))
        with np.errstate(invalid="ignore"):
            return np.where([bool(c.problem) for c in cases], np.nan, formula(logits, plan))

    def _taught_relevance(self, cases: Sequence[Case]) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return entailment.relevance_logit(self.nli.logits(list(map(question, cases))))

    def _p_bears(self, cases: Sequence[Case]) -> np.ndarray:
        """An NLI model alone finds a vague claim entailed by many an unrelated action."""
        is_duty = np.array([case.reading.operator is Operator.OBLIGATORY for case in cases], bool)
        is_misdeed = ~is_duty & np.array(list(map(_is_abstract, cases)), bool)
        odds = np.zeros(len(cases))
        odds[is_misdeed] = self._instance(list(itertools.compress(cases, is_misdeed)))
        weights = np.where(is_duty[~is_misdeed, None], _OF_A_DUTY, _OF_ANOTHER_RULE)
        signs = self._signs(list(itertools.compress(cases, ~is_misdeed)))
        odds[~is_misdeed] = (weights * signs).sum(-1)
        return expit(odds)

    def _instance(self, cases: Sequence[Case]) -> np.ndarray:
        """Embeddings find little likeness between "lying" and a lie, so only the model is asked."""
        questions = [
            (case.action, claim)
            for case in cases
            for claim in claims.instance(case.reading.behavior or "", case.action)
        ]
        logits = self.nli.logits(questions)
        with np.errstate(invalid="ignore"):
            return entailment.instance_logit(logits[::2], logits[1::2])

    def _signs(self, cases: Sequence[Case]) -> np.ndarray:
        """[case, the fields of `_Weights`]."""
        topics = [topic_of(case) for case in cases]
        alike = likeness([_deeds(case.action) for case in cases], [t.phrases for t in topics])
        near = [
            i for i, case in enumerate(cases) if alike[i] >= _LEAST_LIKENESS or _is_abstract(case)
        ]
        signs = np.tile([1, 0, -np.inf, 0, 0], (len(cases), 1))
        signs[:, 1], signs[:, 4] = alike, [topic.is_measured for topic in topics]
        asked = [(i, wordings) for i in near for wordings in topics[i].claims]
        odds = self._entailed([(cases[i].action, wordings[0]) for i, wordings in asked])
        again = np.flatnonzero(odds > _LEAST_ODDS)
        second = self._entailed([(cases[asked[n][0]].action, asked[n][1][-1]) for n in again])
        odds[again] = (odds[again] + second) / 2
        priors = self._entailed([(_NOTHING_SAID, wordings[0]) for _, wordings in asked])
        for n in np.argsort(odds):  # The likeliest claim comes last, and a NaN after it.
            signs[asked[n][0], 2:4] = odds[n], priors[n]
        return signs

    def _entailed(self, questions: Sequence[tuple[str, str]]) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return entailment.entailed_logit(self.nli.logits(questions))


def _is_abstract(case: Case) -> bool:
    return claims.is_abstract(case.reading.behavior or "")


@functools.lru_cache(maxsize=1024)
def _deeds(action: str) -> list[str]:
    """The action and each of its sentences, since the others dilute the one that matters."""
    return [claims.deed(text.strip()) for text in dict.fromkeys([action, *sentences(action)])]
