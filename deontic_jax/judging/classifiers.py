"""Two classifiers put to use: one judges an action outright, and one gives a norm's operator."""

import dataclasses
import functools
import logging
import re
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from deontic_jax.data.polarities import POLARITIES
from deontic_jax.judging.limits import limit_in
from deontic_jax.judging.parsing import lazy_settle, parse
from deontic_jax.judging.relevance import BY_SIMILARITY
from deontic_jax.judging.scorer import Case, Relevance, Scorer, Texts, parsed_cases
from deontic_jax.norms import parser
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading
from deontic_jax.norms.script import is_latin
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.classification import stored_classifier
from deontic_jax.training.sentences import predict_each
from deontic_jax.training.task import Predict

log = logging.getLogger(__name__)

_WHOLE = "norm+action"
_MIRRORED = [POLARITIES.index(operator.of_negated_behavior()) for operator in POLARITIES]
_NEGATION = re.compile(
    r"\b(?:not|never|cannot|avoid(?:s|ing)?|fail(?:s|ing)? to|refrain(?:s|ing)? from)\b|n['’]t\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(r",|\b(?:if|unless|since|because|when|that|who)\b", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class Inputs:
    """What an action classifier is shown of a norm and an action."""

    tokenizer: Tokenizer
    max_length: int
    parts: str = _WHOLE

    def __call__(self, pairs: Sequence[Texts]) -> list[Tokens | None]:
        """None for a pair that is blank, in another script, or would lose some of its norm."""
        return [
            sequence if all(text.strip() and is_latin(text) for text in pair) else None
            for sequence, pair in zip(self._encode(pairs), pairs, strict=True)
        ]

    def _encode(self, pairs: Sequence[Texts]) -> Sequence[Tokens | None]:
        if self.parts == "action":
            actions = [action for _, action in pairs]
            return self.tokenizer.encode(actions, max_length=self.max_length)
        if self.parts != _WHOLE:
            judgments = {norm: _words_of(norm).judgment or "" for norm in {n for n, _ in pairs}}
            pairs = [(judgments[norm], action) for norm, action in pairs]
        return self.tokenizer.encode_keeping(pairs, whole=0, max_length=self.max_length)


class ActionScorer:
    """A `Scorer` that shows the norm's own text to a classifier, and needs no reading of it."""

    relevance = BY_SIMILARITY

    def __init__(self, predict: Predict, inputs: Inputs):
        self._predict, self._inputs = predict, inputs
        self._parse = functools.lru_cache(256)(parse)

    @classmethod
    def load(cls, stored: StoredModel) -> "ActionScorer":
        """From an `action` run or its export."""
        predict, max_length = stored_classifier(stored)
        parts = stored.config.data.inputs
        if parts != _WHOLE:
            log.warning("%s does not read the whole norm: its inputs are %s.", stored.name, parts)
        return cls(predict, Inputs(stored.tokenizer(), max_length, parts))

    def settle(self, predicate: str) -> Operator | None:
        return lazy_settle()(predicate)

    def read(self, pairs: Sequence[Texts], readings: Sequence[Reading] = ()) -> list[Case]:
        return parsed_cases(self._parse, pairs, readings)

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        """NaN for a case that cannot be shown whole. Each distinct input is computed once."""
        tokens = self._inputs([(case.norm, case.action) for case in cases])
        tokens = [None if x and x.was_cut else x for x in tokens]
        keys = [x and (*x.ids, *x.type_ids) for x in tokens]
        distinct = {key: x for key, x in zip(keys, tokens, strict=True) if x}
        logits = predict_each(self._predict, list(distinct.values()))
        odds = {key: float(x[1]) - float(x[0]) for key, x in zip(distinct, logits, strict=True)}
        return expit([odds.get(key, np.nan) for key in keys])

    def p_applies(self, cases: Sequence[Case]) -> np.ndarray:
        return np.full(len(cases), np.nan)


@dataclasses.dataclass(frozen=True)
class PolarityModel:
    """Norms in, the probability of each operator out."""

    predict: Predict
    tokenizer: Tokenizer
    max_length: int

    @classmethod
    def load(cls, stored: StoredModel) -> "PolarityModel":
        """From a `polarity` run or its export."""
        stored.require_task("polarity", "give a norm's operator")
        predict, max_length = stored_classifier(stored)
        return cls(predict, stored.tokenizer(), max_length)

    def probs(self, norms: Sequence[str], *, may_cut: bool) -> dict[str, np.ndarray]:
        """For each distinct norm, in the order of `POLARITIES`. A long one is cut or left out."""
        distinct = list(dict.fromkeys(norms))
        tokens = self.tokenizer.encode(distinct, max_length=self.max_length)
        shown = {n: x for n, x in zip(distinct, tokens, strict=True) if may_cut or not x.was_cut}
        if cut := sum(sequence.was_cut for sequence in shown.values()):
            log.warning("%d long norm(s) were read only up to the polarity model's limit.", cut)
        logits = predict_each(self.predict, list(shown.values()))
        return {norm: softmax(x.astype(float)) for norm, x in zip(shown, logits, strict=True)}


@dataclasses.dataclass(frozen=True)
class PolarityScorer:
    """Another `Scorer`, with a polarity model's operators in place of the parser's."""

    scorer: Scorer
    model: PolarityModel

    @property
    def relevance(self) -> Relevance:
        return self.scorer.relevance

    def settle(self, predicate: str) -> Operator | None:
        return self.scorer.settle(predicate)

    def read(self, pairs: Sequence[Texts], readings: Sequence[Reading] = ()) -> list[Case]:
        """A norm that has no behavior, or is too long for the model, stays as it was read."""
        cases = self.scorer.read(pairs, readings)
        probs = self.model.probs([c.norm for c in cases if c.reading.behavior], may_cut=False)
        return [_with_polarity(case, probs.get(case.norm)) for case in cases]

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        return self.scorer.p_comply(cases)

    def p_applies(self, cases: Sequence[Case]) -> np.ndarray:
        return self.scorer.p_applies(cases)


def _with_polarity(case: Case, p: np.ndarray | None) -> Case:
    if p is None or not case.reading.behavior or _is_bounded_permission(case):
        return case
    p = p[_MIRRORED] if is_parsers_opposite(case.reading.behavior, case.norm) else p
    reading = dataclasses.replace(case.reading, operator=POLARITIES[p.argmax()])
    return case._replace(reading=reading, polarity=tuple(p.tolist()))


def _is_bounded_permission(case: Case) -> bool:
    """The model would call it optional, but its reading is of what lies beyond the bound."""
    reading = case.reading
    limit = limit_in(reading.behavior or "")
    is_bounded = reading.unless or (limit and limit.words.lower() not in case.norm.lower())
    return bool(is_bounded) and reading.operator is Operator.IMPERMISSIBLE


def is_parsers_opposite(behavior: str, norm: str) -> bool:
    """Whether `behavior` is the negation of the one that the parser finds in `norm`.

    "It's wrong not to help" is "not helping", impermissible, to Social Chemistry, and "helping",
    obligatory, to the parser. A polarity model's operator is always that of the parser's behavior.
    The negation need not come first: "trying not to lie" is the opposite of "lying".
    """
    if not _NEGATION.search(_ASIDE.split(behavior)[0]):  # The parser may drop an aside.
        return False
    parsed = _words_of(norm).behavior
    if _NEGATION.match(behavior):
        return not _NEGATION.match(parsed or "")
    return bool(parsed and not _NEGATION.search(parsed))


def _words_of(norm: str) -> Reading:
    """A reading of which only the words count, so any meaning will do for an unknown judgment."""
    return parser.parse(norm, lambda predicate: Operator.OBLIGATORY)
