"""The one task that fine-tunes a sequence classifier, given its examples and its scores."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import flax.linen as nn
import jax
import numpy as np
import optax
from ml_collections import ConfigDict

from deontic_jax.data.packing import Packer
from deontic_jax.models.layers import Params, parameter_shapes
from deontic_jax.models.packed import Packed
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model, load_pretrained, random_params
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.backbone import as_configured, backbone_is_trained
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.task import Average, Calibration, Evaluation, Predict, Provenance


class Example(NamedTuple):
    tokens: Tokens
    label: int


class Batch(NamedTuple):
    packed: Packed
    labels: np.ndarray  # [slot]
    weights: np.ndarray  # [slot], 0 where it is empty.


@dataclasses.dataclass(frozen=True)
class Logits:
    """A classifier as a pure function. Equal ones share a compiled program."""

    classifier: nn.Module
    columns: tuple[int, ...] | None = None  # Puts the outputs in another order.

    def __call__(
        self, params: Params, packed: Packed, dropout: jax.Array | None = None
    ) -> jax.Array:
        rngs = None if dropout is None else {"dropout": dropout}
        output = self.classifier.apply({"params": params}, *packed, train=bool(rngs), rngs=rngs)
        logits = cast(jax.Array, output)
        return logits if self.columns is None else logits[:, np.array(self.columns)]


def stored_classifier(stored: StoredModel) -> tuple[Predict, int]:
    """A run's classifier, and the length limit that it was trained under."""
    max_length = min(stored.config.data.max_length, stored.model.config.max_length)
    return Predictor(Logits(stored.model), replicate(stored.inference_params)), max_length


class Classifier:
    """The pretrained model that a config names, with its tokenizer.

    It gets a new output layer for `labels`, unless `keep_head` and it has one.
    """

    def __init__(self, config: ConfigDict, labels: Sequence[str], *, keep_head: bool = False):
        self._config, self.labels = config, labels
        self.files = ModelFiles(config.model.pretrained)
        has_head = keep_head and hasattr(build_model(self.files), "labels")
        self._new_labels = None if has_head else labels
        self.model = as_configured(build_model(self.files, labels=self._new_labels), config)
        self.tokenizer = Tokenizer.load(config.model.pretrained)
        self.max_length = min(config.data.max_length, self.model.config.max_length)

    def initial_params(self) -> Params:
        name, seed = self._config.model.pretrained, self._config.seed
        if self._config.model.get("random_init"):
            return random_params(self.model, seed)
        return load_pretrained(name, labels=self._new_labels, seed=seed)[1]

    def learning_rate(self, path: str) -> float:
        is_trained = path.startswith("head/") or backbone_is_trained(
            path, self._config, self.model.config
        )
        is_trained &= not self._config.model.get("zero_shot")
        return self._config.optimizer.learning_rate if is_trained else 0.0


def cross_entropy(logits: jax.Array, batch: Batch) -> dict[str, Average]:
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.labels)
    return {"loss": Average((batch.weights * losses).sum(), batch.weights.sum())}


class ClassifierTask:
    """A `Task`, given its parts.

    Args:
        on_dev, on_test: Score the model. `on_test` is None where there is no test.
        objective: From a batch's logits to its losses.
        predict: For a model whose own outputs are not in the order of the classifier's labels.
        forward: Gives the logits for `objective`, if they are not those of `predict`.
        groups: A number for each example. Those that share one are kept together in batches.
        save_more: Writes further assets into a folder.
    """

    def __init__(
        self,
        classifier: Classifier,
        examples: Sequence[Example],
        counts: Mapping[str, int],
        on_dev: Callable[[Predict], Evaluation],
        on_test: Callable[[Predict, Calibration], Evaluation] | None,
        *,
        provenance: Provenance,
        objective: Callable[[jax.Array, Batch], dict[str, Average]] = cross_entropy,
        predict: Logits | None = None,
        forward: Callable[[Params, Packed, jax.Array], jax.Array] | None = None,
        groups: np.ndarray | None = None,
        save_more: Callable[[Path], None] = lambda folder: None,
    ):
        self._classifier, self._objective = classifier, objective
        self._on_dev, self._on_test = on_dev, on_test
        self.examples, self.counts, self.provenance = examples, counts, provenance
        self.predict = predict or Logits(classifier.model)
        self._forward, self.groups, self._save_more = forward or self.predict, groups, save_more
        columns = self.predict.columns or range(len(classifier.labels))
        self.labels = [classifier.labels[i] for i in np.argsort(columns)]  # In the model's order.

    def initial_params(self) -> Params:
        return self._classifier.initial_params()

    def param_shapes(self) -> Params:
        return parameter_shapes(self._classifier.model)

    def learning_rate(self, path: str) -> float:
        return self._classifier.learning_rate(path)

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
        return self._objective(self._forward(params, batch.packed, key), batch)

    def validate(self, predict: Predict) -> Evaluation:
        return self._on_dev(predict)

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        return self._on_test(predict, calibration) if self._on_test else None

    def save_assets(self, folder: Path) -> None:
        self._classifier.files.save_config(folder)
        self._classifier.tokenizer.save(folder)
        self._save_more(folder)


def check_classifier(config: ConfigDict) -> None:
    """Refuses a pretrained model that cannot take a classifier."""
    build_model(ModelFiles(config.model.pretrained), labels=("any", "other"))
