"""One Orbax checkpoint at a time: arrays on the host, and a JSON record beside them."""

from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from deontic_jax.errors import InputError


class Checkpoints:
    """A folder that keeps its newest checkpoint. The old one goes once the new one is whole."""

    def __init__(self, folder: Path):
        self._folder = folder.absolute()

    def step(self) -> int | None:
        """The step of the stored checkpoint, or None if there is none."""
        return (
            max(ocp.utils.checkpoint_steps(self._folder), default=None)
            if self._folder.is_dir()
            else None
        )

    def save(self, step: int, arrays: Any, record: dict[str, Any]) -> None:
        items = ocp.args.Composite(
            arrays=ocp.args.StandardSave(arrays), record=ocp.args.JsonSave(record)
        )
        options = ocp.CheckpointManagerOptions(
            max_to_keep=1, cleanup_tmp_directories=True, enable_async_checkpointing=False
        )
        with ocp.CheckpointManager(self._folder, options=options) as manager:
            manager.save(step, args=items)  # Does nothing if a resumed run repeats a step.

    def restore(self, like: Any) -> tuple[Any, dict[str, Any]]:
        """The arrays, which must have the structure and shapes of `like`, and the record."""
        if self.step() is None:
            raise InputError(f"{self._folder} holds no checkpoint. Let the run train further.")
        target = jax.tree.map(lambda leaf: np.empty(leaf.shape, leaf.dtype), like)
        items = ocp.args.Composite(
            arrays=ocp.args.StandardRestore(target), record=ocp.args.JsonRestore()
        )
        try:
            with ocp.Checkpointer(ocp.CompositeCheckpointHandler()) as reader:  # Writes nothing.
                restored = reader.restore(self._folder / str(self.step()), args=items)
        except Exception as error:  # TensorStore reports damage as a bare Exception.
            cause = str(error).splitlines()[0][:200]
            raise InputError(
                f"The checkpoint in {self._folder} is damaged or is another model's ({cause}). "
                "Copy the workdir again."
            ) from error
        # Orbax checks no shapes when it restores into NumPy arrays.
        if jax.tree.map(np.shape, restored["arrays"]) != jax.tree.map(np.shape, target):
            raise InputError(
                f"The checkpoint in {self._folder} has other shapes than the run's model. "
                "Copy the workdir again, with its config unchanged."
            )
        return restored["arrays"], restored["record"]
