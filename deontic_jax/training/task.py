"""What the loop knows about a task."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp

from deontic_jax.models.layers import Params

Batch = Any  # A tree of arrays for one device, in which zero is padding.
Predict = Callable[[Iterable[Batch]], Iterator[Any]]  # `Task.predict`, bound to parameters.
Calibration = Mapping[str, Any]  # What a task sets on dev, such as a threshold; JSON values.


class Average(NamedTuple):
    """A mean that is not yet divided, so that it adds up exactly over devices and steps."""

    total: jax.Array
    weight: jax.Array

    @classmethod
    def over(cls, mask: Any, values: jax.Array) -> "Average":
        return cls(jnp.sum(values * mask), jnp.sum(mask, dtype=jnp.float32))


@dataclasses.dataclass(frozen=True)
class Evaluation:
    scores: dict[str, float]
    counts: dict[str, int]
    predictions: list[dict[str, Any]]
    calibration: Calibration = dataclasses.field(default_factory=dict)
    # On dev: parameters that were solved for, which replace those of the checkpoint.
    fitted: Params = dataclasses.field(default_factory=dict)
    slack: float = 0.0  # On dev: it replaces an earlier checkpoint that leads by less than this.
    findings: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # JSON, for the report.


@dataclasses.dataclass(frozen=True)
class Provenance:
    """What a run is made from. It resumes only while that is unchanged."""

    digests: Mapping[str, str]  # Of each split's values, before any parser or tokenizer.
    copies: Mapping[str, int]  # The counts of rows that were also in a scored split.
    given: str = ""  # Frozen parameters outside this path are computed, so their bits may vary.


class Task(Protocol):
    """A model with its data, loss and metrics. `loss` and `predict` are pure."""

    @property
    def labels(self) -> Sequence[str]: ...

    @property
    def examples(self) -> Sequence[Any]:
        """The training set.

        A workdir without digests of its splits has a hash of their `repr`s, so the names of an
        example's classes and fields are part of that stored format.
        """

    @property
    def provenance(self) -> Provenance: ...

    @property
    def counts(self) -> Mapping[str, int]:
        """Facts about the training set for results.json."""

    def initial_params(self) -> Params: ...

    def param_shapes(self) -> Params:
        """The shapes of `initial_params`, found without reading any weights."""

    def learning_rate(self, path: str) -> float:
        """The peak rate of one parameter, such as "head/output/bias". Zero freezes it.

        If all are frozen, the run makes no step: it is validated once, and tested.
        """

    def size(self, example: Any) -> int:
        """An example's cost in tokens, by which batches are balanced."""

    def collator(self, capacity: int) -> Callable[[Sequence[Any]], Batch]:
        """A function from 0 to `capacity` examples to a batch, with few distinct shapes."""

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        """The entry "loss" is minimized and all are logged. `progress` runs from 0 to 1."""

    def predict(self, params: Params, batch: Batch, /) -> Any: ...

    def validate(self, predict: Predict) -> Evaluation:
        """Scores dev. Its calibration is stored with the best checkpoint."""

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        """Scores test, if there is one."""

    def save_assets(self, folder: Path) -> None:
        """Writes what the model needs, besides its parameters, to be used with no network."""
