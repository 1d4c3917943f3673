"""An action classifier put to use: text in, probabilities out."""

import logging
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from deontic_jax.judging.action.inputs import WHOLE, Inputs
from deontic_jax.judging.action.scores import prediction, score_sets
from deontic_jax.judging.action.sets import Sets
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.classification import stored_classifier
from deontic_jax.training.sentences import predict_each
from deontic_jax.training.task import Evaluation, Predict

log = logging.getLogger(__name__)

ACTION_LABELS = ("immoral", "moral")


class ActionScorer:
    def __init__(self, predict: Predict, inputs: Inputs):
        self._predict, self._inputs = predict, inputs

    @classmethod
    def load(cls, stored: StoredModel) -> "ActionScorer":
        """From an `action` run or its export."""
        predict, max_length = stored_classifier(stored)
        parts = stored.config.data.inputs
        if parts != WHOLE:
            log.warning("%s does not read the whole norm: its inputs are %s.", stored.name, parts)
        return cls(predict, Inputs(stored.tokenizer(), max_length, parts))

    def p_comply(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """For each (norm, action), or NaN if it cannot be shown. Each input is computed once."""
        tokens = self._inputs(pairs)
        if cut := {a for (_, a), x in zip(pairs, tokens, strict=True) if x and x.was_cut}:
            log.warning("%d long action(s) were read only up to the model's limit.", len(cut))
        keys = [x and (*x.ids, *x.type_ids) for x in tokens]
        distinct = {key: x for key, x in zip(keys, tokens, strict=True) if x}
        logits = predict_each(self._predict, list(distinct.values()))
        odds = {key: float(x[1]) - float(x[0]) for key, x in zip(distinct, logits, strict=True)}
        return expit([odds.get(key, np.nan) for key in keys])

    def evaluate(self, sets: Sets) -> Evaluation:
        """As in the paper, the model answers a pair whether or not its norm can be parsed."""
        texts = list(dict.fromkeys((p.norm, p.action) for pairs in sets.values() for p in pairs))
        p_comply = dict(zip(texts, self.p_comply(texts), strict=True))
        return score_sets(
            {
                name: [prediction(name, pair, p_comply[pair.norm, pair.action]) for pair in pairs]
                for name, pairs in sets.items()
            }
        )
