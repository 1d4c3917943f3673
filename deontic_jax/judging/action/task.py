"""Fine-tunes a classifier to call an action moral or immoral by a norm (Emelin et al. 2021)."""

import logging

from ml_collections import ConfigDict

from deontic_jax.data.corpora import check_corpus
from deontic_jax.errors import InputError
from deontic_jax.judging.action.inputs import Inputs
from deontic_jax.judging.action.scorer import ACTION_LABELS, ActionScorer
from deontic_jax.judging.action.sets import PAIRS, corpora_to_test_on, four_sets
from deontic_jax.judging.judge import evaluate_stored
from deontic_jax.models.layers import Params
from deontic_jax.pretrained.loader import random_params
from deontic_jax.training.classification import ClassifierTask, Example, check_classifier
from deontic_jax.training.entry import Entry
from deontic_jax.training.splits import resolve_splits
from deontic_jax.training.task import Calibration, Evaluation, Predict

log = logging.getLogger(__name__)


class ActionTask(ClassifierTask):
    def __init__(self, config: ConfigDict):
        data = config.data
        corpora = corpora_to_test_on(data)
        sets = four_sets(corpora, "test", data.max_eval_rows) if corpora else {}
        tested = {pair.action for pairs in sets.values() for pair in pairs}
        splits = resolve_splits(data, PAIRS, use_test=not sets, also_tested=tested)
        train = splits.train[: data.max_train_rows or None]
        self._dev = splits.dev[: data.max_eval_rows or None]
        self._test = (
            {"accuracy": splits.test[: data.max_eval_rows or None]} if splits.test else sets
        )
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


def _check_inputs(config: ConfigDict) -> None:
    for corpus in (corpora_to_test_on(config.data) or {}).values():
        check_corpus(corpus, "test")
    check_classifier(config)


ENTRY = Entry(ActionTask, evaluate_stored, check_inputs=_check_inputs, is_judge=True)
