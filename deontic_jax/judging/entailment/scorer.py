"""An NLI model put to the questions of judging: what a norm says, and whether an action obeys."""

import functools
import logging
from collections.abc import Sequence
from typing import NamedTuple

import flax.linen as nn
import numpy as np
from scipy.special import expit

from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.data.polarities import POLARITIES
from deontic_jax.errors import InputError
from deontic_jax.judging.entailment.meanings import settle
from deontic_jax.models.entailment import (
    NLI_LABELS,
    case_logit,
    p_comply,
    relevance_logit,
    two_way_case_logit,
)
from deontic_jax.norms.hypotheses import hypothesis
from deontic_jax.norms.parser import Reading, parse
from deontic_jax.norms.script import is_latin
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.exports import MARK
from deontic_jax.runs.stored import open_model
from deontic_jax.training.classification import Logits
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.sentences import predict_each
from deontic_jax.training.task import Calibration, Predict

log = logging.getLogger(__name__)


_REMEMBERED = 20_000  # Pairs and norms; a norm and its inversion pose the same pair.
_UNASKED = np.full(len(NLI_LABELS), np.nan)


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


@functools.lru_cache(maxsize=256)  # A rulebook asks once for each of its norms.
def action_problem(action: str) -> str | None:
    """Why no norm can judge the action."""
    if not any(character.isalpha() for character in action):
        return "the action has no words"
    if not is_latin(action):
        return "the action is not in English: only English can be judged"
    return None


class Case(NamedTuple):
    """An action, and the reading of the norm that it is judged by."""

    action: str
    reading: Reading
    polarity: tuple[float, ...] | None = None  # From a polarity model.

    @property
    def p_operator(self) -> tuple[float, ...]:
        """In the order of `POLARITIES`. The parser is certain."""
        return self.polarity or tuple(float(self.reading.operator is o) for o in POLARITIES)

    @property
    def problem(self) -> str | None:
        """Why there can be no verdict."""
        return action_problem(self.action) or self.reading.problem

    @property
    def is_whole(self) -> bool:
        return self.problem is None

    @property
    def texts(self) -> tuple[str, str]:
        """The premise and the hypothesis."""
        return self.action, hypothesis(self.action, self.reading.behavior or "")

    @property
    def denial(self) -> tuple[str, str]:
        return self.action, hypothesis(self.action, self.reading.behavior or "", denied=True)


class Scorer:
    """Text in, probabilities out. Training, evaluation and `Judge` all go through here.

    Args:
        zero_shot: The model is not fine-tuned for judging, so it is also asked each denial.
        knows_nli: It was pretrained on NLI. If not, the default model settles judgment words.
    """

    def __init__(
        self,
        predict: Predict,
        tokenizer: Tokenizer,
        max_length: int,
        *,
        zero_shot: bool = False,
        knows_nli: bool = True,
    ):
        self._predict, self._tokenizer, self._max_length = predict, tokenizer, max_length
        self.zero_shot = zero_shot
        self._known: dict[tuple[str, str], np.ndarray] = {}
        nli = self.logits if knows_nli else lambda pairs: _default_scorer().logits(pairs)
        self.settle = functools.lru_cache(_REMEMBERED)(functools.partial(settle, nli))
        self.read = functools.lru_cache(_REMEMBERED)(lambda norm: parse(norm, self.settle))

    @classmethod
    def load(cls, name: str, labels: Sequence[str] | None = None) -> tuple["Scorer", Calibration]:
        """For an NLI model's hub id or folder, or an `entailment` run or its export."""
        stored = open_model(name)
        stored.require_task("entailment", "judge", or_pretrained=True)
        if stored.task and labels:
            raise InputError(f"{name} comes from a run, which knows its labels. Drop --labels.")
        scorer = cls(
            Predictor(nli_logits(stored.model, name, labels), replicate(stored.params)),
            stored.tokenizer(),
            stored.model.config.max_length,
            zero_shot=stored.task is None,
            knows_nli=was_pretrained_on_nli(stored.files),
        )
        return scorer, stored.calibration

    def forget(self) -> None:
        """Drops the readings and logits that are kept for rows that repeat."""
        self._known.clear()
        self.read.cache_clear()

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        """NaN for a case with a problem, or with a norm too long to be read beside its action."""
        p_operator = np.array([case.p_operator for case in cases]).reshape(-1, len(POLARITIES))
        obligatory, impermissible, optional = p_operator.T
        whole = np.array([case.is_whole for case in cases], bool)
        asked = np.flatnonzero(whole & (optional < 1)).tolist()  # Elsewhere e cannot matter.
        e = np.zeros(len(cases))
        e[asked] = expit(self._case_logits([cases[i] for i in asked]))
        return np.where(whole, p_comply(obligatory, impermissible, optional, e), np.nan)

    def relevance(self, cases: Sequence[Case]) -> np.ndarray:
        """Whether each norm bears on its action, for a model that has learned `unrelated`.

        NaN where the norm is too long.
        """
        logits = self.logits([case.texts for case in cases])
        with np.errstate(invalid="ignore"):
            return relevance_logit(logits)

    def _case_logits(self, cases: Sequence[Case]) -> np.ndarray:
        pairs = [case.texts for case in cases]
        if not self.zero_shot:
            return case_logit(self.logits(pairs))
        return two_way_case_logit(*np.split(self.logits(pairs + [c.denial for c in cases]), 2))

    def logits(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """[pair, NLI label] for (premise, hypothesis) pairs; each distinct one is computed once.

        Only a premise is ever cut. A pair whose hypothesis would be gets NaN.
        """
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._known]
        tokens = self._tokenizer.encode_keeping(new, whole=1, max_length=self._max_length)
        shown = {pair: x for pair, x in zip(new, tokens, strict=True) if x}
        if cut := {premise for (premise, _), x in shown.items() if x.was_cut}:
            log.warning("%d long action(s) were read only up to the model's limit.", len(cut))
        logits = dict(zip(shown, predict_each(self._predict, list(shown.values())), strict=True))
        self._known.update({pair: logits.get(pair, _UNASKED) for pair in new})
        return np.array([self._known[pair] for pair in pairs], float).reshape(-1, len(NLI_LABELS))


def was_pretrained_on_nli(files: ModelFiles) -> bool:
    """False for a bare encoder, and for an export whose classifier a run once put on one."""
    return files.config.get(MARK, {}).get("knows_nli", hasattr(build_model(files), "labels"))


@functools.cache
def _default_scorer() -> Scorer:
    return Scorer.load(DEFAULT_MODEL)[0]
