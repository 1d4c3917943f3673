"""Does an action comply with a norm?"""

import dataclasses
import itertools
import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

import numpy as np

from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.data.chunks import chunks
from deontic_jax.data.files.rows import given_text, plain_text, quoted
from deontic_jax.errors import InputError
from deontic_jax.judging.classifiers import ActionScorer, PolarityModel, PolarityScorer
from deontic_jax.judging.nli import EntailmentScorer
from deontic_jax.judging.scorer import Case, Scorer, Texts, action_problem, verdict
from deontic_jax.norms.operators import Operator
from deontic_jax.runs.stored import StoredModel, open_model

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
    who: str | None = None
    when: str | None = None
    unless: str | None = None
    p_applies: float | None = None
    relevance: float | None = None
    evidence: str | None = None
    place: str | None = None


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
        if threshold is not None and math.isnan(threshold):
            raise InputError("The threshold is not a number.")
        stored = open_model(DEFAULT_MODEL if model is None else model)
        self.scorer = load_scorer(stored, labels, polarity)
        self.threshold = self.scorer.relevance.threshold if threshold is None else threshold

    def __call__(self, norm: str, action: str) -> Verdict:
        return next(self.pairs([(norm, action)]))

    def pairs(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Verdict]:
        """One verdict for each (norm, action), in order. None is called unrelated."""
        for chunk in chunks(map(_pair, pairs), _PAIRS_AT_A_TIME):
            yield from self._verdicts(chunk, self._read(chunk))

    def rulebook(self, norms: Iterable[str], actions: Iterable[str]) -> Iterator[list[Verdict]]:
        """For each action, a verdict by each norm that bears on it, or else one "unrelated".

        A norm that cannot be read might bear on anything, so every action gets its `problem` too.
        """
        if isinstance(norms, str) or isinstance(actions, str):
            raise TypeError("Give a list of norms and a list of actions, not a string.")
        norms = list(dict.fromkeys(_text(getattr(n, "norm", n), "norm") for n in norms))
        actions = (_text(action, "action") for action in actions)
        # Each norm is read once, as a case that has no action yet.
        read = dict(zip(norms, self._read([(norm, "") for norm in norms]), strict=True))
        rules = {norm: case for norm, case in read.items() if case.reading.operator}
        unread = {norm: case.reading.problem for norm, case in read.items() if norm not in rules}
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

    def _read(self, pairs: Sequence[Texts]) -> list[Case]:
        return self.scorer.read([(plain_text(norm), plain_text(action)) for norm, action in pairs])

    def _bearing(self, rules: dict[str, Case], actions: list[str]) -> dict[str, list[Verdict]]:
        plain = {action: plain_text(action) for action in actions}
        every = {
            (norm, action): rule.with_action(text)
            for action, text in plain.items()
            if not action_problem(text)
            for norm, rule in rules.items()
        }
        # A norm that is too long has a relevance of NaN. It is kept, to get its `problem`.
        is_unrelated = self.scorer.relevance.measure(list(every.values())) < self.threshold
        kept = list(itertools.compress(every, ~is_unrelated))
        by_action: dict[str, list[Verdict]] = {}
        for found in self._verdicts(kept, [every[pair] for pair in kept]):
            by_action.setdefault(found.action, []).append(found)
        return by_action

    def _verdicts(self, pairs: list[Texts], cases: list[Case]) -> Iterator[Verdict]:
        """Each holds its pair as it was given."""
        # A classifier would answer anything, so no model is asked where there is a problem.
        asked = [i for i, case in enumerate(cases) if not case.problem]
        probs = np.full(len(cases), np.nan)
        probs[asked] = self.scorer.p_comply([cases[i] for i in asked])
        for pair, case, p in zip(pairs, cases, probs, strict=True):
            operator, behavior = case.reading.operator, case.reading.behavior
            p_comply = None if np.isnan(p) else float(p)
            problem = case.problem or (_TOO_LONG if p_comply is None else None)
            yield Verdict(*pair, operator, behavior, p_comply, verdict(p), problem)


def load_scorer(
    stored: StoredModel, labels: Sequence[str] | None, polarity: str | os.PathLike[str] | None
) -> Scorer:
    """The one place that tells the kinds of judge apart. The options are those of `Judge`."""
    if stored.task == "action":
        if labels or polarity is not None:
            flag = "--labels" if labels else "--polarity"
            raise InputError(
                f"{stored.name} reads norms itself, and not by entailment. Drop {flag}."
            )
        return ActionScorer.load(stored)
    if polarity is None:
        return EntailmentScorer.load(stored, labels)
    model = PolarityModel.load(open_model(polarity))  # The smaller one, so a mistake shows sooner.
    return PolarityScorer(EntailmentScorer.load(stored, labels), model)


def _pair(pair: tuple[str, str]) -> tuple[str, str]:
    if isinstance(pair, str | Mapping | Set):  # Each would unpack, but not to a norm and an action.
        raise TypeError(f"Give each pair as (norm, action), not as a {type(pair).__name__}.")
    norm, action = pair
    return _text(norm, "norm"), _text(action, "action")


def _text(value: object, name: str) -> str:
    return given_text(value, "Judge", name)
