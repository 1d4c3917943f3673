"""Runs a sweep's points one after another, records their failures, and prunes checkpoints.

This process must never start a JAX backend: it would hold the accelerator that a worker needs.
"""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from deontic_jax.errors import InputError
from deontic_jax.runs.storage import AnyPath
from deontic_jax.sweeps.choosing import Row, rows_of
from deontic_jax.sweeps.folder import Plan, Run, check_folder, store_plan, stored_config
from deontic_jax.sweeps.worker import BUSY, DONE, STOPPED, Outcome
from deontic_jax.training import cluster

log = logging.getLogger(__name__)

_DTYPE = "model.dtype"


class Trainer(Protocol):
    """A `Worker`, or this process itself."""

    stopped_by: int | None

    def train(self, run: Run, *, alone: bool) -> Outcome: ...

    def serving(self) -> contextlib.AbstractContextManager[None]: ...


def is_in_team() -> bool:
    """Whether several sweeps train each point together, as the tasks of one Slurm job do."""
    return bool(cluster.settings())


def is_leader() -> bool:
    """As in a run, only the first writes and prints. Where only JAX knows the order, all do."""
    return not cluster.own_index()


class Runner:
    def __init__(self, plan: Plan, folder: AnyPath, trainer: Trainer):
        self._plan, self._folder, self._trainer = plan, folder, trainer
        self._runs = [Run.in_sweep(point, folder) for point in plan.points]
        self.failed: list[Run] = []

    def run(self, indices: Sequence[int]) -> None:
        """Checks every point, and then runs these."""
        from deontic_jax.sweeps.inputs import check_inputs  # A listing can do without its imports.

        check_folder(self._plan, self._folder)
        check_inputs(self._runs)
        if is_leader():
            store_plan(self._plan, self._folder)
            self._prune({self._runs[index].point.row for index in indices})
        attempt = self._attempt if is_leader() else self._follow
        with self._trainer.serving():
            for index in indices:
                run = self._runs[index]
                # A team skips nothing, or one that saw no results would wait for the others.
                if self._trainer.stopped_by is None and (is_in_team() or not run.results):
                    attempt(index, run)

    def record(self, index: int) -> dict[str, Any]:
        """How a point stands."""
        run = self._runs[index]
        state, cause = run.status()
        return {
            "index": index,
            "row": run.point.row,
            "state": state,
            "dev": run.scores("dev").get(run.metric) if state == "finished" else None,
            "name": run.point.name,
            "problem": cause,
            "workdir": str(run.workdir),
            "config": run.point.config,
        }

    def _follow(self, index: int, run: Run) -> None:
        """The outcome is the leader's to record. Its cause may be a process that died here."""
        status, cause = self._train(run)
        if status != DONE and self._trainer.stopped_by is None:
            log.warning("Point %d ended in this task: %s", index, cause)

    def _attempt(self, index: int, run: Run) -> None:
        log.info(
            "Point %d (0 to %d), %s: %s", index, len(self._runs) - 1, run.point.row, run.workdir
        )
        run.record_failure(None)
        status, cause = self._train(run)
        if status == DONE or run.results:
            self._prune({run.point.row})
        elif status == BUSY:
            log.info("Point %d is skipped: another worker is running it.", index)
        elif self._trainer.stopped_by is None:
            log.error("Point %d failed: %s", index, cause)
            self.failed.append(run)
            with _as_warning():  # A full disk may be the very cause.
                run.record_failure(cause)

    def _train(self, run: Run) -> Outcome:
        # A process joins its team only once, so one that was replaced could not rejoin the others.
        outcome = self._trainer.train(self._in_one_precision(run), alone=is_in_team())
        if is_in_team() and outcome.status in STOPPED:  # Perhaps only another got the signal.
            self._trainer.stopped_by = outcome.status - 128
        return outcome

    def _in_one_precision(self, run: Run) -> Run:
        """A new point's "auto" is what it was for the points that began, on whatever machine.

        The hosts of a team must agree on the config, and only the first may see the folder.
        """
        if run.point.config.get(_DTYPE) != "auto" or is_in_team() or stored_config(run.workdir):
            return run
        alike = (other for other in self._runs if other.point.config.get(_DTYPE) == "auto")
        chosen = filter(None, (stored_config(other.workdir).get(_DTYPE) for other in alike))
        config = run.point.config | {_DTYPE: next(chosen, "auto")}
        return dataclasses.replace(run, point=dataclasses.replace(run.point, config=config))

    def _prune(self, rows: set[str]) -> None:
        for row in rows_of(run for run in self._runs if run.point.row in rows).values():
            with _as_warning():
                prune(row, self._plan.keep)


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
