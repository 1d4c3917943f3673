"""Class-weighted logistic regression, with its penalty chosen on dev."""

import dataclasses
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from deontic_jax.data.dialogues import Turn
from deontic_jax.models.layers import Params
from deontic_jax.tagging.model import Encoded, Tagged
from deontic_jax.tagging.task import TaggingTask
from deontic_jax.training.task import Evaluation

_ITERATIONS = 300


def best_regression(
    task: TaggingTask,
    features: Any,
    turns: Sequence[Turn],
    dev: Encoded,
    strengths: Sequence[float],
) -> Evaluation:
    """The dev scores of the best fit, with its kernel and bias as `fitted`.

    `features` is a dense or sparse [turn, feature], of which unlabelled turns are left out.
    `strengths` are scikit-learn's C, ascending.
    """
    ids = {label: i for i, label in enumerate(task.labels)}
    targets = np.array([ids[turn.label] for turn in turns if turn.label])
    labelled = features[np.array([bool(turn.label) for turn in turns])]

    def scored(strength: float, layer: Params) -> Evaluation:
        evaluation = task.score_dev(Tagged(probabilities(layer, dev.vectors), dev.counts))
        return dataclasses.replace(evaluation, fitted=layer, findings={"C": strength})

    fits = _fits(labelled, targets, task.data.class_weights.astype(float), strengths)
    metric = task.config.training.metric
    return max((scored(*fit) for fit in fits), key=lambda each: each.scores[metric])


def probabilities(layer: Params, features: Any) -> np.ndarray:
    return softmax(features @ layer["kernel"] + layer["bias"], axis=-1)


def _fits(
    features: Any, targets: np.ndarray, class_weights: np.ndarray, strengths: Sequence[float]
) -> Iterator[tuple[float, Params]]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(max_iter=_ITERATIONS, warm_start=True)
    for strength in strengths:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.set_params(C=strength).fit(features, targets, class_weights[targets])
        kernel, bias = regression.coef_.T, regression.intercept_
        if len(class_weights) == 2:  # It then gives the second class's logit alone.
            kernel, bias = np.pad(kernel, ((0, 0), (1, 0))), np.pad(bias, (1, 0))
        yield strength, {"kernel": np.array(kernel, np.float32), "bias": np.array(bias, np.float32)}
