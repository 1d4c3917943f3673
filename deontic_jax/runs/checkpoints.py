"""One checkpoint at a time: a folder named after its step, with Orbax arrays and a JSON record.

Both are checked against their digests when they are read, unless they were stored without any.

Orbax's CheckpointManager is not used. It takes any folder named after a step for a whole one, such
as a half-finished upload, and it deletes the old checkpoint without flushing the new one to disk.
"""

import contextlib
import functools
import hashlib
import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

from deontic_jax.data.digests import DIGESTS, damaged_in, seal
from deontic_jax.data.drafts import drafted
from deontic_jax.errors import InputError
from deontic_jax.runs import storage
from deontic_jax.runs.storage import AnyPath

_ARRAYS = "arrays"
_RECORD = "record.json"  # It reaches a bucket last, so it shows that the rest is there.


class Checkpoints:
    """The folder `name` of a workdir. The old checkpoint goes once the new one is whole."""

    def __init__(self, workdir: AnyPath, name: str, check_lock: Callable[[], None]):
        self._workdir, self._name, self._check_lock = workdir, name, check_lock
        self.path = workdir / name

    def step(self) -> int | None:
        """The step of the stored checkpoint, or None if there is none."""
        steps = filter(str.isdecimal, storage.names(self.path))
        return max((int(s) for s in steps if _RECORD in storage.names(self.path / s)), default=None)

    def save(self, step: int, arrays: Any, record: dict[str, Any]) -> None:
        self._keep_only(self.step())  # What a killed save left behind takes room.
        folder = self.path / str(step)
        with storage.staged(folder) as local:
            try:
                _write(local, arrays, record)
            except Exception as error:  # TensorStore raises no OSError.
                raise InputError(
                    f"Cannot save step {step} in {self.path}: {_cause(error)}. Any earlier "
                    f"checkpoint is kept.{storage.advice(folder, _code(error))}"
                ) from error
            for name in (_ARRAYS, DIGESTS, _RECORD):
                self._check_lock()
                storage.publish(local / name, folder / name)
        self._keep_only(step)

    def record(self) -> dict[str, Any]:
        return _record_in(self._newest())

    def restore(self, like: Any) -> tuple[Any, dict[str, Any]]:
        """The arrays, which must have the structure and shapes of `like`, and the record."""
        while True:
            folder = self._newest()
            try:
                return _arrays_in(folder, like), _record_in(folder)
            except InputError:
                if self._newest() == folder:  # Otherwise a live run replaced it as we read.
                    raise

    def _newest(self) -> AnyPath:
        if (step := self.step()) is None:
            raise InputError(
                f"{self.path} holds no checkpoint. Let the run train further or, if a sweep pruned "
                "it, train its config again."
            )
        return self.path / str(step)

    def _keep_only(self, step: int | None) -> None:
        self._check_lock()
        for name in storage.names(self.path):
            if name != str(step):
                storage.remove(self._workdir, f"{self._name}/{name}")


def _write(folder: Path, arrays: Any, record: dict[str, Any]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with drafted(folder) as draft, _checkpointer(_writer) as writer:
        draft.mkdir()
        if jax.tree.leaves(arrays):  # A model on a server has none, which Orbax refuses.
            writer.save(draft / _ARRAYS, jax.tree.map(np.asarray, arrays))
        (draft / _RECORD).write_text(json.dumps(record))
        seal(draft)


def _record_in(folder: AnyPath) -> dict[str, Any]:
    if (record := storage.read_object(folder / _RECORD)) is None:
        raise InputError(f"{folder} lacks {_RECORD}. Copy the workdir again.")
    digest = hashlib.sha256(storage.read_bytes(folder / _RECORD) or b"").hexdigest()
    if (digests := _digests_in(folder)) and digests.get(_RECORD) != digest:
        raise _damaged(folder / _RECORD)
    return record


def _digests_in(folder: AnyPath) -> dict[str, Any]:
    return storage.read_object(folder / DIGESTS) or {}


def _damaged(path: AnyPath) -> InputError:
    return InputError(
        f"The checkpoint's file {path} is damaged or missing: it does not have the digest that "
        "was saved with it. Copy the workdir again, or train in a new one."
    )


def _arrays_in(folder: AnyPath, like: Any) -> Any:
    if not jax.tree.leaves(like):
        return like
    target = jax.tree.map(lambda leaf: np.empty(leaf.shape, leaf.dtype), like)
    with storage.fetched(folder / _ARRAYS) as local, _checkpointer(_reader) as reader:
        digests = _digests_in(folder).items()
        own = {name.removeprefix(f"{_ARRAYS}/"): x for name, x in digests if name != _RECORD}
        if name := damaged_in(local, own):
            raise _damaged(folder / _ARRAYS / name)
        try:
            arrays = reader.restore(local.absolute(), target)
        except Exception as error:  # TensorStore reports damage as a bare Exception.
            raise InputError(
                f"The checkpoint in {folder.parent} is damaged or is another model's "
                f"({_cause(error)}). Copy the workdir again."
            ) from error
    # Orbax checks no shapes when it restores into NumPy arrays.
    if jax.tree.map(np.shape, arrays) != jax.tree.map(np.shape, target):
        raise InputError(
            f"The checkpoint in {folder.parent} has other shapes than the run's model. "
            "Copy the workdir again, with its config unchanged."
        )
    return arrays


def _reader(ocp: Any, **options: Any) -> Any:
    return ocp.StandardCheckpointHandler(**options)


def _writer(ocp: Any, **options: Any) -> Any:
    """The standard one writes the same files, but first copies every array."""
    handlers = ocp.type_handlers
    uncopied = handlers.NumpyHandler(deepcopy_host_arrays=False)
    registry = handlers.create_type_handler_registry((np.ndarray, uncopied))
    return ocp.PyTreeCheckpointHandler(type_handler_registry=registry, **options)


@contextlib.contextmanager
def _checkpointer(make_handler: Callable[..., Any]) -> Iterator[Any]:
    """One that waits for no other host, and does not log the tracebacks of what it raises."""
    import orbax.checkpoint as ocp  # Slow to import.

    _ignore_late_replies()
    index = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=index, active_processes={index})
    logger = logging.getLogger("absl")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        handler = make_handler(ocp, multiprocessing_options=alone)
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
