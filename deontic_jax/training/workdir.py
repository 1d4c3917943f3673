"""The folder that holds a run. It can be moved, and needs no network to be used."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles, read_json
from deontic_jax.training.task import Task

if TYPE_CHECKING:
    from deontic_jax.training.checkpoints import Checkpoints

FORMAT_VERSION = 1


class Workdir:
    def __init__(self, path: str | os.PathLike[str]):
        self.path = Path(path).expanduser()
        self.assets = self.path / "model"
        self.metrics = self.path / "metrics.jsonl"
        self.tensorboard = self.path / "tensorboard"
        self._run = self.path / "run.json"
        self._config = self.path / "config.json"
        self._results = self.path / "results.json"

    def holds_run(self) -> bool:
        return self._run.is_file()

    @property
    def run(self) -> dict[str, Any]:
        """The format version, task, labels, data fingerprint, and digests of the user's files."""
        if not self.holds_run():
            raise InputError(f"{self.path} is not a run's workdir. Make one with `deontic train`.")
        run = read_json(self._run)
        if run.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {run.get('format_version')}, and this release "
                f"reads version {FORMAT_VERSION}. Upgrade deontic_jax."
            )
        return run

    @property
    def config(self) -> ConfigDict:
        return ConfigDict(read_json(self._config))

    @property
    def results(self) -> dict[str, Any] | None:
        """None until the run has finished."""
        return read_json(self._results) if self._results.is_file() else None

    def checkpoints(self, kind: str) -> "Checkpoints":
        """The "best" on dev holds all parameters; the "latest" holds what a run resumes from."""
        from deontic_jax.training.checkpoints import Checkpoints  # Orbax is slow to import.

        return Checkpoints(self.path / "checkpoints" / kind)

    def model_files(self) -> ModelFiles:
        if not self.assets.is_dir():
            raise InputError(f"{self.path} lacks its folder model/. Copy the whole workdir again.")
        return ModelFiles(self.assets)

    def check_files(self) -> None:
        """Refuses if a file that the config names is there, and is not what the run read."""
        for name, digest in _file_digests(self.config).items():
            if self.run["files"].get(name) != digest:
                raise InputError(
                    f"{name} changed since the run in {self.path} began. "
                    "Restore it, or train in a new workdir."
                )

    def require_task(self, task: str, purpose: str) -> None:
        if self.run["task"] != task:
            raise InputError(
                f"{self.path} holds a run of the {self.run['task']} task, which cannot {purpose}. "
                f"Train one with `deontic train --config {task}`."
            )

    def check_free_for(self, config: ConfigDict) -> None:
        """Refuses a folder that holds anything but a run of this config."""
        if self.holds_run():
            old = flatten_dict(self.config.to_dict(), sep=".")
            new = flatten_dict(json.loads(config.to_json()), sep=".")
            changes = [
                f"{key} is {old.get(key)!r} there and {new.get(key)!r} here"
                for key in sorted(old | new)
                if old.get(key) != new.get(key)
            ]
            if changes:
                raise InputError(
                    f"{self.path} holds a run with another config: {'; '.join(changes)}. "
                    "Give a new workdir, or the same config to resume."
                )
            self.check_files()
        elif self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise InputError(f"{self.path} exists and holds no run. Give a new or empty folder.")

    def begin(self, config: ConfigDict, task: Task, fingerprint: str) -> None:
        """Writes all that precedes the first step, or checks it if the run has begun before."""
        if self.holds_run() and self.run["data_fingerprint"] != fingerprint:
            raise InputError(
                f"The training data changed since the run in {self.path} began. Give a new workdir."
            )
        run = {
            "format_version": FORMAT_VERSION,
            "task": config.task,
            "labels": list(task.labels),
            "data_fingerprint": fingerprint,
            "files": _file_digests(config),
        }
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            _write(self._config, [config.to_json(indent=2)])
            _write(self._run, [json.dumps(run, indent=2, ensure_ascii=False)])
            self.assets.mkdir(exist_ok=True)
            task.save_assets(self.assets)
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from error

    def finish(self, results: dict[str, Any], predictions: Iterable[dict[str, Any]]) -> None:
        rows = (json.dumps(row, ensure_ascii=False) for row in predictions)
        _write(self.path / "predictions.jsonl", rows)
        _write(self._results, [json.dumps(results, indent=2, ensure_ascii=False)])


def _file_digests(config: ConfigDict) -> dict[str, str]:
    names = (config.data.get(split, "") for split in ("train", "dev", "test", "unlabelled"))
    digests = {}
    for name in names:
        if Path(name).is_file() and os.access(name, os.R_OK):
            with Path(name).open("rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return digests


def _write(path: Path, lines: Iterable[str]) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    partial.replace(path)
