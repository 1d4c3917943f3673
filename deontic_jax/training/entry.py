"""What the commands can do with a task, which they know only by its name."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import flax.linen as nn
from ml_collections import ConfigDict

from deontic_jax.data.files import Source
from deontic_jax.models.layers import Params, parameter_shapes
from deontic_jax.runs.stored import StoredModel, StoredRun
from deontic_jax.training.task import Evaluation, Task


@dataclasses.dataclass(frozen=True)
class Scoring:
    """What to score a stored model on: a file, or else a split of the task's own data."""

    file: Source | None = None
    split: str = "test"
    max_rows: int = 0  # 0 for all.
    labels: Sequence[str] | None = None  # This and the rest are as `Judge` takes them.
    polarity: str | None = None
    dtype: str = "auto"
    descriptions: Source | None = None  # The labels of a tagger that has no run.


def export_model(
    run: StoredRun, folder: Path, mark: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The export of a task whose whole model is one transformer."""
    params, best = run.restore(parameter_shapes(run.model))
    run.save_transformer(folder, run.model, params, mark)
    return best


@dataclasses.dataclass(frozen=True)
class Entry:
    """A task's module defines one as `ENTRY`, and the table in `api/tasks.py` names the module.

    Attributes:
        build: Reads the data and makes the task that the loop trains.
        evaluate: Scores a run or an export.
        export: Writes a run's best checkpoint into a folder, and returns that checkpoint's record.
        load: What `deontic_jax.load` gives for a run or an export.
        check_config: Refuses what the config's limits cannot, before any message quotes it.
        check_inputs: Refuses a model or a test corpus that the task cannot use. It reads no
            weights and starts no JAX backend, so a sweep can check all its points first.
        build_without_weights: For a dry run, where `build` reads weights to prepare the data.
        is_judge: Whether `Scoring.polarity` applies.
        parses_norms: Whether its examples depend on the parser, which improves between releases.
    """

    build: Callable[[ConfigDict], Task]
    evaluate: Callable[[StoredModel, Scoring], Evaluation]
    export: Callable[[StoredRun, Path], dict[str, Any]] = export_model
    load: Callable[[StoredModel], tuple[nn.Module, Params]] = lambda x: (x.model, x.params)
    check_config: Callable[[ConfigDict], object] = lambda config: None
    check_inputs: Callable[[ConfigDict], object] = lambda config: None
    build_without_weights: Callable[[ConfigDict], Task] | None = None
    is_judge: bool = False
    parses_norms: bool = False
