"""A run's progress bar, metrics.jsonl and TensorBoard files."""

import contextlib
import datetime
import json
import logging
import time
from collections.abc import Mapping

import rich.console
import rich.progress
import tensorboardX

from deontic_jax.training.workdir import Workdir

log = logging.getLogger(__name__)


class Monitor(contextlib.AbstractContextManager):
    """Off a terminal there is no bar, and each record becomes a line with the time left."""

    def __init__(self, workdir: Workdir, first_step: int, num_steps: int):
        self._first_step, self._num_steps, self._began = first_step, num_steps, time.monotonic()
        self._exits = contextlib.ExitStack()
        # Steps after the checkpoint are about to be repeated; so is a line that was cut off.
        earlier = workdir.metrics.read_text().splitlines(True) if workdir.metrics.exists() else []
        kept = [x for x in earlier if x.endswith("\n") and json.loads(x)["step"] <= first_step]
        self._file = self._exits.enter_context(workdir.metrics.open("w", buffering=1))
        self._file.writelines(kept)
        self._board = self._exits.enter_context(
            tensorboardX.SummaryWriter(str(workdir.tensorboard), purge_step=first_step + 1)
        )
        console = rich.console.Console(stderr=True)
        self._bar = rich.progress.Progress(
            rich.progress.MofNCompleteColumn(),
            rich.progress.BarColumn(),
            rich.progress.TimeRemainingColumn(),
            "left  {task.description}",
            console=console,
            speed_estimate_period=600,
            disable=not console.is_terminal,
        )
        self._exits.callback(self._bar.live.stop)
        self._bar.start()
        self._row = self._bar.add_task("", total=num_steps, completed=first_step)

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def advance(self) -> None:
        self._bar.advance(self._row)

    def record(self, step: int, split: str, values: Mapping[str, float]) -> None:
        self._file.write(json.dumps({"step": step, "split": split, **values}) + "\n")
        for name, value in values.items():
            self._board.add_scalar(f"{split}/{name}", value, step)
        if split == "train" and not self._bar.disable:
            self._bar.update(self._row, description=f"loss {values['loss']:.4g}")
            return
        pace = (time.monotonic() - self._began) / (step - self._first_step)
        left = datetime.timedelta(seconds=round(pace * (self._num_steps - step)))
        summary = "  ".join(f"{name} {value:.4g}" for name, value in values.items())
        log.info("step %d/%d, %s left  %s: %s", step, self._num_steps, left, split, summary)
