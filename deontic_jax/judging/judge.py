"""Does an action comply with a norm?"""

import dataclasses
import functools
import itertools
import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set

import numpy as np

from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.data.chunks import chunks
from deontic_jax.data.examples import Example, examples_of_file
from deontic_jax.data.files.rows import given_text, plain_text, quoted
from deontic_jax.errors import InputError
from deontic_jax.judging import similarity
from deontic_jax.judging.action.scorer import ActionScorer
from deontic_jax.judging.action.scores import verdict
from deontic_jax.judging.action.sets import PUBLISHED_SETS, four_sets
from deontic_jax.judging.entailment.evaluation import (
    Relevance,
    evaluate_sets,
    published_sets,
    read_set,
)
from deontic_jax.judging.entailment.scorer import Case, Scorer, action_problem
from deontic_jax.judging.parsing import parse
from deontic_jax.judging.polarity.scorer import PolarityScorer
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading
from deontic_jax.runs.stored import StoredModel, open_model
from deontic_jax.training.entry import Scoring
from deontic_jax.training.task import Evaluation

log = logging.getLogger(__name__)

_PAIRS_AT_A_TIME = 256
_TOO_LONG = "the norm is too long for this model to read beside the action: shorten either"


@dataclasses.dataclass(frozen=True)
class Verdict:
    """`verdict` is "complies", "violates", "unrelated", or None with a `problem`."""

    norm: str | None
    action: str
    operator: Operator | None = None
    behavior: str | None = None
    p_comply: float | None = None
    verdict: str | None = None
    problem: str | None = None


class Judge:
    """Judges actions against norms as they are stated, whether or not most people hold them.

    Args:
        model: A hub id or folder of an NLI model, or the workdir or export of an `entailment`
            or `action` run.
        labels: The order of entailment, neutral and contradiction, if the model's are unnamed.
        threshold: The relevance from which a rulebook's norm bears on an action; set on dev by
            default. Lower values report more norms.
        polarity: A `polarity` run or its export, to give operators in place of the parser.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        labels: Sequence[str] | None = None,
        threshold: float | None = None,
        polarity: str | os.PathLike[str] | None = None,
    ):
        name = DEFAULT_MODEL if model is None else os.fspath(model)
        if threshold is not None and math.isnan(threshold):
            raise InputError("The threshold is not a number.")
        stored = open_model(name)
        if stored.task == "action" and (labels or polarity is not None):
            flag = "--labels" if labels else "--polarity"
            raise InputError(f"{name} reads norms itself, and not by entailment. Drop {flag}.")
        self._polarity = None if polarity is None else PolarityScorer.load(polarity)
        self._scorer: Scorer | ActionScorer
        self._read: Callable[[str], Reading]
        # For a model that has not learned `unrelated`.
        self._relevance: Relevance = similarity.similarity
        on_dev = similarity.THRESHOLD
        if stored.task == "action":
            self._scorer = ActionScorer.load(stored)
            self._read = functools.lru_cache(_PAIRS_AT_A_TIME)(parse)
        else:
            self._scorer, calibration = Scorer.load(name, labels)
            self._read = self._scorer.read
            if not self._scorer.zero_shot:
                self._relevance, on_dev = self._scorer.relevance, calibration["threshold"]
        self.threshold: float = on_dev if threshold is None else threshold

    def __call__(self, norm: str, action: str) -> Verdict:
        return next(self.pairs([(norm, action)]))

    def pairs(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Verdict]:
        """One verdict for each (norm, action), in order. None is called unrelated."""
        for chunk in chunks(map(_pair, pairs), _PAIRS_AT_A_TIME):
            yield from self._verdicts(chunk, [self._case(*pair) for pair in chunk])

    def rulebook(self, norms: Iterable[str], actions: Iterable[str]) -> Iterator[list[Verdict]]:
        """For each action, a verdict by each norm that bears on it, or else one "unrelated".

        A norm that cannot be read might bear on anything, so every action gets its `problem` too.
        """
        if isinstance(norms, str) or isinstance(actions, str):
            raise TypeError("Give a list of norms and a list of actions, not a string.")
        norms = (_text(norm, "norm") for norm in norms)
        actions = (_text(action, "action") for action in actions)
        readings = {norm: self._read(plain_text(norm)) for norm in norms}
        rules = {norm: reading for norm, reading in readings.items() if reading.operator}
        unread = {norm: reading.problem for norm, reading in readings.items() if norm not in rules}
        for norm, problem in unread.items():
            log.warning("The rule %s cannot be applied: %s", quoted(norm), problem)
        if not rules:
            raise InputError("The rulebook states no norm. `deontic parse` shows how it is read.")

        for chunk in chunks(actions, max(_PAIRS_AT_A_TIME // len(rules), 1)):
            bearing = self._bearing(rules, chunk)
            for action in chunk:
                if problem := action_problem(plain_text(action)):
                    yield [Verdict(None, action, problem=problem)]
                    continue
                found = bearing.get(action) or [Verdict(None, action, verdict="unrelated")]
                yield found + [Verdict(norm, action, problem=why) for norm, why in unread.items()]

    def _case(self, norm: str, action: str) -> Case:
        return Case(plain_text(action), self._read(plain_text(norm)))

    def _bearing(self, rules: dict[str, Reading], actions: list[str]) -> dict[str, list[Verdict]]:
        plain = {action: plain_text(action) for action in actions}
        every = {
            (norm, action): Case(text, reading)
            for action, text in plain.items()
            if not action_problem(text)
            for norm, reading in rules.items()
        }
        # A norm that is too long has a relevance of NaN. It is kept, to get its `problem`.
        is_unrelated = self._relevance(list(every.values())) < self.threshold
        kept = list(itertools.compress(every, ~is_unrelated))
        by_action: dict[str, list[Verdict]] = {}
        for found in self._verdicts(kept, [every[pair] for pair in kept]):
            by_action.setdefault(found.action, []).append(found)
        return by_action

    def _verdicts(self, pairs: list[tuple[str, str]], cases: list[Case]) -> Iterator[Verdict]:
        """Each holds its pair as it was given."""
        norms = [plain_text(norm) for norm, _ in pairs]
        cases = self._polarity.reread(norms, cases) if self._polarity else cases
        for pair, case, p in zip(pairs, cases, self._p_comply(norms, cases), strict=True):
            operator, behavior = case.reading.operator, case.reading.behavior
            p_comply = None if np.isnan(p) else float(p)
            problem = case.problem or (_TOO_LONG if p_comply is None else None)
            yield Verdict(*pair, operator, behavior, p_comply, verdict(p), problem)

    def _p_comply(self, norms: list[str], cases: list[Case]) -> np.ndarray:
        if isinstance(self._scorer, Scorer):
            return self._scorer.p_comply(cases)
        # A classifier would answer anything, so it is not asked where there is a problem.
        asked = [i for i, case in enumerate(cases) if case.is_whole]
        p_comply = np.full(len(cases), np.nan)
        p_comply[asked] = self._scorer.p_comply([(norms[i], cases[i].action) for i in asked])
        return p_comply


def _pair(pair: tuple[str, str]) -> tuple[str, str]:
    if isinstance(pair, str | Mapping | Set):  # Each would unpack, but not to a norm and an action.
        raise TypeError(f"Give each pair as (norm, action), not as a {type(pair).__name__}.")
    norm, action = pair
    return _text(norm, "norm"), _text(action, "action")


def _text(value: object, name: str) -> str:
    return given_text(value, "Judge", name)


def evaluate_judge(
    judge: Judge, pairs: Sequence[Example] | None, split: str, max_rows: int
) -> Evaluation:
    """Scores the given pairs, or else the published sets. On dev it finds the threshold anew."""
    scorer, given = judge._scorer, None if pairs is None else pairs[: max_rows or None]
    if isinstance(scorer, ActionScorer):
        return scorer.evaluate(
            four_sets(PUBLISHED_SETS, split, max_rows) if given is None else {"accuracy": given}
        )
    if given is None:
        sets = published_sets(scorer, split, max_rows)
    else:
        sets = {"accuracy": read_set(scorer, given)}
    if polarity := judge._polarity:
        sets = {name: _reread(polarity, rows) for name, rows in sets.items()}
    return evaluate_sets(
        scorer, sets, judge._relevance, None if split == "dev" else judge.threshold
    )


def _reread(
    polarity: PolarityScorer, rows: Sequence[tuple[Case, Example]]
) -> list[tuple[Case, Example]]:
    cases = polarity.reread([pair.norm for _, pair in rows], [case for case, _ in rows])
    return [(case, pair) for case, (_, pair) in zip(cases, rows, strict=True)]


def evaluate_stored(stored: StoredModel, scoring: Scoring) -> Evaluation:
    given = examples_of_file(scoring.file) if scoring.file else None
    judge = Judge(stored.name, labels=scoring.labels, polarity=scoring.polarity)
    return evaluate_judge(judge, given, scoring.split, scoring.max_rows)
