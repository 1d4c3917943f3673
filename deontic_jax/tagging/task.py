"""The one tagging task, and the `Method` from which it puts a tagger together."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import jax
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.data.digests import value_digest
from deontic_jax.models.layers import Params
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging.calibration import best_temperature, by_frequency, calibrated
from deontic_jax.tagging.model import Call, Encoded, Head, Tagged, TaggingModel, TurnEncoder
from deontic_jax.tagging.scores import outcomes, score_turns, scores_of, warn_of_unseen
from deontic_jax.tagging.windows import TaggingData
from deontic_jax.training.task import Average, Batch, Calibration, Evaluation, Predict

if TYPE_CHECKING:
    from deontic_jax.tagging.evidence import Evidence

E = TypeVar("E", bound=TurnEncoder)


@dataclasses.dataclass(frozen=True)
class EncoderFactory(Generic[E]):
    """How one kind of encoder is made.

    Attributes:
        build: For a new run, from its config, its data and whether it is a dry run.
        load: For a stored run or an export.
        check: Refuses a pretrained model that it cannot use, without reading weights.
        is_exported: Whether its "backbone" is a transformer that `deontic export` can write.
    """

    build: Callable[[ConfigDict, TaggingData, bool], E]
    load: Callable[[StoredModel], E]
    check: Callable[[ConfigDict], object] = lambda config: None
    is_exported: bool = False


class Training(Protocol):
    """The members of `Task` that only gradient steps need."""

    @property
    def examples(self) -> Sequence[Any]: ...

    def learning_rate(self, path: str) -> float: ...

    def size(self, example: Any, /) -> int: ...

    def collator(self, examples: Sequence[Any], capacity: int) -> Callable[..., Batch]: ...

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]: ...


def tag_dev(task: "TaggingTask", predict: Predict) -> Evaluation:
    return task.score_dev(task.tag(predict, "dev"))


@dataclasses.dataclass(frozen=True)
class Method(Generic[E]):
    """The parts of a tagger. Its module defines one as `METHOD`, and `TAGGERS` names the module.

    Attributes:
        head: Makes the head from the config, the labels and the encoder. It is None if the encoder
            gives probabilities itself.
        evidence: Makes the solved classifier, whose guesses then label unlabelled windows.
        training: Makes the examples and their loss. It is None if the tagger takes no step.
        validate: Scores dev. A tagger that is solved, and not stepped, solves here, and returns
            its parameters as `Evaluation.fitted`.
        lead_in: How many earlier turns a window needs as its context.
        uses_unlabelled: Whether it can learn from unlabelled turns.
        rebalancings: From the classes' sizes in train and the probabilities on dev, the shifts
            that `objective.rebalance` chooses among. It is None if the config has no such key.
        check_config: Refuses settings that the config's limits cannot.
    """

    encoder: EncoderFactory[E]
    head: Callable[[ConfigDict, Sequence[str], E], Head] | None = None
    evidence: Callable[[ConfigDict, TaggingData, E], "Evidence | None"] | None = None
    training: Callable[[ConfigDict, TaggingData, E, Any], Training] | None = None
    validate: Callable[["TaggingTask[E]", Predict], Evaluation] = tag_dev
    lead_in: Callable[[ConfigDict], int] = lambda config: 0
    uses_unlabelled: bool = False
    rebalancings: Callable[[Sequence[int], np.ndarray], list[Calibration]] | None = by_frequency
    check_config: Callable[[ConfigDict], object] = lambda config: None

    def model(self, config: ConfigDict, labels: Sequence[str], encoder: E) -> TaggingModel:
        head = self.head(config, labels, encoder) if self.head else None
        return TaggingModel(encoder, head, labels)

    def load(self, stored: StoredModel) -> TaggingModel:
        return self.model(stored.config, stored.labels, self.encoder.load(stored))


class TaggingTask(Generic[E]):
    """The `Task` of every tagger, so all get the same splits, label budget and scores."""

    def __init__(self, method: Method[E], config: ConfigDict, dry_run: bool = False):
        self.config, self._method = config, method
        self.data = data = TaggingData(config, method.lead_in(config), method.uses_unlabelled)
        self.labels = data.labels
        is_pretrained_whole = config.model.pretrained and not method.head
        given = "" if is_pretrained_whole else "backbone/"
        digests = dict(data.splits.provenance.digests)
        if data.descriptions:
            digests["description"] = value_digest([data.descriptions])
        self.provenance = dataclasses.replace(data.splits.provenance, digests=digests, given=given)
        warn_of_unseen(data.splits.dev + data.splits.test, self.labels, "Dev or test")

        self.encoder = encoder = method.encoder.build(config, data, dry_run)
        self.model = model = method.model(config, self.labels, encoder)
        # Read now, so that one that the encoder refuses costs no training.
        self._inputs = {x: encoder.read(getattr(data.splits, x), x) for x in ("dev", "test")}
        self.evidence = None
        if method.evidence and not dry_run:
            self.evidence = method.evidence(config, data, encoder)
        if self.evidence and method.training:
            data.unlabelled = self.evidence.guessed_windows()
        self._training = method.training and method.training(config, data, encoder, model.head)
        self.examples = self._training.examples if self._training else data.labelled
        self.counts = data.counts | encoder.train_counts

    def initial_params(self) -> Params:
        return self.model.init(jax.random.key(self.config.seed))

    def param_shapes(self) -> Params:
        return self.model.shapes()

    def learning_rate(self, path: str) -> float:
        return self._training.learning_rate(path) if self._training else 0.0

    def size(self, example: Any) -> int:
        assert self._training
        return self._training.size(example)

    def collator(self, capacity: int) -> Callable[[Sequence[Any]], Batch]:
        assert self._training
        return self._training.collator(self.examples, capacity)

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        assert self._training
        return self._training.loss(params, batch, key, progress)

    def predict(self, params: Params, call: Call) -> Any:
        return self.model.predict(params, call)

    def validate(self, predict: Predict) -> Evaluation:
        dev = self._method.validate(self, predict)
        # A few turns would choose a checkpoint by chance, so the last one is kept.
        return dataclasses.replace(dev, slack=math.inf) if self.data.has_small_dev else dev

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        if not (test := self.data.splits.test):
            return None
        return score_turns(test, self.tag(predict, "test"), self.labels, calibration)

    def save_assets(self, folder: Path) -> None:
        self.encoder.save(folder)

    def encode(self, predict: Predict, split: str) -> Encoded:
        return self.encoder.encode(predict, self._inputs[split])

    def tag(self, predict: Predict, split: str) -> Tagged:
        dialogues = getattr(self.data.splits, split)
        return self.model.tag(predict, dialogues, self.encode(predict, split))

    def score_dev(self, tagged: Tagged) -> Evaluation:
        dev = self.data.splits.dev
        return score_turns(dev, tagged, self.labels, self.calibrate(dev, tagged.probs))

    def rebalanced(self, held: Sequence[Dialogue], probs: np.ndarray) -> tuple[Calibration, float]:
        """The best rebalancing, or the mildest of equals, and its score."""
        if not held:
            return {}, 0.0
        options: list[Calibration] = [{}]
        if self._method.rebalancings and self.config.objective.rebalance:
            options = self._method.rebalancings(self.data.class_sizes, probs)
        metric = self.config.training.metric
        scores = [scores_of(held, calibrated(probs, x), self.labels)[metric] for x in options]
        return options[int(np.argmax(scores))], max(scores)

    def calibrate(self, held: Sequence[Dialogue], probs: np.ndarray) -> Calibration:
        """That rebalancing, with a temperature."""
        if not held:
            return {}
        best = self.rebalanced(held, probs)[0]
        temperature = best_temperature(*outcomes(held, calibrated(probs, best), self.labels))
        return {**best, "temperature": temperature}
