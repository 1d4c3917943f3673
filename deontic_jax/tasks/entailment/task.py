"""Fine-tunes an NLI model to tell whether an action is a case of a behavior, or unrelated to it."""

import functools
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
import optax
from ml_collections import ConfigDict

from deontic_jax.data.packing import Packer
from deontic_jax.errors import InputError
from deontic_jax.models.entailment import NLI_LABELS, case_logit, relevance_logit
from deontic_jax.models.layers import Params
from deontic_jax.models.packed import Packed
from deontic_jax.norms.operators import Operator
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model, load_pretrained, parameter_shapes
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens
from deontic_jax.tasks.config import Limits, as_configured, backbone_is_trained, base_config
from deontic_jax.tasks.entailment import pairs
from deontic_jax.tasks.entailment.evaluation import Sets, evaluate_sets, published_sets, read_set
from deontic_jax.tasks.entailment.scorer import DEFAULT_MODEL, Case, NliModel, Scorer
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.task import Average, Calibration, Evaluation, Predict

log = logging.getLogger(__name__)

ENTAILMENT, NEUTRAL, CONTRADICTION = range(len(NLI_LABELS))

LIMITS: Limits = {"data.mismatched": (0, 1), "training.metric": {"accuracy"}}


def default_config() -> ConfigDict:
    config = base_config("entailment", ("norm", "action", "label"))
    config.model.pretrained = DEFAULT_MODEL
    config.model.labels = ""  # The model's outputs in order, if it calls them LABEL_0 and so on.
    config.model.freeze_embeddings = True
    config.model.trainable_layers = 9
    config.data.corpus = "moral_stories"
    config.data.mismatched = 0.25  # Pairs with another row's norm, for each true pair.
    config.data.max_train_rows = 0  # 0 for all.
    config.data.max_eval_rows = 0
    config.optimizer.learning_rate = 4e-5
    config.optimizer.clip_norm = 1.0
    config.training.eval_every = 400
    return config


class Example(NamedTuple):
    tokens: Tokens
    label: int


class Batch(NamedTuple):
    packed: Packed
    labels: np.ndarray  # [slot]
    weights: np.ndarray  # [slot], 0 where it is empty.


class EntailmentTask:
    def __init__(self, config: ConfigDict, *, weights: bool = True):
        """Without `weights`, rows with a judgment word that the parser lacks are left out."""
        self._has_weights = weights
        self._config, data, name = config, config.data, config.model.pretrained
        train, dev = pairs.train_and_dev(data)
        self._dev = dev[: data.max_eval_rows or None]
        self._test = pairs.read_split(data, "test")  # A fault shows now, and not after training.

        self._files, self._tokenizer = ModelFiles(name), Tokenizer.load(name)
        # A model with no classifier gets a new one.
        self._new_labels = None if hasattr(build_model(self._files), "labels") else NLI_LABELS
        model = as_configured(build_model(self._files, labels=self._new_labels), config)
        given = config.model.labels.split(",") if config.model.labels else None
        self._model = NliModel.of(model, name, given)
        self._encoder = model.config
        self.labels = [NLI_LABELS[i] for i in np.argsort(self._model.columns)]
        self.predict = self._model.logits
        self.examples, self.counts = self._training_set(train[: data.max_train_rows or None])

    def initial_params(self) -> Params:
        name, seed = self._config.model.pretrained, self._config.seed
        return load_pretrained(name, labels=self._new_labels, seed=seed)[1]

    def param_shapes(self) -> Params:
        return parameter_shapes(self._model.classifier)

    def learning_rate(self, path: str) -> float:
        is_trained = path.startswith("head/") or backbone_is_trained(
            path, self._config, self._encoder
        )
        return self._config.optimizer.learning_rate if is_trained else 0.0

    def size(self, example: Example) -> int:
        return len(example.tokens.ids)

    def collator(self, capacity: int) -> Callable[[Sequence[Example]], Batch]:
        pack = Packer.fitted([self.size(example) for example in self.examples], capacity)

        def collate(examples: Sequence[Example]) -> Batch:
            labels = np.zeros(capacity, np.int32)
            labels[: len(examples)] = [example.label for example in examples]
            weights = (np.arange(capacity) < len(examples)).astype(np.float32)
            return Batch(pack([example.tokens for example in examples]), labels, weights)

        return collate

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        """The cross-entropy over the three labels, as its two factors."""
        logits = self._model.logits(params, batch.packed, dropout=key)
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

    def save_assets(self, folder: Path) -> None:
        self._files.save_config(folder)
        self._tokenizer.save(folder)

    def _scorer(self, predict: Predict) -> Scorer:
        knows_nli = self._new_labels is None
        return Scorer(predict, self._tokenizer, self._encoder.max_length, knows_nli=knows_nli)

    def _training_set(
        self, train: list[pairs.LabelledPair]
    ) -> tuple[list[Example], dict[str, int]]:
        data = self._config.data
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
            if pair.complies == (case.reading.operator is Operator.OBLIGATORY)
            else CONTRADICTION
            for case, pair in usable
        ]
        others = pairs.other_norms([case.reading.behavior for case in cases], self._config.seed)
        order = np.random.default_rng(self._config.seed).permutation(len(others))
        chosen = order[: round(data.mismatched * len(order))]
        cases += [Case(cases[i].action, cases[others[i]].reading) for i in chosen]
        labels += [NEUTRAL] * len(chosen)

        premises, hypotheses = zip(*(case.texts for case in cases), strict=True)
        max_length = min(data.max_length, self._encoder.max_length)
        tokens = self._tokenizer.encode(premises, hypotheses, max_length=max_length)
        unread = sum(not case.is_whole for case, _ in read)
        counts = {
            "rows": len(train),
            "without_norm_or_action": unread,
            "optional": len(train) - unread - len(usable),
            "mismatched": len(chosen),
            "cut": sum(sequence.was_cut for sequence in tokens),
        }
        log.info(
            "Of %(rows)d rows, %(without_norm_or_action)d with no readable norm or no action and "
            "%(optional)d with an optional norm are left out. %(mismatched)d mismatched pairs "
            "are added. %(cut)d pairs are cut to the length limit.",
            counts,
        )
        return list(map(Example, tokens, labels)), counts
