"""A polarity classifier put to use: norms in, the probability of each operator out."""

import dataclasses
import logging
import os
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from deontic_jax.data.polarities import POLARITIES, LabelledNorm
from deontic_jax.judging.entailment.scorer import Case
from deontic_jax.judging.polarity.negation import is_parsers_opposite
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.stored import open_model
from deontic_jax.training.classification import stored_classifier
from deontic_jax.training.sentences import predict_each
from deontic_jax.training.task import Evaluation, Predict

log = logging.getLogger(__name__)

POLARITY_LABELS = tuple(map(str, POLARITIES))
_MIRRORED = [POLARITIES.index(operator.of_negated_behavior()) for operator in POLARITIES]


class PolarityScorer:
    def __init__(self, predict: Predict, tokenizer: Tokenizer, max_length: int):
        self._predict, self._tokenizer, self._max_length = predict, tokenizer, max_length

    @classmethod
    def load(cls, name: str | os.PathLike[str]) -> "PolarityScorer":
        """From a `polarity` run or its export."""
        stored = open_model(name)
        stored.require_task("polarity", "give a norm's operator")
        predict, max_length = stored_classifier(stored)
        return cls(predict, stored.tokenizer(), max_length)

    def probs(self, norms: Sequence[str]) -> np.ndarray:
        """[norm, operator], in the order of `POLARITIES`. Each distinct norm is computed once."""
        distinct = list(dict.fromkeys(norms))
        tokens = self._tokenizer.encode(distinct, max_length=self._max_length)
        if cut := sum(sequence.was_cut for sequence in tokens):
            log.warning("%d long norm(s) were read only up to the polarity model's limit.", cut)
        logits = dict(zip(distinct, predict_each(self._predict, tokens), strict=True))
        rows = np.array([logits[norm] for norm in norms], float).reshape(-1, len(POLARITIES))
        return softmax(rows, axis=-1)

    def reread(self, norms: Sequence[str], cases: Sequence[Case]) -> list[Case]:
        """The cases with this model's operators. One with no behavior, or too long, stays."""
        reread = list(cases)
        behaviors = {i: b for i, case in enumerate(cases) if (b := case.reading.behavior)}
        tokens = self._tokenizer.encode([norms[i] for i in behaviors], max_length=self._max_length)
        behaviors = {
            i: behaviors[i] for i, t in zip(behaviors, tokens, strict=True) if not t.was_cut
        }
        for i, p in zip(behaviors, self.probs([norms[i] for i in behaviors]), strict=True):
            p = p[_MIRRORED] if is_parsers_opposite(behaviors[i], norms[i]) else p
            reading = dataclasses.replace(cases[i].reading, operator=POLARITIES[p.argmax()])
            reread[i] = Case(cases[i].action, reading, tuple(p.tolist()))
        return reread

    def evaluate(self, rows: Sequence[LabelledNorm]) -> Evaluation:
        from sklearn.metrics import accuracy_score, f1_score

        predictions = [
            {
                "norm": row.norm,
                "label": str(row.operator),
                "predicted": POLARITY_LABELS[p.argmax()],
                "probs": dict(zip(POLARITY_LABELS, p.round(6).tolist(), strict=True)),
            }
            for row, p in zip(rows, self.probs([row.norm for row in rows]), strict=True)
        ]
        gold, predicted = ([row[key] for row in predictions] for key in ("label", "predicted"))
        scores = {
            "accuracy": accuracy_score(gold, predicted),
            "macro_f1": f1_score(gold, predicted, average="macro", zero_division=0),
        }
        percent = {name: round(100 * float(value), 2) for name, value in scores.items()}
        return Evaluation(percent, {"scored": len(rows)}, predictions)
