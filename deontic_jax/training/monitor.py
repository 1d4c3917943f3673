"""A run's progress bar, metrics.jsonl, TensorBoard files and profile."""

import contextlib
import datetime
import itertools
import json
import logging
import os
import time
import uuid
from collections.abc import Mapping

import rich.console
import rich.progress
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar

from deontic_jax.runs import storage
from deontic_jax.runs.workdir import Workdir
from deontic_jax.training.profile import Profile

log = logging.getLogger(__name__)

_METRICS, _BOARD = "metrics.jsonl", "tensorboard"
_UNITS = {"examples_per_second": "examples/s", "tokens_per_second": "tokens/s"}


class Monitor:
    """Off a terminal there is no bar, and each record becomes a line with the time left.

    Only the first host opens it. Records are written in the caller's thread, so a full disk shows.
    """

    def __init__(self, workdir: Workdir, first_step: int, num_steps: int, profile_steps: int):
        self._workdir, self._held = workdir, contextlib.ExitStack()
        self._first_step, self._num_steps, self._began = first_step, num_steps, time.monotonic()
        self._board: EventsWriter = None
        self._profile_steps = profile_steps
        self._profile: Profile | None = None
        console = rich.console.Console(stderr=True)
        self._bar = rich.progress.Progress(
            rich.progress.MofNCompleteColumn(),
            rich.progress.BarColumn(bar_width=20),
            rich.progress.TimeRemainingColumn(),
            "left  {task.description}",
            console=console,
            speed_estimate_period=600,
            disable=not console.is_terminal,
        )
        self._row = self._bar.add_task("", total=num_steps, completed=first_step)

    def open(self) -> None:
        """Drops the records that the run is about to repeat, and a line that was cut off."""
        path = self._workdir.path
        self._metrics = self._held.enter_context(storage.fetched(path / _METRICS))
        self._events = self._held.enter_context(storage.staged(path / _BOARD))
        with storage.explained(path):
            self._metrics.touch()
            kept = itertools.takewhile(self._is_past, self._metrics.read_bytes().splitlines(True))
            os.truncate(self._metrics, sum(map(len, kept)))
            self._events.mkdir(exist_ok=True)
            self._board = EventsWriter(str(self._events / "events"), f".{uuid.uuid4().hex[:8]}")
            self._write_event(self._first_step + 1, session_log=SessionLog(status=SessionLog.START))
        self._profile = Profile(
            self._events, self._profile_steps, self._first_step, self._num_steps
        )
        self._held.callback(self._profile.close)
        self._bar.start()

    def close(self) -> None:
        self._bar.live.stop()
        if self._board:
            with contextlib.suppress(OSError):  # `record` has already reported it.
                self._board.close()
        self._held.close()

    def advance(self, step: int) -> None:
        self._bar.advance(self._row)
        if self._profile:
            self._profile.after(step)

    def record(self, step: int, split: str, values: Mapping[str, float]) -> None:
        with storage.explained(self._workdir.path), self._metrics.open("a") as file:
            file.write(json.dumps({"step": step, "split": split, **values}) + "\n")
            for name, value in values.items():
                self._write_event(step, summary=scalar(f"{split}/{name}", value))
        if split == "train" and not self._bar.disable:
            in_bar = {name: values[name] for name in ("loss", *_UNITS) if name in values}
            self._bar.update(self._row, description=_summary(in_bar))
            return
        pace = (time.monotonic() - self._began) / max(step - self._first_step, 1)
        left = datetime.timedelta(seconds=round(pace * (self._num_steps - step)))
        shown = f", {left} left" if step > self._first_step else ""
        log.info("step %d/%d%s  %s: %s", step, self._num_steps, shown, split, _summary(values))

    def publish(self) -> None:
        self._workdir.check_lock()
        storage.publish(self._metrics, self._workdir.path / _METRICS)
        storage.publish(self._events, self._workdir.path / _BOARD)

    def _is_past(self, line: bytes) -> bool:
        try:
            row = json.loads(line)
        except ValueError:
            return False
        is_before = row["step"] + (row["split"] != "train") <= self._first_step
        return is_before and line.endswith(b"\n")

    def _write_event(self, step: int, **content: object) -> None:
        self._board.write_event(Event(wall_time=time.time(), step=step, **content))
        self._board.flush()


def _summary(values: Mapping[str, float]) -> str:
    return "  ".join(
        f"{x:,.{int(x < 100)}f} {_UNITS[name]}" if name in _UNITS else f"{name} {x:.4g}"
        for name, x in values.items()
    )
