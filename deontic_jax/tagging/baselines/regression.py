"""Class-weighted logistic regression, with its penalty chosen on dev."""

import dataclasses
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.models.layers import Params
from deontic_jax.tagging.model import Encoded, Tagged
from deontic_jax.tagging.scores import score_turns
from deontic_jax.tagging.task import TaggingTask
from deontic_jax.tagging.windows import turns_of
from deontic_jax.training.task import Evaluation

_ITERATIONS = 300
_FOLDS = 5
_ENOUGH_DEV_TURNS = 200  # With fewer, the turns of train join in, by cross-validation.


def best_regression(
    task: TaggingTask,
    features: Any,
    turns: Sequence[Turn],
    dev: Encoded,
    strengths: Sequence[float],
    is_tuned: bool = False,
) -> Evaluation:
    """The dev scores of the best fit, with its kernel and bias as `fitted`.

    `features` is a dense or sparse [turn, feature], of which unlabelled turns are left out.
    `strengths` are scikit-learn's C, ascending. If the features were tuned on these turns'
    labels, no fold of them is held out.
    """
    ids = {label: i for i, label in enumerate(task.labels)}
    targets = np.array([ids[turn.label] for turn in turns if turn.label])
    labelled = features[np.array([bool(turn.label) for turn in turns])]
    weights, held = task.data.class_weights.astype(float), list(task.data.splits.dev)
    layers = list(_fits(labelled, targets, weights, strengths))
    on_dev = probs = np.array([probabilities(layer, dev.vectors) for layer in layers])
    if not is_tuned and sum(bool(turn.label) for turn in turns_of(held)) < _ENOUGH_DEV_TURNS:
        with threadpool_limits(1):  # Small fits spend their time waiting for other threads.
            rows, crossed = _out_of_fold(labelled, targets, weights, strengths)
        held.append(Dialogue("", tuple(Turn("", task.labels[n]) for n in targets[rows])))
        probs = np.concatenate([on_dev, crossed], axis=1)

    calibrations, scores = zip(*(task.calibrate(held, each) for each in probs), strict=True)
    best = int(np.argmax(scores))
    tagged = Tagged(on_dev[best], dev.counts)
    evaluation = score_turns(task.data.splits.dev, tagged, task.labels, calibrations[best])
    return dataclasses.replace(evaluation, fitted=layers[best], findings={"C": strengths[best]})


def probabilities(layer: Params, features: Any) -> np.ndarray:
    return softmax(features @ layer["kernel"] + layer["bias"], axis=-1)


def _out_of_fold(
    features: Any, targets: np.ndarray, class_weights: np.ndarray, strengths: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The turns that can be held out, and [strength, turn, label] by fits that did not see them."""
    by_class = np.argsort(targets, kind="stable")
    rows = by_class[np.bincount(targets)[targets[by_class]] > 1]  # Every fit needs every class.
    probs = np.zeros((len(strengths), len(rows), len(class_weights)))
    for fold in range(min(_FOLDS, len(rows))):
        held = rows[fold::_FOLDS]
        kept = np.delete(np.arange(len(targets)), held)
        layers = _fits(features[kept], targets[kept], class_weights, strengths)
        probs[:, fold::_FOLDS] = [probabilities(layer, features[held]) for layer in layers]
    return rows, probs


def _fits(
    features: Any, targets: np.ndarray, class_weights: np.ndarray, strengths: Sequence[float]
) -> Iterator[Params]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(max_iter=_ITERATIONS, warm_start=True)
    for strength in strengths:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.set_params(C=strength).fit(features, targets, class_weights[targets])
        kernel, bias = regression.coef_.T, regression.intercept_
        if len(class_weights) == 2:  # It then gives the second class's logit alone.
            kernel, bias = np.pad(kernel, ((0, 0), (1, 0))), np.pad(bias, (1, 0))
        yield {"kernel": np.array(kernel, np.float32), "bias": np.array(bias, np.float32)}
