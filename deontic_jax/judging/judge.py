"""Does an action comply with a norm?"""

import dataclasses
import functools
import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

import jax

from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.data.chunks import chunks
from deontic_jax.data.files.rows import given_text, plain_text, quoted
from deontic_jax.errors import InputError
from deontic_jax.judging.classifiers import ActionScorer, PolarityModel, PolarityScorer
from deontic_jax.judging.findings import Finding, findings
from deontic_jax.judging.function import Batch, JudgeFunction
from deontic_jax.judging.scorer import Case, Scorer, Texts, verdict
from deontic_jax.judging.screening import action_problem
from deontic_jax.judging.tuned import entailment_scorer
from deontic_jax.models.layers import Params
from deontic_jax.norms.claims import addressed_roles
from deontic_jax.norms.documents import Rule, rules_of
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import parse
from deontic_jax.runs.stored import StoredModel, open_model

log = logging.getLogger(__name__)

_PAIRS_AT_A_TIME = 256
_TOO_LONG = "the norm is too long for this model to read beside an action: shorten it"


@dataclasses.dataclass(frozen=True)
class Verdict:
    """`verdict` is "complies", "violates", "unrelated", or None with a `problem`.

    Attributes:
        p_applies: That the norm's `who` and `when` hold, and its `unless` does not.
        relevance: In a rulebook, the value that was compared with the judge's threshold.
        evidence: The passage of the action that decided.
        place: Where the rule stands in its file.
    """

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
        dtype: Of the products: "float32", "bfloat16", or "auto" for the faster.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        labels: Sequence[str] | None = None,
        threshold: float | None = None,
        polarity: str | os.PathLike[str] | None = None,
        dtype: str = "auto",
    ):
        if threshold is not None and math.isnan(threshold):
            raise InputError("The threshold is not a number.")
        stored = open_model(DEFAULT_MODEL if model is None else model).in_dtype(dtype)
        # Opened again for `params` and `apply`, so that only their users hold float32 weights.
        self._open, self._labels = stored.opener(), labels
        self.scorer = load_scorer(stored, labels, polarity)
        self.threshold = self.scorer.relevance.threshold if threshold is None else threshold

    def __call__(self, norm: str, action: str) -> Verdict:
        return next(self.pairs([(norm, action)]))

    def pairs(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Verdict]:
        """One verdict for each (norm, action), in order. None is called unrelated."""
        for chunk in chunks(map(_pair, pairs), _PAIRS_AT_A_TIME):
            cases = self._read(chunk)
            # A classifier would answer anything, so no model is asked where there is a problem.
            found = iter(findings(self.scorer, [case for case in cases if not case.problem]))
            for pair, case in zip(chunk, cases, strict=True):
                yield _verdict(pair, case, Finding() if case.problem else next(found))

    @functools.cached_property
    def params(self) -> Params:
        """The model's weights in float32, for `apply`. Changing them does not change `pairs`."""
        with jax.ensure_compile_time_eval():  # The first use may be inside a `jit`.
            return self._open().params

    def encode(self, pairs: Iterable[tuple[str, str]]) -> Batch:
        """The arrays that `apply` needs, each with a first axis for the pairs.

        Raises `InputError` for a pair that has a `problem`, or that is read in several passages.
        """
        return self._function.encode(self._read(list(map(_pair, pairs))))

    def apply(self, params: Params, batch: Batch) -> jax.Array:
        """Each pair's `p_comply`. It is pure, and takes any leading axes or none."""
        return self._function.apply(params, batch)

    def rulebook(
        self, norms: Iterable[Rule | str], actions: Iterable[str]
    ) -> Iterator[list[Verdict]]:
        """For each action, a verdict by each rule that bears on it, or else one "unrelated".

        A text is read as a small document, which may hold several rules. A rule that cannot be
        read might bear on anything, so every action gets its `problem` too.
        """
        if isinstance(norms, str) or isinstance(actions, str):
            raise TypeError("Give a list of norms and a list of actions, not a string.")
        given = dict.fromkeys(n if isinstance(n, Rule) else _text(n, "norm") for n in norms)
        rules = [rule for norm in given for rule in self._rules_in(norm)]
        unread = [rule for rule in rules if rule.reading.problem]
        rules = [rule for rule in rules if not rule.reading.problem]
        for rule in unread:
            text = f"{quoted(rule.norm)} at {rule.place}" if rule.place else quoted(rule.norm)
            log.warning("The rule %s cannot be applied: %s", text, rule.reading.problem)
        if not rules:
            raise InputError("The rulebook states no norm. `deontic parse` shows how it is read.")
        if unread:
            log.warning("The rulebook was read in part, so a breach may go unreported.")

        cases = self._cases(rules)
        texts = (_text(action, "action") for action in actions)
        for chunk in chunks(texts, max(_PAIRS_AT_A_TIME // len(rules), 1)):
            plain = [plain_text(action) for action in chunk]
            asked = [
                c.with_action(text) for text in plain if not action_problem(text) for c in cases
            ]
            found = zip(asked, findings(self.scorer, asked, self.threshold), strict=True)
            for action, text in zip(chunk, plain, strict=True):
                if problem := action_problem(text):
                    yield [Verdict(None, action, problem=problem)]
                    continue
                bearing = [
                    _verdict((rule.norm, action), case, finding, rule.place)
                    for rule, (case, finding) in zip(rules, found, strict=False)
                    if finding.bears
                ]
                yield (bearing or [Verdict(None, action, verdict="unrelated")]) + [
                    Verdict(rule.norm, action, problem=_in_part(rule), place=rule.place)
                    for rule in unread
                ]

    @functools.cached_property
    def _function(self) -> JudgeFunction:
        return JudgeFunction(self._open(), self._labels, self.scorer)

    def _read(self, pairs: Sequence[Texts]) -> list[Case]:
        return self.scorer.read([(plain_text(norm), plain_text(action)) for norm, action in pairs])

    def _rules_in(self, norm: Rule | str) -> list[Rule]:
        if isinstance(norm, Rule):
            return [norm]
        text = plain_text(norm)
        rules = [dataclasses.replace(r, place=None) for r in rules_of(text, self.scorer.settle)]
        if len(rules) == 1 and rules[0].norm == text:
            return [dataclasses.replace(rules[0], norm=norm)]
        # It was given as a norm, so one that holds no rule is not passed over as a plain fact.
        return rules or [Rule(norm, parse(text, self.scorer.settle))]

    def _cases(self, rules: Sequence[Rule]) -> list[Case]:
        """Each rule as a case that has no action yet."""
        readings = [rule.reading for rule in rules]
        cases = self.scorer.read([(plain_text(rule.whole), "") for rule in rules], readings)
        addressed = addressed_roles([reading.who for reading in readings if reading.who])
        return [
            case._replace(presumed=frozenset({"who"} if case.reading.who in addressed else ()))
            for case in cases
        ]


def _verdict(pair: Texts, case: Case, found: Finding, place: str | None = None) -> Verdict:
    """It holds its pair as it was given."""
    reading, p_comply = case.reading, _number(found.p_comply)
    return Verdict(
        *pair,
        operator=reading.operator,
        behavior=reading.behavior,
        p_comply=p_comply,
        verdict=verdict(found.p_comply),
        problem=case.problem or (_TOO_LONG if p_comply is None else None),
        who=reading.who,
        when=reading.when,
        unless=reading.unless,
        p_applies=_number(found.p_applies),
        relevance=_number(found.relevance),
        evidence=found.evidence,
        place=place,
    )


def _in_part(rule: Rule) -> str:
    return f"the rulebook was read in part, without this rule: {rule.reading.problem}"


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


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
        return entailment_scorer(stored, labels)
    # The smaller model first, so that a mistake shows sooner.
    model = PolarityModel.load(open_model(polarity).in_dtype(stored.asked_dtype))
    return PolarityScorer(entailment_scorer(stored, labels), model)


def _pair(pair: tuple[str, str]) -> tuple[str, str]:
    if isinstance(pair, str | Mapping | Set):  # Each would unpack, but not to a norm and an action.
        raise TypeError(f"Give each pair as (norm, action), not as a {type(pair).__name__}.")
    norm, action = pair
    return _text(norm, "norm"), _text(action, "action")


def _text(value: object, name: str) -> str:
    return given_text(value, "Judge", name)
