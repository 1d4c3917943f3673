"""Class-weighted logistic regression, with its penalty chosen on dev."""

import dataclasses
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from deontic_jax.data.dialogues import Turn
from deontic_jax.models.layers import Params
from deontic_jax.training.task import Evaluation

_ITERATIONS = 300


def best_regression(
    features: Any,
    turns: Sequence[Turn],
    class_weights: Mapping[str, float],
    strengths: Sequence[float],
    on_dev: Callable[[Params], Evaluation],
    metric: str,
) -> Evaluation:
    """The dev scores of the best fit, with its kernel and bias as `fitted`.

    `features` is a dense or sparse [turn, feature], of which unlabelled turns are left out.
    `strengths` are scikit-learn's C, ascending.
    """
    ids = {label: i for i, label in enumerate(class_weights)}
    targets = np.array([ids[turn.label] for turn in turns if turn.label])
    labelled = features[np.array([bool(turn.label) for turn in turns])]
    fits = _fits(labelled, targets, np.array(list(class_weights.values())), strengths)
    tried = ((on_dev(layer), layer, strength) for strength, layer in fits)
    best, layer, strength = max(tried, key=lambda each: each[0].scores[metric])
    return dataclasses.replace(best, fitted=layer, findings={"C": strength})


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
