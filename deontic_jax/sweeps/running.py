"""Runs points one after another, each in a process of its own.

A crash then costs one point, and each starts with empty devices. This process must never start a
JAX backend: it would hold the accelerator.
"""

import contextlib
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from deontic_jax.errors import InputError
from deontic_jax.sweeps.choosing import Row, rows_of
from deontic_jax.sweeps.folder import Run
from deontic_jax.training import cluster

log = logging.getLogger(__name__)

BUSY = 75  # A point's exit status when a live run holds its workdir.
_STOPPED = (128 + signal.SIGINT, 128 + signal.SIGTERM)


def is_in_team() -> bool:
    """Whether several sweeps train each point together, as the tasks of one Slurm job do."""
    return bool(cluster.settings())


def is_leader() -> bool:
    """As in a run, only the first writes and prints. Where only JAX knows the order, all do."""
    return not cluster.own_index()


class Runner:
    """`command` trains one point. It is given a JSON file with `config`, `workdir` and `sweep`,
    and a file in which to leave the cause of a failure. Its standard input closes when we end.
    """

    def __init__(self, runs: Sequence[Run], keep: str, command: Sequence[str], file: str):
        self._runs, self._keep, self._command, self._file = runs, keep, command, file
        self._process: subprocess.Popen[bytes] | None = None
        self.failed: list[Run] = []
        self.stopped_by: int | None = None  # A signal's number.

    def run(self, indices: Sequence[int]) -> None:
        if is_leader():
            self._prune({self._runs[index].point.row for index in indices})
        attempt = self._attempt if is_leader() else self._follow
        with self._passing_signals_on():
            for index in indices:
                run = self._runs[index]
                # A team skips nothing, or one that saw no results would wait for the others.
                if self.stopped_by is None and (is_in_team() or not run.results):
                    attempt(index, run)

    def _follow(self, index: int, run: Run) -> None:
        """The outcome is the leader's to record. Its cause may be a process that died here."""
        status, cause = self._train(run)
        if status and self.stopped_by is None:
            log.warning("Point %d ended in this task: %s", index, cause or _cause_of(status))

    def _attempt(self, index: int, run: Run) -> None:
        log.info(
            "Point %d (0 to %d), %s: %s", index, len(self._runs) - 1, run.point.row, run.workdir
        )
        run.record_failure(None)
        status, cause = self._train(run)
        if status == 0 or run.results:
            self._prune({run.point.row})
        elif status == BUSY:
            log.info("Point %d is skipped: another worker is running it.", index)
        elif self.stopped_by is None:
            cause = cause or _cause_of(status)
            log.error("Point %d failed: %s", index, cause)
            self.failed.append(run)
            with _as_warning():  # A full disk may be the very cause.
                run.record_failure(cause)

    def _train(self, run: Run) -> tuple[int, str]:
        with tempfile.TemporaryDirectory(prefix="deontic-point-") as scratch:
            job, cause = Path(scratch, "job.json"), Path(scratch, "cause.txt")
            workdir = str(run.workdir.absolute())
            order = {"config": run.point.config, "workdir": workdir, "sweep": self._file}
            job.write_text(json.dumps(order))
            cause.touch()
            with subprocess.Popen(
                [*self._command, job, cause],
                stdin=subprocess.PIPE,
                stdout=2,  # Standard output is for the sweep's own rows.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                process_group=0,  # Or Ctrl-C would reach it twice: from the terminal, and from us.
            ) as self._process:
                if self.stopped_by:  # It came while the process was being made.
                    self._process.send_signal(self.stopped_by)
                status = self._process.wait()
            if is_in_team() and status in _STOPPED:  # Perhaps only another got the signal.
                self.stopped_by = status - 128
            return status, cause.read_text("utf-8", "replace")

    def _prune(self, rows: set[str]) -> None:
        for row in rows_of(run for run in self._runs if run.point.row in rows).values():
            with _as_warning():
                prune(row, self._keep)

    @contextlib.contextmanager
    def _passing_signals_on(self) -> Iterator[None]:
        def pass_on(number: int, _: object) -> None:
            self.stopped_by = number
            if self._process:
                self._process.send_signal(number)  # Does nothing once it has ended.

        before = {
            number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def prune(row: Row, keep: str) -> None:
    """Touches only finished runs, and spares a setting until it has lost with all its seeds."""
    if keep == "all":
        return
    chosen = row.chosen
    for setting in row.settings:
        has_lost = setting.is_complete and setting is not chosen
        is_wanted = keep == "best" or (keep == "chosen" and not has_lost)
        for run in setting.finished:
            try:
                run.remove("checkpoints/latest" if is_wanted else "checkpoints")
            except InputError as error:
                if not isinstance(error.__cause__, FileNotFoundError):  # Another worker is at it.
                    raise


@contextlib.contextmanager
def _as_warning() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        log.warning("%s", error)


def _cause_of(status: int) -> str:
    if status == -signal.SIGKILL:
        return "Its process was killed (SIGKILL), most often for lack of memory."
    if status < 0:
        return f"Its process was ended by signal {-status} ({signal.strsignal(-status)})."
    return f"Its process exited with status {status} before the run had finished."
