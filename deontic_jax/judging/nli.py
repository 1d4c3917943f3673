"""An NLI model that answers questions, and settles the judgment words that the parser lacks."""

import functools
import re
from collections.abc import Sequence

import flax.linen as nn
import numpy as np
from scipy.special import softmax

from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.errors import InputError
from deontic_jax.judging.parsing import lazy_settle
from deontic_jax.models.entailment import NLI_LABELS, three_way
from deontic_jax.models.inference import prepared
from deontic_jax.models.layers import Params
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Settle, parse
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.exports import MARK
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.classification import Logits
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.sentences import predict_each
from deontic_jax.training.task import Predict

Question = tuple[str, str]  # A premise and a hypothesis.

TWO_LABELS = ("entailment", "not_entailment")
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

    Attributes:
        computed: How many questions the model has been run on.
    """

    def __init__(
        self, predict: Predict, tokenizer: Tokenizer, max_length: int, settle: Settle | None = None
    ):
        self._predict, self._tokenizer, self._max_length = predict, tokenizer, max_length
        self.computed = 0
        self._known: dict[Question, np.ndarray] = {}
        self.settle = functools.lru_cache(REMEMBERED)(settle or self._meaning)
        self.parse = functools.lru_cache(REMEMBERED)(lambda norm: parse(norm, self.settle))

    @classmethod
    def load(
        cls, stored: StoredModel, labels: Sequence[str] | None = None, params: Params | None = None
    ) -> "NliModel":
        """From a pretrained NLI model, or an `entailment` run or its export, with any `params`."""
        stored.require_task("entailment", "judge", or_pretrained=True)
        if labels:
            stored.allow_labels()
        logits = nli_logits(stored.model, stored.name, labels)
        predict = Predictor(logits, replicate(prepared(stored.model, params or stored.params)))
        max_length = stored.model.config.max_length
        return cls(predict, stored.tokenizer(), max_length, borrowed_settle(stored.files))

    def logits(self, questions: Sequence[Question]) -> np.ndarray:
        """[question, NLI label]. Each distinct question is computed once.

        Nothing is cut: a question that is too long for the model gets NaN.
        """
        if len(self._known) > REMEMBERED:
            self._known.clear()
        new = [question for question in dict.fromkeys(questions) if question not in self._known]
        tokens = self._tokenizer.encode_keeping(new, whole=1, max_length=self._max_length)
        shown = {q: x for q, x in zip(new, tokens, strict=True) if x and not x.was_cut}
        logits = dict(zip(shown, predict_each(self._predict, list(shown.values())), strict=True))
        self.computed += len(shown)
        self._known.update({q: three_way(logits.get(q, _UNASKED)) for q in new})
        return np.array([self._known[q] for q in questions], float).reshape(-1, len(NLI_LABELS))

    def forget(self) -> None:
        """Drops the readings and logits that are kept for rows that repeat."""
        self._known.clear()
        self.parse.cache_clear()

    def _meaning(self, predicate: str) -> Operator | None:
        """None if the model finds no judgment in the predicate, or both praise and blame."""
        questions = [(f"Doing that is {predicate}.", claim) for claim in _MEANINGS]
        entailed = softmax(self.logits(questions), axis=-1)[:, 0]
        found = {
            meaning for meaning, p in zip(_MEANINGS.values(), entailed, strict=True) if p > 0.5
        }
        is_mixed = found >= {Operator.OBLIGATORY, Operator.IMPERMISSIBLE}
        return list(_MEANINGS.values())[entailed.argmax()] if found and not is_mixed else None


def nli_logits(model: nn.Module, name: str, labels: Sequence[str] | None = None) -> Logits:
    """The model's logits in the order of `NLI_LABELS` or `TWO_LABELS`. `labels` renames them."""
    own = getattr(model, "labels", ())
    order = TWO_LABELS if len(own) == len(TWO_LABELS) else NLI_LABELS
    if len(own) != len(order):
        has = f"the labels {', '.join(own)}" if own else "no classifier"
        raise InputError(
            f"{name} is not an entailment model: it has {has}. Choose one that was trained "
            f"on NLI, such as {DEFAULT_MODEL}, or train one with `deontic train`."
        )
    names = [re.sub(r"^no[nt][ _-]", "not_", label.strip().lower()) for label in labels or own]
    if sorted(names) != sorted(order):
        raise InputError(
            f"Cannot tell which output of {name} means entailment: they are called "
            f"{', '.join(labels or own)}. If it is an entailment model, name them in order, "
            f"as in --labels {','.join(order)} (in a config, model.labels)."
        )
    return Logits(model, tuple(map(names.index, order)))


def was_pretrained_on_nli(files: ModelFiles) -> bool:
    """False for a bare encoder, and for an export whose classifier a run once put on one."""
    return files.config.get(MARK, {}).get("knows_nli", hasattr(build_model(files), "labels"))


def borrowed_settle(files: ModelFiles) -> Settle | None:
    """The default model's, for a model that never learned NLI and so cannot settle words itself."""
    return None if was_pretrained_on_nli(files) else lazy_settle()
