"""Fine-tunes an NLI model to tell whether an action is a case of a behavior, or unrelated to it."""

import functools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.judging.action.sets import PAIRS
from deontic_jax.judging.entailment.evaluation import Sets, evaluate_sets, published_sets, read_set
from deontic_jax.judging.entailment.mismatching import other_norms
from deontic_jax.judging.entailment.scorer import Case, Scorer, nli_logits, was_pretrained_on_nli
from deontic_jax.judging.judge import evaluate_stored
from deontic_jax.models.entailment import NLI_LABELS, case_logit, relevance_logit
from deontic_jax.models.layers import Params
from deontic_jax.norms.operators import Operator
from deontic_jax.runs.stored import StoredRun
from deontic_jax.training.classification import Batch, ClassifierTask, Example, check_classifier
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.entry import Entry, export_model
from deontic_jax.training.splits import resolve_splits
from deontic_jax.training.task import Average, Calibration, Evaluation, Predict

log = logging.getLogger(__name__)

ENTAILMENT, NEUTRAL, CONTRADICTION = range(len(NLI_LABELS))


class EntailmentTask(ClassifierTask):
    def __init__(self, config: ConfigDict, *, weights: bool = True):
        """Without `weights`, rows with a judgment word that the parser lacks are left out."""
        self._has_weights = weights
        data = config.data
        splits = resolve_splits(data, PAIRS)
        self._train = splits.train[: data.max_train_rows or None]
        self._dev, self._test = splits.dev[: data.max_eval_rows or None], splits.test

        super().__init__(config, NLI_LABELS, keep_head=True)
        given = config.model.labels.split(",") if config.model.labels else None
        self.predict = nli_logits(self._classifier, config.model.pretrained, given)
        self.labels = [NLI_LABELS[i] for i in np.argsort(self.predict.columns or ())]

    @functools.cached_property
    def examples(self) -> Sequence[Example]:  # type: ignore[override]
        return self._training_set[0]

    @property
    def counts(self) -> dict[str, int]:
        return self._training_set[1]

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        """The cross-entropy over the three labels, as its two factors."""
        logits = self.predict(params, batch.packed, dropout=key)
        is_related = batch.weights * (batch.labels != NEUTRAL)
        cross_entropy = optax.sigmoid_binary_cross_entropy
        case = is_related @ cross_entropy(case_logit(logits), batch.labels == ENTAILMENT)
        relevance = batch.weights @ cross_entropy(relevance_logit(logits), is_related)
        return {
            "loss": Average(case + relevance, batch.weights.sum()),
            "case_loss": Average(case, is_related.sum()),
            "relevance_loss": Average(relevance, batch.weights.sum()),
        }

    def validate(self, predict: Predict) -> Evaluation:
        scorer = self._scorer(predict)
        sets = {"accuracy": read_set(scorer, self._dev)}
        return evaluate_sets(scorer, sets, scorer.relevance, threshold=None)

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        scorer, data = self._scorer(predict), self._config.data
        if not self._test:
            return None
        if data.test or data.corpus != "moral_stories":
            sets: Sets = {"accuracy": read_set(scorer, self._test[: data.max_eval_rows or None])}
        else:
            sets = published_sets(scorer, "test", data.max_eval_rows)
        return evaluate_sets(scorer, sets, scorer.relevance, calibration["threshold"])

    def _scorer(self, predict: Predict) -> Scorer:
        max_length = self._classifier.config.max_length
        knows_nli = was_pretrained_on_nli(self._files)
        return Scorer(predict, self._tokenizer, max_length, knows_nli=knows_nli)

    @functools.cached_property
    def _training_set(self) -> tuple[list[Example], dict[str, int]]:
        """Made on first use, since it may need the weights."""
        data, train = self._config.data, self._train
        # The pretrained model settles unknown judgment words; it is loaded only if one occurs.
        pretrained = functools.cache(
            lambda: Predictor(self.predict, replicate(self.initial_params()))
        )
        scorer = self._scorer(lambda batches: pretrained()(batches))
        if not self._has_weights:
            scorer.settle = lambda predicate: None  # type: ignore[assignment]
        read = read_set(scorer, train)
        # An optional norm is obeyed either way, so it says nothing about e.
        usable = [(c, p) for c, p in read if c.is_whole and c.reading.operator != Operator.OPTIONAL]
        if not usable:
            raise InputError(
                f"No row of {data.train or data.corpus} has an action and a norm that obliges or "
                "forbids, so there is nothing to learn. `deontic parse` shows how norms are read."
            )
        cases = [case for case, _ in usable]
        labels = [
            ENTAILMENT
            if pair.label == (case.reading.operator is Operator.OBLIGATORY)
            else CONTRADICTION
            for case, pair in usable
        ]
        others = other_norms([case.reading.behavior for case in cases], self._config.seed)
        order = np.random.default_rng(self._config.seed).permutation(len(others))
        chosen = order[: round(data.mismatched * len(order))]
        cases += [Case(cases[i].action, cases[others[i]].reading) for i in chosen]
        labels += [NEUTRAL] * len(chosen)

        texts = [case.texts for case in cases]
        tokens = self._tokenizer.encode_keeping(texts, whole=1, max_length=self._max_length)
        examples = [Example(x, label) for x, label in zip(tokens, labels, strict=True) if x]
        if not examples:
            raise InputError(
                f"Every norm of {data.train or data.corpus} is too long to be read beside its "
                f"action in {self._max_length} tokens. Raise data.max_length, or shorten the norms."
            )
        if too_long := len(tokens) - len(examples):
            log.warning(
                "%d pair(s) with a norm too long for data.max_length are left out.", too_long
            )
        unread = sum(not case.is_whole for case, _ in read)
        counts = {
            "rows": len(train),
            "without_norm_or_action": unread,
            "optional": len(train) - unread - len(usable),
            "mismatched": len(chosen),
            "cut": sum(example.tokens.was_cut for example in examples),
        }
        log.info(
            "Of %(rows)d rows, %(without_norm_or_action)d with no readable norm or no action and "
            "%(optional)d with an optional norm are left out. %(mismatched)d mismatched pairs "
            "are added. %(cut)d actions are cut to the length limit.",
            counts,
        )
        return examples, counts


def _export(run: StoredRun, folder: Path) -> dict[str, Any]:
    return export_model(run, folder, {"knows_nli": was_pretrained_on_nli(run.files)})


ENTRY = Entry(
    EntailmentTask,
    evaluate_stored,
    _export,
    check_inputs=check_classifier,
    build_without_weights=functools.partial(EntailmentTask, weights=False),
    is_judge=True,
)
