"""The numbers of a report, from the JSON that sweeps and runs have stored."""

import contextlib
import dataclasses
import functools
import os
import statistics
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from deontic_jax.errors import InputError
from deontic_jax.reporting.bootstrap import Difference, Resampled, difference, resampled
from deontic_jax.reporting.predictions import Predictions, predictions_of
from deontic_jax.reporting.provenance import changed_between, have_other_tests
from deontic_jax.runs import storage
from deontic_jax.runs.storage import AnyPath
from deontic_jax.sweeps.choosing import Row, rows_of, setting_key
from deontic_jax.sweeps.definition import Table
from deontic_jax.sweeps.folder import Run, stored_plan


class Spread(NamedTuple):
    mean: float
    sd: float | None  # Of the sample of seeds; None for one seed.

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(statistics.fmean(values), float(np.std(values, ddof=1)) if values[1:] else None)


@dataclasses.dataclass(frozen=True)
class Line:
    """A row as one table shows it."""

    row: Row  # Without settings if only the paper has it.
    scores: dict[str, Spread]  # On test, of the chosen setting.
    differences: dict[str, Difference]  # From the baseline.


@dataclasses.dataclass(frozen=True)
class FilledTable:
    table: Table
    lines: list[Line]
    baseline: str | None


@dataclasses.dataclass(frozen=True)
class Study:
    """One sweep, or all the single runs."""

    name: str
    rows: dict[str, Row]
    tables: list[FilledTable]

    @property
    def runs(self) -> list[Run]:
        return [run for row in self.rows.values() for run in row.runs]


def read_studies(folders: Sequence[AnyPath], baseline: str | None = None) -> list[Study]:
    """A table that lacks the row `baseline` is compared with its first row that has scores."""
    studies, workdirs = [], []
    for folder in {folder.resolve(): folder for folder in folders}.values():
        if plan := stored_plan(folder):
            runs = [Run.in_sweep(point, folder) for point in plan.points]
            studies.append(_study(plan.name, runs, plan.tables, baseline))
        elif "run.json" in storage.names(folder):
            workdirs.append(folder)
        else:
            raise InputError(
                f"{folder} holds neither a sweep nor a run. "
                "Name the --workdir of `deontic sweep` or `deontic train`."
            )
    if workdirs:
        studies.append(_study("Runs", _single_runs(workdirs), [], baseline))
    ran = [line.row.name for s in studies for t in s.tables for line in t.lines if line.scores]
    if baseline is not None and baseline not in ran:
        raise InputError(
            f"--baseline is {baseline!r}, and no row with test scores has that name. "
            f"Choose from: {'; '.join(dict.fromkeys(ran)) or 'none yet'}."
        )
    return studies


@contextlib.contextmanager
def reading_predictions(run: Run) -> Iterator[Predictions]:
    with damage_named(run, "predictions.jsonl"):
        yield predictions_of(storage.read_objects(run.workdir / "predictions.jsonl"))


@contextlib.contextmanager
def damage_named(run: Run, file: str) -> Iterator[None]:
    """Blames the file for rows that lack a field or have one of the wrong type."""
    try:
        yield
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{run.workdir / file} is not as a run writes it ({error!r}). Copy it again."
        ) from error


def _single_runs(workdirs: Sequence[AnyPath]) -> list[Run]:
    """Runs that differ only in their seed, and not in their data, share a row.

    Nothing is chosen among the others.
    """
    # "." and ".." go by their folder's name, and a link by its own.
    names = [PurePath(os.path.normpath(str(path.absolute()))).name for path in workdirs]
    groups: list[list[Run]] = []
    for workdir, name in zip(workdirs, names, strict=True):
        run = Run.alone(workdir, name, name if names.count(name) == 1 else str(workdir))
        for group in groups:
            is_repeat = all(
                setting_key(r) == setting_key(run) and r.seed != run.seed for r in group
            )
            if is_repeat and not _differing_data([*group, run]):
                group.append(run)
                break
        else:
            groups.append([run])
    return [
        Run(dataclasses.replace(run.point, row=", ".join(r.point.row for r in group)), run.workdir)
        for group in groups
        for run in group
    ]


def _differing_data(repeats: Sequence[Run]) -> str | None:
    """What was not the same for runs of one setting. Some stored runs lack a corpus's digests."""
    if len(repeats) < 2:
        return None
    if changed := changed_between(repeats):
        return changed
    tested = {_test_items(run) for run in repeats if run.results} - {None}
    return "the test data" if len(tested) > 1 else None


@functools.lru_cache(maxsize=4096)
def _test_items(run: Run) -> str | None:
    with reading_predictions(run) as predictions:
        return predictions.identity


def _study(name: str, runs: list[Run], tables: Sequence[Table], baseline: str | None) -> Study:
    rows = rows_of(runs)
    for row in rows.values():
        finished = [run for run in row.runs if run.results]
        if changed := changed_between(finished) or _differing_data(_repeats(row)):
            raise InputError(
                f"The runs of the row {row.name!r} in {name} cannot be averaged or chosen among, "
                f"because {changed} changed between them. Run the sweep in a new folder."
            )
    tables = tables or list(_table_for_each_task(rows))
    wanted = {score for table in tables for score in table.columns}

    @functools.cache
    def resamples(run: Run) -> dict[str, Resampled | None]:
        stored = {key: value for key, value in run.scores("test").items() if key in wanted}
        with reading_predictions(run) as predictions:
            return {key: resampled(predictions.scored(key), value) for key, value in stored.items()}

    def compared(line: Line, base: Line, score: str) -> Difference:
        both = [*_repeats(line.row), *_repeats(base.row)]
        if changed := changed_between(both):
            return Difference(None, problem=f"{changed} changed")
        ours, theirs = ([resamples(run)[score] for run in _repeats(x.row)] for x in (line, base))
        if not all((*ours, *theirs)) and have_other_tests(both):
            return Difference(None, problem="test items differ")
        return difference(line.scores[score].mean - base.scores[score].mean, ours, theirs)

    filled = []
    for table in tables:
        lines = [_line(rows.get(row, Row(row, [])), table) for row in table.rows or rows]
        ran = {line.row.name: line for line in lines if line.scores}
        base = ran.get(baseline or "") or next(iter(ran.values()), None)
        for line in ran.values():
            if base and line is not base:
                shared = [score for score in line.scores if score in base.scores]
                line.differences.update({score: compared(line, base, score) for score in shared})
        filled.append(FilledTable(table, lines, base.row.name if base else None))
    return Study(name, rows, filled)


def _line(row: Row, table: Table) -> Line:
    tests = [run.scores("test") for run in _repeats(row)]
    shared = [score for score in table.columns if tests and all(score in test for test in tests)]
    return Line(row, {score: Spread.of([test[score] for test in tests]) for score in shared}, {})


def _repeats(row: Row) -> list[Run]:
    return chosen.finished if (chosen := row.chosen) else []


def _table_for_each_task(rows: dict[str, Row]) -> Iterator[Table]:
    by_task: dict[str, list[Row]] = {}
    for row in rows.values():
        by_task.setdefault(row.runs[0].point.config["task"], []).append(row)
    for task, own in by_task.items():
        scores = {key: key for row in own for run in _repeats(row) for key in run.scores("test")}
        yield Table(f"Scores of {task}", scores, rows=[row.name for row in own])
