"""Class-weighted logistic regression, with its penalty chosen on dev."""

import dataclasses
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.models.layers import Params
from deontic_jax.tagging.model import Encoded, Tagged
from deontic_jax.tagging.scores import score_turns
from deontic_jax.tagging.task import TaggingTask
from deontic_jax.training.task import Evaluation

_ITERATIONS = 300
_FOLDS = 5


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
    weights = task.data.class_weights.astype(float)
    with threadpool_limits(1):  # Fits spend their time waiting for other threads.
        layers = list(fits(labelled, targets, weights, strengths))
    on_dev = np.array([probabilities(layer, dev.vectors) for layer in layers])

    def without(held: np.ndarray) -> np.ndarray:
        kept = np.delete(np.arange(len(targets)), held)
        others = fits(labelled[kept], targets[kept], weights, strengths)
        return np.array([probabilities(layer, labelled[held]) for layer in others])

    held, probs = with_folds(task, on_dev, targets[:0] if is_tuned else targets, without)
    best = int(np.argmax([task.rebalanced(held, each)[1] for each in probs]))
    tagged, calibration = Tagged(on_dev[best], dev.counts), task.calibrate(held, probs[best])
    evaluation = score_turns(task.data.splits.dev, tagged, task.labels, calibration)
    return dataclasses.replace(evaluation, fitted=layers[best], findings={"C": strengths[best]})


def probabilities(layer: Params, features: Any) -> np.ndarray:
    return softmax(features @ layer["kernel"] + layer["bias"], axis=-1)


def with_folds(
    task: TaggingTask,
    on_dev: np.ndarray,
    targets: np.ndarray,
    without: Callable[[np.ndarray], np.ndarray],
) -> tuple[list[Dialogue], np.ndarray]:
    """The turns to choose on, and the probabilities [candidate, turn, label] that they get.

    These are dev's. If it is small, the turns of train with these `targets` join them, each tagged
    by fits that did not see its label. `without` makes those for some indices of `targets`.
    """
    by_class = np.argsort(targets, kind="stable")
    rows = by_class[np.bincount(targets)[targets[by_class]] > 1]  # A fit keeps every class.
    folds = [rows[fold::_FOLDS] for fold in range(min(_FOLDS, len(rows)))]
    folds = folds if task.data.has_small_dev else []
    with threadpool_limits(1):
        probs = np.concatenate([on_dev, *map(without, folds)], axis=1)
    held = [Dialogue("", tuple(Turn("", task.labels[n]) for n in targets[x])) for x in folds]
    return task.data.splits.dev + held, probs


def fits(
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
