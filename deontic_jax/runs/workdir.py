"""The folder that holds a run. It can be moved, and needs no network to be used."""

import atexit
import contextlib
import functools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from flax.traverse_util import flatten_dict, unflatten_dict
from ml_collections import ConfigDict

from deontic_jax.data.digests import damaged_in, seal, value_digest
from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.runs import storage
from deontic_jax.runs.checkpoints import Checkpoints
from deontic_jax.runs.locks import LOCK, locked
from deontic_jax.runs.machine import EARLIER_MODELS, EARLIER_VALUES, MACHINE_KEYS
from deontic_jax.runs.sources import changed_source, file_digests, source_digests

FORMAT_VERSION = 1

_EDITABLE = {*MACHINE_KEYS, "model.pretrained", "model.endpoint"}  # They say only where and how.
_DRAFT = re.compile(r"\.[0-9a-f]{32}\.part")  # Of a write that was killed, or of --output.


class Workdir:
    def __init__(self, name: str | os.PathLike[str]):
        self.path = storage.open_path(name)
        self._check_lease: Callable[[], None] = lambda: None

    def __str__(self) -> str:
        return str(self.path)

    def holds_run(self) -> bool:
        return storage.read_bytes(self.path / "run.json") is not None

    @property
    def run(self) -> dict[str, Any]:
        """The format version, task, labels, and digests of all that the run was made from."""
        if (run := storage.read_object(self.path / "run.json")) is None:
            raise InputError(f"{self} is not a run's workdir. Make one with `deontic train`.")
        if run.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{self} has format version {run.get('format_version')}, and this release "
                f"reads version {FORMAT_VERSION}. Upgrade deontic_jax."
            )
        if "digest" in run and run["digest"] != _digest_of_run(run):
            raise self._damaged("run.json")
        return run

    @property
    def config(self) -> ConfigDict:
        stored = self._stored_config()
        return ConfigDict(unflatten_dict(_lacking(stored) | stored, sep="."))

    def earlier_values(self) -> dict[str, Any]:
        """For the keys that are newer than a run here, the values that keep it as it was."""
        return _lacking(self._stored_config()) if self.holds_run() else {}

    @property
    def results(self) -> dict[str, Any] | None:
        """None until the run has finished."""
        return storage.read_object(self.path / "results.json")

    def checkpoints(self, kind: str) -> Checkpoints:
        """The "best" on dev holds all parameters; the "latest" holds what a run resumes from."""
        return Checkpoints(self.path, f"checkpoints/{kind}", self.check_lock)

    @functools.cached_property
    def assets(self) -> Path:
        """The folder model/, on this machine for as long as the program runs."""
        held = contextlib.ExitStack()
        atexit.register(held.close)
        if not (folder := held.enter_context(storage.fetched(self.path / "model"))).is_dir():
            raise InputError(f"{self} lacks its folder model/. Copy the whole workdir again.")
        if name := damaged_in(folder):
            raise self._damaged(f"model/{name}")
        return folder

    def model_files(self) -> ModelFiles:
        return ModelFiles(self.assets)

    def check_files(self) -> None:
        """Refuses if a file that the config names is there, and is not what the run read."""
        for name, digest in file_digests(self.config).items():
            if self.run["files"].get(name) != digest:
                raise self.changed(name)

    def changed(self, what: str) -> InputError:
        return InputError(
            f"{what} changed since the run in {self} began. Restore it, or train in a new workdir."
        )

    def check_free_for(self, config: ConfigDict, defaults: ConfigDict) -> None:
        """Refuses a folder that holds anything but a run of this config.

        A key that is newer than the run has its earlier value, or else the one in `defaults`.
        """
        # Listed first, as a live run may begin there meanwhile.
        names = {name for name in storage.names(self.path) if not _DRAFT.fullmatch(name)}
        if self.holds_run():
            if (task := self.run["task"]) != config.task:
                raise InputError(f"{self} holds a run of the {task} task. Give a new workdir.")
            old, new = _flat(defaults) | _flat(self.config), _flat(config)
            changes = [
                f"{key} is {old.get(key)!r} there and {new.get(key)!r} here"
                for key in sorted((old | new).keys() - MACHINE_KEYS)
                if old.get(key) != new.get(key)
            ]
            if changes:
                raise InputError(
                    f"{self} holds a run with another config: {'; '.join(changes)}. "
                    "Give a new workdir, or the same config to resume."
                )
            self.check_files()
            if name := changed_source(self.run, _flat(config)):
                raise self.changed(name)
            return
        if {"checkpoints", "config.json", "model"} <= names:
            raise InputError(f"{self} lacks run.json. Copy the whole workdir again.")
        # A run may have died while it began. Other programs leave a .lock too.
        remains = {LOCK, "config.json", "model"} if LOCK in names else set()
        if names - remains or (isinstance(self.path, Path) and self.path.is_file()):
            raise InputError(f"{self} exists and holds no run. Give a new or empty folder.")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other runs out. A run that never began leaves nothing behind."""
        storage.refuse_links(self.path)
        is_new = isinstance(self.path, Path) and not self.path.exists()
        with locked(self.path) as self._check_lease:
            try:
                yield
            finally:
                with contextlib.suppress(InputError, OSError):
                    if storage.names(self.path) == [LOCK]:
                        self.check_lock()
                        storage.remove(self.path, LOCK)
                        if is_new:
                            self.path.rmdir()

    def check_lock(self) -> None:
        """Precedes each change: a run that slept through its lease may have a successor."""
        self._check_lease()

    def begin(
        self, config: ConfigDict, facts: Mapping[str, Any], save_assets: Callable[[Path], None]
    ) -> None:
        """Writes all that precedes the first step. `facts` go into run.json."""
        with storage.staged(self.path / "model") as folder, storage.explained(self.path):
            folder.mkdir(exist_ok=True)
            save_assets(folder)
            seal(folder)
            self.check_lock()
            storage.publish(folder, self.path / "model")
        self._write("config.json", [json.loads(config.to_json())], indent=2)
        run = {
            "format_version": FORMAT_VERSION,
            "task": config.task,
            **facts,
            "files": file_digests(config),
            "sources": source_digests(_flat(config)),
            "keys": {key: value_digest([value])[:8] for key, value in _flat(config).items()},
        }
        run["digest"] = _digest_of_run(run)
        self._write("run.json", [run], indent=2)  # Last, since it says that the rest is there.

    def finish(self, results: dict[str, Any], predictions: Iterable[dict[str, Any]]) -> None:
        self._write("predictions.jsonl", predictions)
        self._write("results.json", [results], indent=2)

    def _stored_config(self) -> dict[str, Any]:
        if (config := storage.read_object(self.path / "config.json")) is None:
            raise InputError(f"{self} lacks config.json. Copy the whole workdir again.")
        flat = flatten_dict(config, sep=".")
        if self.holds_run() and (digests := self.run.get("keys")):
            for key, value in flat.items():
                if key not in _EDITABLE and digests.get(key) != value_digest([value])[:8]:
                    raise self._damaged(f"config.json (at {key})")
        return flat

    def _damaged(self, name: str) -> InputError:
        return InputError(
            f"{self}/{name} is damaged or missing, or was edited: it does not have the digest "
            "that the run saved. Copy the workdir again, or train in a new one."
        )

    def _write(self, name: str, objects: Iterable[Any], indent: int | None = None) -> None:
        text = "".join(json.dumps(x, indent=indent, ensure_ascii=False) + "\n" for x in objects)
        self.check_lock()
        storage.write_text(self.path, name, text)


def _lacking(stored: Mapping[str, Any]) -> dict[str, Any]:
    earlier = EARLIER_VALUES | EARLIER_MODELS.get(str(stored.get("task")), {})
    return {key: value for key, value in earlier.items() if key not in stored}


def _digest_of_run(run: Mapping[str, Any]) -> str:
    return value_digest([{key: value for key, value in run.items() if key != "digest"}])


def _flat(config: ConfigDict) -> dict[str, Any]:
    return flatten_dict(json.loads(config.to_json()), sep=".")
