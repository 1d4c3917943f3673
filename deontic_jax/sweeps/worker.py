"""The process that trains a sweep's points, as the sweep sees it.

It serves point after point, so that a sweep starts JAX once, and a crash costs only one point.
"""

import contextlib
import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from deontic_jax.api.tasks import PACKAGED
from deontic_jax.data.corpora import CORPORA
from deontic_jax.data.corpora.registered import PUBLISHED
from deontic_jax.sweeps.folder import Run

log = logging.getLogger(__name__)

# It is given the descriptor of a `Connection`, on which it answers each job with an `Outcome`.
# Its standard input closes only if the sweep is killed.
COMMAND = (sys.executable, "-P", "-m", "deontic_jax.cli.sweep_worker")

DONE, REFUSED, CRASHED, BUSY = 0, 2, 1, 75  # A live run holds a busy point's workdir.
STOPPED = (128 + signal.SIGINT, 128 + signal.SIGTERM)
_LONGEST_CAUSE = 1000


class Outcome(NamedTuple):
    status: int  # One of the above, or that with which the process ended.
    cause: str = ""

    @classmethod
    def of(cls, status: int, cause: str) -> "Outcome":
        return cls(status, " ".join(cause.split())[:_LONGEST_CAUSE])


class Worker:
    """Trains in a process that it starts when there is none. `file` is the sweep's, if any."""

    def __init__(self, file: str | None):
        self._file = file
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None
        self.stopped_by: int | None = None  # A signal's number.

    def train(self, run: Run, *, alone: bool) -> Outcome:
        """With `alone`, the point shares its process with no other."""
        # A user's code may keep state, such as a random generator, that would reach the next point.
        is_own = needs_own_code(run.point.config)
        if alone := alone or is_own:
            self._close()
        was_used, outcome = bool(self._running), self._ask(run, self._file if is_own else None)
        if alone or outcome.status not in (DONE, BUSY):  # It may be left in any state.
            self._close()
        is_explained = outcome.status in (DONE, BUSY, REFUSED, -signal.SIGTERM, *STOPPED)
        if was_used and not (is_explained or self.stopped_by):
            # What earlier points left behind, such as scattered memory, must fail no point.
            log.warning("The point is tried again in a new process. %s", outcome.cause)
            return self.train(run, alone=alone)
        return outcome

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """Within it, signals are passed on. The process ends with it."""

        def pass_on(number: int, _: object) -> None:
            self.stopped_by = number
            if self._running:
                self._running[0].send_signal(number)  # Does nothing once it has ended.

        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():  # No other may set handlers.
                for number in (signal.SIGINT, signal.SIGTERM):
                    before = signal.signal(number, pass_on)
                    stack.callback(signal.signal, number, before or signal.SIG_DFL)
            stack.callback(self._close)
            yield

    def _ask(self, run: Run, file: str | None) -> Outcome:
        process, connection = self._running or self._start()
        job = {"config": run.point.config, "workdir": str(run.workdir.absolute()), "file": file}
        with contextlib.suppress(EOFError, ConnectionError):
            connection.send(job)
            # A child of the process may hold the connection open after its death.
            while not connection.poll(1) and process.poll() is None:
                pass
            if connection.poll():
                return Outcome(*connection.recv())
        return Outcome(status := process.wait(), _cause_of(status))

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            process = subprocess.Popen(
                [*COMMAND, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=2,  # Standard output is for the sweep's own rows.
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                process_group=0,  # Or Ctrl-C would reach it twice: from the terminal, and from us.
            )
        self._running = process, ours
        if self.stopped_by:  # It came while the process was being made.
            process.send_signal(self.stopped_by)
        return self._running

    def _close(self) -> None:
        if self._running:
            process, connection = self._running
            with process:
                with connection, contextlib.suppress(ConnectionError):
                    connection.send(None)
                process.wait()
            self._running = None


def needs_own_code(config: Mapping[str, Any]) -> bool:
    """Whether its task or its corpus was registered by the user."""
    return config["task"] not in PACKAGED or config["data.corpus"] in CORPORA.keys() - PUBLISHED


def _cause_of(status: int) -> str:
    if status == -signal.SIGKILL:
        return "Its process was killed (SIGKILL), most often for lack of memory."
    if status < 0:
        return f"Its process was ended by signal {-status} ({signal.strsignal(-status)})."
    return f"Its process exited with status {status} before the run had finished."
