"""A model by name: a hub id, a Hugging Face folder, an export or a run's workdir."""

import dataclasses
import functools
import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import safetensors.numpy
from flax.traverse_util import unflatten_dict
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.models.encoder import Encoder
from deontic_jax.models.inference import prepared
from deontic_jax.models.layers import Params
from deontic_jax.paths import user_path
from deontic_jax.pretrained.exporter import save_pretrained
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model, load_pretrained, parameter_shapes
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.exports import MARK, RECORD, TAGGER, ExportRecord
from deontic_jax.runs.precision import chosen_dtype
from deontic_jax.runs.workdir import Workdir

log = logging.getLogger(__name__)


class Checkpoint(NamedTuple):
    params: Params
    record: dict[str, Any]  # From a run: its step, dev scores and calibration.


class StoredModel:
    """A Hugging Face model, which is an export if it comes with the record of a run.

    Opening one is cheap: its parameters are read when they are first asked for.

    Attributes:
        files: The architecture's config.json, the tokenizer, and what else the task saved.
        task, labels, config: Those of the run that trained it; `task` is None if none did.
        dtype: What the operands of its products are rounded to, or None if they are not.
        asked_dtype: The setting that led to `dtype`, for a model that is used along with it.
    """

    def __init__(
        self, name: str | os.PathLike[str], files: ModelFiles, export: ExportRecord | None = None
    ):
        self.name, self.files, self._export = os.fspath(name), files, export
        self.task = export.task if export else None
        self.labels: tuple[str, ...] = tuple(export.labels) if export else ()
        self.config = ConfigDict(export.config) if export else ConfigDict().lock()
        self.dtype: str | None = None
        self.asked_dtype = "float32"

    def in_dtype(self, asked: str) -> Self:
        """Sets the precision in which it is used. It must precede `model` and `params`."""
        dtype = chosen_dtype(
            asked, self.config.model.get("dtype", "float32") if self.task else None
        )
        self.asked_dtype, self.dtype = asked, None if dtype == "float32" else dtype
        if self.task:
            with self.config.unlocked():
                self.config.model.dtype = dtype
        return self

    def opener(self) -> Callable[[], "StoredModel"]:
        """Opens it anew in the same precision, even after the working directory has changed."""
        name, dtype = self._lasting_name(), self.asked_dtype
        return lambda: open_model(name).in_dtype(dtype)

    def _lasting_name(self) -> str:
        return str(user_path(self.name).absolute()) if self.files.is_local else self.name

    def rounding(self, model: nn.Module) -> nn.Module:
        """A transformer with this `dtype`."""
        return model.clone(config=dataclasses.replace(model.config, dtype=self.dtype))

    @functools.cached_property
    def model(self) -> nn.Module:
        """The classifier, generator or encoder. A tagger is more than that, and uses `restore`."""
        return self.rounding(build_model(self.files, labels=self.labels or None))

    @property
    def params(self) -> Params:
        return jax.tree.map(jnp.asarray, self._checkpoint.params)

    @property
    def inference_params(self) -> Params:
        return prepared(self.model, self.params)

    @property
    def calibration(self) -> Mapping[str, Any]:
        """Empty for a pretrained model."""
        return self._checkpoint.record.get("calibration", {})

    def tokenizer(self) -> Tokenizer:
        return Tokenizer.load(self.files.name)

    def restore(self, like: Params) -> Checkpoint:
        """The parameters, which must have the structure and shapes of `like`."""
        checkpoint = self._read()
        if jax.tree.map(np.shape, checkpoint.params) != jax.tree.map(np.shape, like):
            raise InputError(
                f"The weights in {self.name} have other shapes than its settings imply. "
                "Copy the whole folder again."
            )
        return checkpoint

    def refitted(self, **options: Any) -> tuple[nn.Module, Params]:
        """With a new head or none, as `load_pretrained` takes them."""
        self.check_weights()
        model, params = load_pretrained(self.name, **options)
        return self.rounding(model), params

    def check_weights(self) -> None:
        """Refuses those of an export if they are damaged."""
        if self._export:
            self._export.check(self.files, weights=True)

    def data(self) -> ConfigDict:
        """The run's `config.data`, to read its own splits by."""
        raise InputError(f"{self.name} does not name its data. Give a file to score it on.")

    def require_task(self, task: str, purpose: str, *, or_pretrained: bool = False) -> None:
        advice = f"Train one with `deontic train --config {task}`."
        if self.task not in (task, None):
            raise InputError(
                f"{self.name} comes from the {self.task} task, which cannot {purpose}. {advice}"
            )
        if self.task is None and MARK in self.files.config:
            lack = f"{self.name} comes from an export, but lacks its {RECORD}"
            if not or_pretrained:
                raise InputError(f"{lack}. Copy the whole folder again.")
            log.warning(
                "%s, so it is used as a pretrained model, without the run's settings.", lack
            )
        elif self.task is None and not or_pretrained:
            raise InputError(
                f"{self.name} is not a run's workdir or an export, so it cannot {purpose}. {advice}"
            )

    def allow_labels(self) -> None:
        """Refuses `--labels` unless it is a pretrained model."""
        if self.task:
            raise InputError(
                f"{self.name} comes from a run, which knows its labels. Drop --labels."
            )

    @functools.cached_property
    def _checkpoint(self) -> Checkpoint:
        return self._read()

    def _read(self) -> Checkpoint:
        self.check_weights()
        model, params = load_pretrained(self.name)
        if self._export is None:
            return Checkpoint(params, {})
        if getattr(model, "labels", self.labels) != self.labels:
            raise InputError(
                f"The labels in config.json and {RECORD} of {self.name} differ. Export the run "
                f"again, or remove {RECORD} if the model is no longer the run's."
            )
        if isinstance(model, Encoder):  # Only a tagger is exported as a bare encoder.
            path = self.files.require(TAGGER)
            try:
                own = safetensors.numpy.load_file(path)
            except (OSError, safetensors.SafetensorError) as error:
                raise InputError(f"Cannot read {path} ({error}). Copy it again.") from error
            params = {"backbone": params, **unflatten_dict(own, sep="/")}
        return Checkpoint(params, self._export.best)


class StoredRun(StoredModel):
    """A workdir, with the checkpoint that did best on dev."""

    task: str

    def __init__(self, name: str | os.PathLike[str]):
        self.workdir = Workdir(name)
        run = self.workdir.run
        super().__init__(name, self.workdir.model_files())
        self.task, self.labels, self.config = run["task"], tuple(run["labels"]), self.workdir.config

    def restore(self, like: Params) -> Checkpoint:
        return Checkpoint(*self.workdir.checkpoints("best").restore(like))

    def refitted(self, **options: Any) -> tuple[nn.Module, Params]:
        raise InputError(
            f"{self.name} is a run, which loads as it was trained. Drop labels and head, or load "
            "what `deontic export` makes of it."
        )

    def data(self) -> ConfigDict:
        self.workdir.check_files()
        return self.config.data

    def save_transformer(
        self, folder: Path, model: nn.Module, params: Params, mark: Mapping[str, Any] | None = None
    ) -> None:
        """The Hugging Face part of an export. `mark` goes into its config.json."""
        config = self.files.config | {MARK: dict(mark or {})}
        save_pretrained(folder, config, model, params, self.tokenizer())

    def _lasting_name(self) -> str:
        path = self.workdir.path
        return str(path.absolute()) if isinstance(path, Path) else self.name

    def _read(self) -> Checkpoint:
        return self.restore(parameter_shapes(self.model))


def open_model(name: str | os.PathLike[str]) -> StoredModel:
    """Tells the kinds of name apart, so that nothing else has to."""
    workdir = Workdir(name)
    if workdir.holds_run():
        return StoredRun(name)
    if not isinstance(workdir.path, Path):
        raise InputError(
            f"{name} holds no run. Check the path, or copy an export or a Hugging Face folder to "
            "this machine: only a run's workdir can be opened in a bucket."
        )
    files = ModelFiles(name)
    return StoredModel(name, files, ExportRecord.read(files))


def load_tokenizer(name: str | os.PathLike[str]) -> Tokenizer:
    """The tokenizer of a hub id, a Hugging Face folder, an export or a run's workdir."""
    return open_model(name).tokenizer()
