"""What the tasks that fine-tune a sequence classifier have in common."""

import dataclasses
from collections.abc import Callable, Sequence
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
from deontic_jax.pretrained.loader import build_model, load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.backbone import as_configured, backbone_is_trained
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.task import Average, Predict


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
    return Predictor(Logits(stored.model), replicate(stored.params)), max_length


class ClassifierTask:
    """A `Task` but for its data and scores.

    The model gets a new output layer for `labels`, unless `keep_head` and it has one.
    """

    examples: Sequence[Example]

    def __init__(self, config: ConfigDict, labels: Sequence[str], *, keep_head: bool = False):
        self._config, name = config, config.model.pretrained
        self._files = ModelFiles(name)
        has_head = keep_head and hasattr(build_model(self._files), "labels")
        self._new_labels = None if has_head else labels
        self._classifier = as_configured(build_model(self._files, labels=self._new_labels), config)
        self._tokenizer = Tokenizer.load(name)
        self._max_length = min(config.data.max_length, self._classifier.config.max_length)
        self.labels = labels
        self.predict = Logits(self._classifier)

    def initial_params(self) -> Params:
        name, seed = self._config.model.pretrained, self._config.seed
        return load_pretrained(name, labels=self._new_labels, seed=seed)[1]

    def param_shapes(self) -> Params:
        return parameter_shapes(self._classifier)

    def learning_rate(self, path: str) -> float:
        is_trained = path.startswith("head/") or backbone_is_trained(
            path, self._config, self._classifier.config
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
        logits = self.predict(params, batch.packed, dropout=key)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.labels)
        return {"loss": Average(batch.weights @ losses, batch.weights.sum())}

    def save_assets(self, folder: Path) -> None:
        self._files.save_config(folder)
        self._tokenizer.save(folder)


def check_classifier(config: ConfigDict) -> None:
    """Refuses a pretrained model that cannot take a classifier."""
    build_model(ModelFiles(config.model.pretrained), labels=("any", "other"))
