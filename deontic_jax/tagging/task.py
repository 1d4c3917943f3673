"""The data, label budget, class weights and scores that all taggers have in common."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.models.layers import Params
from deontic_jax.tagging.rebalancing import by_frequency, rebalanced
from deontic_jax.tagging.scores import score_turns, scores_of, warn_of_unseen
from deontic_jax.tagging.splits import read_splits
from deontic_jax.tagging.tagging import Tagged, Tagging
from deontic_jax.tagging.windows import class_weights, label_counts, training_windows
from deontic_jax.training.task import Average, Batch, Calibration, Evaluation, Predict

log = logging.getLogger(__name__)


class DialogueTask:
    """A `Task` once it has a `tagging`. As it stands, it learns nothing by gradient steps."""

    tagging: Tagging

    def __init__(self, config: ConfigDict, lead_in: int = 0):
        """A window comes with `lead_in` earlier turns as its context."""
        self._config = config
        self._splits = splits = read_splits(config.data)
        if config.data.unlabelled and "use_unlabelled" not in config.data:
            log.warning(
                "The %s task learns from labels alone; data.unlabelled is unused.", config.task
            )
        self._labelled, self._unlabelled = training_windows(
            splits, config.data, lead_in, config.seed
        )
        counts = label_counts(self._labelled)
        self.labels = list(counts)
        warn_of_unseen(splits.dev + splits.test, self.labels, "Dev or test")
        self._class_sizes, objective = list(counts.values()), config.get("objective", {})
        self._is_rebalanced = objective.get("rebalance", False)
        self.class_weights = class_weights(self._class_sizes, objective.get("class_balance", 0))
        self._weight_of = dict(zip(self.labels, self.class_weights.tolist(), strict=True))
        self.examples: Sequence[Any] = self._labelled
        self.counts = {
            "labelled_windows": len(self._labelled),
            "unlabelled_windows": len(self._unlabelled),
            "labelled_turns": sum(counts.values()),
        }
        log.info(
            "%d labelled and %d unlabelled windows. Labels: %s.",
            *(len(self._labelled), len(self._unlabelled)),
            ", ".join(f"{label} {count}" for label, count in counts.items()),
        )

    def param_shapes(self) -> Params:
        return self.tagging.shapes()

    def initial_params(self) -> Params:
        return jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), self.param_shapes())

    def learning_rate(self, path: str) -> float:
        return 0.0

    def size(self, example: Any) -> int:
        raise NotImplementedError

    def collator(self, capacity: int) -> Callable[[Sequence[Any]], Batch]:
        raise NotImplementedError

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        raise NotImplementedError

    def predict(self, params: Params, batch: Batch) -> Any:
        return self.tagging.predict(params, batch)

    def validate(self, predict: Predict) -> Evaluation:
        return self._on_dev(self._tagged(predict, "dev"))

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        if not self._splits.test:
            return None
        return score_turns(
            self._splits.test, self._tagged(predict, "test"), self.labels, calibration
        )

    def save_assets(self, folder: Path) -> None:
        self.tagging.save(folder)

    def _on_dev(self, tagged: Tagged) -> Evaluation:
        """With the calibration that scores best, and the mildest of equals."""
        dev, metric = self._splits.dev, self._config.training.metric

        def score(calibration: Calibration) -> float:
            return scores_of(dev, rebalanced(tagged.probs, calibration), self.labels)[metric]

        tried = self._rebalancings(tagged) if self._is_rebalanced else [{}]
        return score_turns(dev, tagged, self.labels, max(tried, key=score))

    def _rebalancings(self, on_dev: Tagged) -> list[Calibration]:
        return by_frequency(self._class_sizes)

    def _tagged(self, predict: Predict, split: str) -> Tagged:
        return self.tagging(predict, getattr(self._splits, split), split)
