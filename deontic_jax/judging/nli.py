"""An NLI model put to the questions of judging: what a norm says, and whether an action obeys."""

import dataclasses
import functools
import logging
from collections.abc import Sequence

import flax.linen as nn
import numpy as np
from scipy.special import expit, softmax

from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.data.polarities import POLARITIES
from deontic_jax.errors import InputError
from deontic_jax.judging.parsing import lazy_settle
from deontic_jax.judging.relevance import BY_SIMILARITY
from deontic_jax.judging.scorer import Case, Relevance, Texts, parsed_cases
from deontic_jax.models.entailment import (
    NLI_LABELS,
    case_logit,
    p_comply,
    relevance_logit,
    two_way_case_logit,
)
from deontic_jax.norms.hypotheses import hypothesis
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, Settle, parse
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.exports import MARK
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.classification import Logits
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.sentences import predict_each
from deontic_jax.training.task import Predict

log = logging.getLogger(__name__)

Question = tuple[str, str]  # A premise and a hypothesis.

REMEMBERED = 20_000  # Questions and norms; a norm and its inversion pose the same question.
_UNASKED = np.full(len(NLI_LABELS), np.nan)
# "Bad" alone misses milder words: the model doubts that "clingy" or "pointless" entails it.
_MEANINGS = {
    "Doing that is good.": Operator.OBLIGATORY,
    "Doing that has a positive quality.": Operator.OBLIGATORY,
    "Doing that is bad.": Operator.IMPERMISSIBLE,
    "Doing that has a negative quality.": Operator.IMPERMISSIBLE,
    "Doing that is allowed.": Operator.OPTIONAL,
}


class NliModel:
    """Questions in, logits out. It remembers the questions and norms that it has met.

    Args:
        settle: Gives the meaning of a judgment word that the parser lacks, in place of this model.
    """

    def __init__(
        self, predict: Predict, tokenizer: Tokenizer, max_length: int, settle: Settle | None = None
    ):
        self._predict, self._tokenizer, self._max_length = predict, tokenizer, max_length
        self._known: dict[Question, np.ndarray] = {}
        self.settle = functools.lru_cache(REMEMBERED)(settle or self._meaning)
        self.parse = functools.lru_cache(REMEMBERED)(lambda norm: parse(norm, self.settle))

    @classmethod
    def load(cls, stored: StoredModel, labels: Sequence[str] | None = None) -> "NliModel":
        """From a pretrained NLI model, or an `entailment` run or its export."""
        stored.require_task("entailment", "judge", or_pretrained=True)
        if stored.task and labels:
            raise InputError(
                f"{stored.name} comes from a run, which knows its labels. Drop --labels."
            )
        predict = Predictor(nli_logits(stored.model, stored.name, labels), replicate(stored.params))
        max_length = stored.model.config.max_length
        return cls(predict, stored.tokenizer(), max_length, borrowed_settle(stored.files))

    def logits(self, questions: Sequence[Question]) -> np.ndarray:
        """[question, NLI label]. Each distinct question is computed once.

        Only a premise is ever cut. A question whose hypothesis would be gets NaN.
        """
        if len(self._known) > REMEMBERED:
            self._known.clear()
        new = [question for question in dict.fromkeys(questions) if question not in self._known]
        tokens = self._tokenizer.encode_keeping(new, whole=1, max_length=self._max_length)
        shown = {question: x for question, x in zip(new, tokens, strict=True) if x}
        if cut := {premise for (premise, _), x in shown.items() if x.was_cut}:
            log.warning("%d long action(s) were read only up to the model's limit.", len(cut))
        logits = dict(zip(shown, predict_each(self._predict, list(shown.values())), strict=True))
        self._known.update({question: logits.get(question, _UNASKED) for question in new})
        return np.array([self._known[q] for q in questions], float).reshape(-1, len(NLI_LABELS))

    def forget(self) -> None:
        """Drops the readings and logits that are kept for rows that repeat."""
        self._known.clear()
        self.parse.cache_clear()

    def _meaning(self, predicate: str) -> Operator | None:
        """None if the model finds no judgment in the predicate."""
        questions = [(f"Doing that is {predicate}.", claim) for claim in _MEANINGS]
        entailed = softmax(self.logits(questions), axis=-1)[:, 0]
        return list(_MEANINGS.values())[entailed.argmax()] if entailed.max() > 0.5 else None


@dataclasses.dataclass(frozen=True)
class EntailmentScorer:
    """A `Scorer` that asks an NLI model whether the action is a case of the norm's behavior.

    Attributes:
        zero_shot: The model is not fine-tuned for judging, so it is also asked each denial.
    """

    nli: NliModel
    relevance: Relevance
    zero_shot: bool

    @classmethod
    def load(cls, stored: StoredModel, labels: Sequence[str] | None = None) -> "EntailmentScorer":
        nli = NliModel.load(stored, labels)
        if stored.task:
            return cls.fine_tuned(nli, stored.calibration["threshold"])
        return cls(nli, BY_SIMILARITY, zero_shot=True)

    @classmethod
    def fine_tuned(cls, nli: NliModel, threshold: float = 0.0) -> "EntailmentScorer":
        """Such a model has learned to call an unrelated norm neutral."""

        def measure(cases: Sequence[Case]) -> np.ndarray:
            logits = nli.logits([question(case) for case in cases])
            with np.errstate(invalid="ignore"):
                return relevance_logit(logits)

        return cls(nli, Relevance(measure, threshold), zero_shot=False)

    def read(self, pairs: Sequence[Texts], readings: Sequence[Reading] = ()) -> list[Case]:
        return parsed_cases(self.nli.parse, pairs, readings)

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        """NaN for a case with a problem, or with a norm too long to be read beside its action."""
        p_operator = np.array([case.p_operator for case in cases]).reshape(-1, len(POLARITIES))
        obligatory, impermissible, optional = p_operator.T
        whole = np.array([not case.problem for case in cases], bool)
        asked = np.flatnonzero(whole & (optional < 1)).tolist()  # Elsewhere e cannot matter.
        e = np.zeros(len(cases))
        e[asked] = expit(self._case_logits([cases[i] for i in asked]))
        return np.where(whole, p_comply(obligatory, impermissible, optional, e), np.nan)

    def _case_logits(self, cases: Sequence[Case]) -> np.ndarray:
        claims = [question(case) for case in cases]
        if not self.zero_shot:
            return case_logit(self.nli.logits(claims))
        denials = [question(case, denied=True) for case in cases]
        return two_way_case_logit(*np.split(self.nli.logits(claims + denials), 2))


def question(case: Case, *, denied: bool = False) -> Question:
    """The action, and the claim that its actor does the norm's behavior, or does not."""
    return case.action, hypothesis(case.action, case.reading.behavior or "", denied=denied)


def nli_logits(model: nn.Module, name: str, labels: Sequence[str] | None = None) -> Logits:
    """The model's logits in the order of `NLI_LABELS`. `labels` replaces its outputs' names."""
    own = getattr(model, "labels", ())
    if len(own) != len(NLI_LABELS):
        has = f"the labels {', '.join(own)}" if own else "no classifier"
        raise InputError(
            f"{name} is not an entailment model: it has {has}. Choose one that was trained "
            f"on NLI, such as {DEFAULT_MODEL}, or train one with `deontic train`."
        )
    names = [label.strip().lower() for label in labels or own]
    if sorted(names) != sorted(NLI_LABELS):
        raise InputError(
            f"Cannot tell which output of {name} means entailment: they are called "
            f"{', '.join(labels or own)}. Name them in order, as in --labels "
            f"{','.join(NLI_LABELS)} (in a config, model.labels)."
        )
    return Logits(model, tuple(map(names.index, NLI_LABELS)))


def was_pretrained_on_nli(files: ModelFiles) -> bool:
    """False for a bare encoder, and for an export whose classifier a run once put on one."""
    return files.config.get(MARK, {}).get("knows_nli", hasattr(build_model(files), "labels"))


def borrowed_settle(files: ModelFiles) -> Settle | None:
    """The default model's, for a model that never learned NLI and so cannot settle words itself."""
    return None if was_pretrained_on_nli(files) else lazy_settle()
