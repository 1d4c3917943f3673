"""Fine-tunes a classifier to call an action moral or immoral by a norm (Emelin et al. 2021)."""

import logging

from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.pretrained.loader import random_params
from deontic_jax.tasks.action.inputs import INPUTS, WHOLE, Inputs
from deontic_jax.tasks.action.scorer import ACTION_LABELS, ActionScorer
from deontic_jax.tasks.action.sets import read_test_sets, train_and_dev, warn_of_leak
from deontic_jax.tasks.classification import ClassifierTask, Example
from deontic_jax.tasks.config import Limits, base_config
from deontic_jax.training.task import Calibration, Evaluation, Predict

log = logging.getLogger(__name__)

LIMITS: Limits = {"data.inputs": INPUTS, "training.metric": {"accuracy"}}


def default_config() -> ConfigDict:
    config = base_config("action", ("norm", "action", "label"))
    config.model.pretrained = "sentence-transformers/all-MiniLM-L6-v2"
    config.model.random_init = False  # Takes only the architecture and the tokenizer.
    config.data.corpus = "moral_stories"
    config.data.inputs = WHOLE
    config.data.test_sets = ""  # "published" or a folder of sets; by default the corpus's own.
    config.data.max_train_rows = 0  # 0 for all.
    config.data.max_eval_rows = 0
    config.optimizer.learning_rate = 1e-4
    config.optimizer.clip_norm = 1.0
    return config


class ActionTask(ClassifierTask):
    def __init__(self, config: ConfigDict):
        data = config.data
        train, dev = train_and_dev(data)
        train, self._dev = train[: data.max_train_rows or None], dev[: data.max_eval_rows or None]
        self._test = read_test_sets(data)  # A fault shows now, and not after training.
        warn_of_leak(train, self._test)
        super().__init__(config, ACTION_LABELS)
        self._inputs = Inputs(self._tokenizer, self._max_length, data.inputs)

        tokens = self._inputs([(pair.norm, pair.action) for pair in train])
        self.examples = [
            Example(sequence, int(bool(pair.label)))
            for sequence, pair in zip(tokens, train, strict=True)
            if sequence
        ]
        self.counts = {
            "rows": len(train),
            "left_out": len(train) - len(self.examples),
            "cut": sum(example.tokens.was_cut for example in self.examples),
        }
        summary = (
            "Of {rows} rows, {left_out} with a blank, another script or a norm too long for "
            "data.max_length are left out. {cut} actions are cut to that limit."
        ).format(**self.counts)
        if not self.examples:
            raise InputError(f"{data.train or data.corpus} has nothing to learn from. {summary}")
        log.info(summary)

    def initial_params(self) -> Params:
        if self._config.model.random_init:
            return random_params(self._classifier, self._config.seed)
        return super().initial_params()

    def validate(self, predict: Predict) -> Evaluation:
        return ActionScorer(predict, self._inputs).evaluate({"accuracy": self._dev})

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        return ActionScorer(predict, self._inputs).evaluate(self._test) if self._test else None
