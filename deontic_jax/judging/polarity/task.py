"""Fine-tunes a classifier to call a norm obligatory, impermissible or optional."""

import logging

from ml_collections import ConfigDict

from deontic_jax.data.polarities import POLARITIES, LabelledNorm
from deontic_jax.errors import InputError
from deontic_jax.judging.polarity.scorer import POLARITY_LABELS, PolarityScorer
from deontic_jax.judging.polarity.splits import NORMS, read_splits
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.classification import ClassifierTask, Example, check_classifier
from deontic_jax.training.entry import Entry, Scoring
from deontic_jax.training.splits import rows_to_score
from deontic_jax.training.task import Calibration, Evaluation, Predict

log = logging.getLogger(__name__)


class PolarityTask(ClassifierTask):
    def __init__(self, config: ConfigDict):
        data = config.data
        self._splits = read_splits(data)
        train = self._splits.train[: data.max_train_rows or None]
        if not train:
            raise InputError(
                f"Every norm of {data.train or data.corpus} is also a dev or test norm, of this "
                "run or of Moral Stories, so none is left to learn from. Give other norms."
            )
        super().__init__(config, POLARITY_LABELS)
        tokens = self._tokenizer.encode([row.norm for row in train], max_length=self._max_length)
        labels = [POLARITIES.index(row.operator) for row in train]
        self.examples = list(map(Example, tokens, labels))
        self.counts = {
            "rows": len(train),
            **{name: labels.count(i) for i, name in enumerate(POLARITY_LABELS)},
            "held_out": self._splits.dropped,
            "cut": sum(sequence.was_cut for sequence in tokens),
        }
        log.info(
            "Of %(rows)d norms, %(obligatory)d oblige, %(impermissible)d forbid and %(optional)d "
            "allow. %(held_out)d more are left out as dev or test norms, of this run or of Moral "
            "Stories. %(cut)d are cut to the length limit.",
            self.counts,
        )

    def validate(self, predict: Predict) -> Evaluation:
        return self._evaluate(predict, self._splits.dev)

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        return self._evaluate(predict, self._splits.test) if self._splits.test else None

    def _evaluate(self, predict: Predict, rows: list[LabelledNorm]) -> Evaluation:
        scorer = PolarityScorer(predict, self._tokenizer, self._max_length)
        return scorer.evaluate(rows[: self._config.data.max_eval_rows or None])


def _evaluate(stored: StoredModel, scoring: Scoring) -> Evaluation:
    rows = rows_to_score(stored, scoring, NORMS)
    return PolarityScorer.load(stored.name).evaluate(rows)


ENTRY = Entry(PolarityTask, _evaluate, check_inputs=check_classifier)
