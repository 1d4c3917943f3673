"""One checkpoint at a time: a folder named after its step, with Orbax arrays and a JSON record."""

import contextlib
import functools
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from deontic_jax.data.drafts import drafted
from deontic_jax.data.json_files import read_json
from deontic_jax.errors import InputError
from deontic_jax.runs.storage import Folder

_RECORD = "record.json"  # It reaches a bucket last, so it shows that the rest is there.


class Checkpoints:
    """A folder that keeps its newest checkpoint. The old one goes once the new one is whole."""

    def __init__(self, storage: Folder, folder: str):
        self._storage, self._folder = storage, folder

    def __str__(self) -> str:
        return f"{self._storage}/{self._folder}"

    def step(self) -> int | None:
        """The step of the stored checkpoint, or None if there is none."""
        steps = [int(name) for name in self._storage.names(self._folder) if name.isdecimal()]
        whole = (s for s in steps if _RECORD in self._storage.names(f"{self._folder}/{s}"))
        return max(whole, default=None)

    def save(self, step: int, arrays: Any, record: dict[str, Any]) -> None:
        storage, name = self._storage, f"{self._folder}/{step}"
        self._keep_only(self.step())  # What a killed save left behind takes room.
        try:
            (storage.path / self._folder).mkdir(parents=True, exist_ok=True)
            with drafted(storage.path / name) as draft, _checkpointer() as writer:
                draft.mkdir()
                if jax.tree.leaves(arrays):  # A model on a server has none, which Orbax refuses.
                    writer.save(draft / "arrays", arrays)
                (draft / _RECORD).write_text(json.dumps(record))
        except Exception as error:  # TensorStore raises no OSError.
            raise InputError(
                f"Cannot save step {step} in {self}: {_cause(error)}. Any earlier checkpoint is "
                f"kept.{storage.advice(_code(error))}"
            ) from error
        storage.publish(f"{name}/arrays")
        storage.publish(f"{name}/{_RECORD}")
        storage.forget(name)
        self._keep_only(step)

    def record(self) -> dict[str, Any]:
        return read_json(self._storage.fetch(f"{self._newest()}/{_RECORD}"))

    def restore(self, like: Any) -> tuple[Any, dict[str, Any]]:
        """The arrays, which must have the structure and shapes of `like`, and the record."""
        while True:
            name = self._newest()
            try:
                return self._restore(name, like)
            except InputError:
                if self._newest() == name:  # Otherwise a live run replaced it under our hands.
                    raise

    def _restore(self, name: str, like: Any) -> tuple[Any, dict[str, Any]]:
        folder = self._storage.fetch(name).absolute()
        target = jax.tree.map(lambda leaf: np.empty(leaf.shape, leaf.dtype), like)
        try:
            with _checkpointer() as reader:  # Writes nothing.
                arrays = (
                    reader.restore(folder / "arrays", target) if jax.tree.leaves(like) else like
                )
        except Exception as error:  # TensorStore reports damage as a bare Exception.
            raise InputError(
                f"The checkpoint in {self} is damaged or is another model's ({_cause(error)}). "
                "Copy the workdir again."
            ) from error
        # Orbax checks no shapes when it restores into NumPy arrays.
        if jax.tree.map(np.shape, arrays) != jax.tree.map(np.shape, target):
            raise InputError(
                f"The checkpoint in {self} has other shapes than the run's model. "
                "Copy the workdir again, with its config unchanged."
            )
        record = read_json(folder / _RECORD)
        self._storage.forget(name)
        return arrays, record

    def _newest(self) -> str:
        if (step := self.step()) is None:
            raise InputError(
                f"{self} holds no checkpoint. Let the run train further or, if a sweep pruned it, "
                "train its config again."
            )
        return f"{self._folder}/{step}"

    def _keep_only(self, step: int | None) -> None:
        for name in self._storage.names(self._folder):
            if name != str(step):
                self._storage.remove(f"{self._folder}/{name}")


@contextlib.contextmanager
def _checkpointer() -> Iterator[Any]:
    """One that waits for no other host, and does not log the tracebacks of what it raises."""
    import orbax.checkpoint as ocp  # Slow to import.

    _ignore_late_replies()
    index = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=index, active_processes={index})
    handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
    logger = logging.getLogger("absl")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
            yield checkpointer
    finally:
        logger.setLevel(level)


@functools.cache
def _ignore_late_replies() -> None:
    """Orbax closes its event loop at the first failure, and TensorStore's threads go on calling it.

    They may do so at any later time, so the hook stays.
    """
    report = sys.unraisablehook

    def hook(event: "sys.UnraisableHookArgs") -> None:
        if event.object is not None or str(event.exc_value) != "Event loop is closed":
            report(event)

    sys.unraisablehook = hook


def _code(error: Exception) -> int | None:
    found = re.search(r"(?:Errno |OS error |os_error_code=')(\d+)", str(error))
    return int(found[1]) if found else None


def _cause(error: Exception) -> str:
    if code := _code(error):
        return os.strerror(code)
    return str(error).partition("\n")[0][:200]
