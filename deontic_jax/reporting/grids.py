"""A study's tables as cells of text, which every format then shows alike."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from deontic_jax.reporting.bootstrap import RESAMPLES, Difference
from deontic_jax.reporting.provenance import changed_between
from deontic_jax.reporting.study import FilledTable, Line, Spread, Study
from deontic_jax.sweeps.choosing import Row, Setting

_PROVISIONAL = "†"


class Column(NamedTuple):
    heading: str
    kind: Literal["text", "number", "ours", "paper"] = "number"  # Ours is followed by the paper's.


CHOSEN = Column("Chosen on dev", "text")


@dataclasses.dataclass(frozen=True)
class Grid:
    title: str
    columns: list[Column]
    rows: list[list[str]]
    notes: list[str] = dataclasses.field(default_factory=list)


def grids_of(study: Study) -> Iterator[Grid]:
    for table in study.tables:
        yield from table_grids(table)
    if unfinished := unfinished_grid(study):
        yield unfinished


def table_grids(table: FilledTable) -> Iterator[Grid]:
    yield _scores(table)
    if any(line.differences for line in table.lines):
        yield _differences(table)


def unfinished_grid(study: Study) -> Grid | None:
    rows = []
    for run in study.runs:
        state, cause = run.status()
        if state != "finished":
            rows.append([run.point.row, state, run.point.name, cause or ""])
    rows.sort(key=lambda cells: cells[1])  # Failed, started, waiting.
    columns = [Column(heading, "text") for heading in ("Row", "State", "Point", "Cause")]
    return Grid(f"{study.name}: failed and missing points", columns, rows) if rows else None


def settings_grid(row: Row) -> Grid:
    """What the choice rested on. The test scores of the settings that lost are never shown."""
    rows = [
        [
            described(row.values(setting)),
            _seeds(setting),
            _spread(Spread.of(setting.dev_scores), 2) if setting.finished else "",
            "chosen" if setting is row.chosen else "",
        ]
        for setting in row.settings
    ]
    columns = [Column("Setting", "text"), Column("Seeds"), Column(f"Dev {row.runs[0].metric}")]
    return Grid("Settings", [*columns, Column("", "text")], rows)


def seeds_grid(row: Row) -> Grid:
    """Every score of each seed of the chosen setting."""
    runs = chosen.finished if (chosen := row.chosen) else []
    names = list(dict.fromkeys(name for run in runs for name in run.scores("test")))
    rows = []
    for run in runs:
        scores = [run.scores("dev").get(run.metric), *map(run.scores("test").get, names)]
        rows.append([str(run.seed), *("" if x is None else f"{x:.2f}" for x in scores)])
    headings = ["Seed", f"Dev {row.runs[0].metric}", *(f"Test {name}" for name in names)]
    return Grid("Seeds", [Column(heading) for heading in headings], rows)


def described(values: Mapping[str, Any]) -> str:
    """Config values, under the last part of their keys where that is enough."""
    short = [key.rpartition(".")[2] for key in values]
    names = short if len(set(short)) == len(short) else list(values)
    return ", ".join(f"{name}={value}" for name, value in zip(names, values.values(), strict=True))


def is_provisional(row: Row) -> bool:
    return bool(row.chosen) and not all(setting.is_complete for setting in row.settings)


def _scores(filled: FilledTable) -> Grid:
    table, lines, digits = filled.table, filled.lines, _digits(filled)
    columns = [(Column("Row", "text"), [_name(line.row) for line in lines])]
    for score, heading in table.columns.items():
        theirs = [table.paper.get(line.row.name, {}).get(score) for line in lines]
        ours = [
            "n/a" if line.row.name in table.not_applicable else _score(line, score, digits)
            for line in lines
        ]
        if any(figure is not None for figure in theirs):
            figures = ["" if figure is None else f"{figure:.{digits}f}" for figure in theirs]
            columns += [(Column(heading, "ours"), ours), (Column(heading, "paper"), figures)]
        else:
            columns.append((Column(heading), ours))

    chosen = [(line.row, line.row.chosen) for line in lines]
    facts = {
        Column("Dev"): [_spread(Spread.of(s.dev_scores), digits) if s else "" for _, s in chosen],
        Column("Seeds"): [_seeds(s) if s else "" for _, s in chosen],
        CHOSEN: [described(r.values(s)) if s else "" for r, s in chosen],
    }
    columns += [(column, own) for column, own in facts.items() if any(own)]
    rows = [list(row) for row in zip(*(own for _, own in columns), strict=True)]
    return Grid(table.title, [column for column, _ in columns], rows, list(_notes(filled)))


def _notes(filled: FilledTable) -> Iterator[str]:
    table, ran = filled.table, [line for line in filled.lines if line.row.chosen]
    if ran:
        metrics = " or ".join(dict.fromkeys(line.row.runs[0].metric for line in ran))
        has_seeds = any(spread.sd is not None for line in ran for spread in line.scores.values())
        ours = "Test scores" + (", as mean ± standard deviation over seeds" if has_seeds else "")
        yield f"{ours if table.columns else 'There is no test set'}. Dev is {metrics}."
    configs = [line.row.runs[0].point.config for line in ran]
    sources = {config.get("data.train") or config.get("data.corpus") for config in configs}
    if changed := changed_between(line.row.runs[0] for line in ran):
        yield f"The rows cannot be compared, because {changed} changed between their runs."
    elif len(sources) == 1 and (source := sources.pop()):
        yield f"The data is {PurePath(source).name}."
    if any(len(line.row.settings) > 1 for line in ran):
        yield "Each row's setting was chosen on dev."
    if table.note:
        yield table.note
    for row, reason in table.not_applicable.items():
        yield f"{row} is not applicable: {reason}"
    for line in ran:
        yield from _stray_replies(line.row)
    if leaky := [x.row.name for x in ran if any(run.may_leak for run in x.row.runs)]:
        yield (
            f"Scores may be too high for {'; '.join(leaky)}: training kept copies of dev or test "
            "rows, or was not checked for them."
        )
    if any(table.paper.values()):
        source = f" ({table.source})" if table.source else ""
        yield f"The paper's figures{source} are quoted, not measured here."
    if any(is_provisional(line.row) for line in ran):
        yield f"{_PROVISIONAL} Some points of this row have not finished, so it may change."
    if ran and (absent := [s for s in table.columns if not any(s in x.scores for x in ran)]):
        yield f"No run has a test score named {' or '.join(absent)}."


def _stray_replies(row: Row) -> Iterator[str]:
    counts = (
        [run.counts("test") or run.counts("dev") for run in row.chosen.finished]
        if row.chosen
        else []
    )
    if strays := sum(each.get("no_label", 0) for each in counts):
        turns = sum(each.get("turns", 0) for each in counts)
        yield f"{row.name}: {strays} of {turns} replies were no label, and count as wrong."


def _differences(filled: FilledTable) -> Grid:
    lines, digits = [line for line in filled.lines if line.differences], _digits(filled)
    scores = [s for s in filled.table.columns if any(s in line.differences for line in lines)]
    columns = [Column("Row", "text"), *(Column(filled.table.columns[score]) for score in scores)]
    rows = [
        [_name(line.row), *(_difference(line.differences.get(score), digits) for score in scores)]
        for line in lines
    ]
    note = (
        f"Each row minus {filled.baseline}, with a 95% interval from {RESAMPLES} paired resamples "
        "of the test set, by dialogue or by norm. A star marks one that excludes zero. "
        "It covers the choice of test items, not that of seeds."
    )
    return Grid(f"{filled.table.title}: differences", columns, rows, [note])


def _difference(difference: Difference | None, digits: int) -> str:
    if difference is None:
        return ""
    if difference.value is None:
        return f"not paired: {difference.problem}"
    if difference.interval is None:
        return f"{difference.value:+z.{digits}f} ({difference.problem})"
    low, high = difference.interval
    star = "*" if low > 1e-9 or high < -1e-9 else ""
    return f"{difference.value:+z.{digits}f}{star} [{low:+z.{digits}f}, {high:+z.{digits}f}]"


def _score(line: Line, score: str, digits: int) -> str:
    if score in line.scores:
        return _spread(line.scores[score], digits)
    if line.row.chosen:
        return "n/a"
    states = {run.status()[0] for run in line.row.runs}
    return next((state for state in ("failed", "started") if state in states), "not run")


def _spread(spread: Spread, digits: int) -> str:
    if math.isnan(spread.mean):  # As on dev, for runs that had none.
        return ""
    return f"{spread.mean:.{digits}f}" + ("" if spread.sd is None else f" ± {spread.sd:.{digits}f}")


def _name(row: Row) -> str:
    return f"{row.name} {_PROVISIONAL}" if is_provisional(row) else row.name


def _seeds(setting: Setting) -> str:
    return str(len(setting.finished)) + ("" if setting.is_complete else f" of {len(setting.runs)}")


def _digits(filled: FilledTable) -> int:
    """As many as the paper gives."""
    figures = [figure for row in filled.table.paper.values() for figure in row.values()]
    return 1 if all(round(figure, 1) == figure for figure in figures) else 2
