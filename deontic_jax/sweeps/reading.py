"""From a sweep file to a plan, with every check that needs neither data nor models."""

import hashlib
import json
import logging
import math
import numbers
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from flax.traverse_util import flatten_dict

from deontic_jax.api.definitions import blamed_on, call_in_file
from deontic_jax.api.tasks import default_config, resolve
from deontic_jax.configs.overrides import overridden
from deontic_jax.errors import InputError
from deontic_jax.runs.machine import EARLIER_MODELS, EARLIER_VALUES
from deontic_jax.sweeps.definition import KEEPS, Point, Sweep, Table
from deontic_jax.sweeps.folder import Plan, PlannedPoint, defining

log = logging.getLogger(__name__)

_DEV_SOURCES = ("data.dev", "data.train", "data.corpus")  # The first that is set serves.
_USUALLY_TUNED = ("optimizer.learning_rate", "training.batch_size")
_LONGEST_WORD, _LONGEST_DESCRIPTION = 32, 110  # In the name of a point's folder.


def read_sweep(file: str, changes: Mapping[str, Any], stored: Plan | None = None) -> Plan:
    """`changes` are by dotted key, and apply to every point. `stored` is the folder's plan."""
    if not Path(file).is_file() or Path(file).suffix != ".py":
        raise InputError(f"{file} is not a Python file. Name one that defines get_sweep().")
    with blamed_on(file):
        return plan_of(call_in_file(file, "get_sweep"), Path(file).stem, changes, stored)


def plan_of(
    sweep: Sweep, name: str, changes: Mapping[str, Any], stored: Plan | None = None
) -> Plan:
    if not isinstance(sweep, Sweep):
        raise InputError("get_sweep() must return a deontic_jax.Sweep.")
    if sweep.keep not in KEEPS:
        raise InputError(f"keep is {sweep.keep!r}. Choose from: {', '.join(KEEPS)}.")
    points = [_planned(point, index, changes) for index, point in enumerate(sweep.points)]
    if not points:
        raise InputError("The sweep has no points. Give it at least one.")
    if stored and stored.is_earlier:
        log.info("This folder's points keep their earlier defaults. Today's need a new folder.")
        points = [_with_earlier_defaults(*each, stored.points) for each in enumerate(points)]
    _check_together(points)
    tables = [_checked(table, points) for table in sweep.tables]
    return Plan(name, sweep.keep, tables, points, bool(stored and stored.is_earlier))


def _planned(point: Point, index: int, changes: Mapping[str, Any]) -> PlannedPoint:
    if not isinstance(point, Point) or not _is_text(point.row):
        raise InputError(f'Point {index} is not a Point(config, row="its name").')
    try:
        config = resolve(overridden(resolve(point.config), changes))
    except InputError as error:
        raise InputError(f"Point {index} ({point.row}): {error}") from error
    flat, default = (
        flatten_dict(c.to_dict(), sep=".") for c in (config, default_config(config.task))
    )
    return PlannedPoint(point_name(flat, default), point.row, flat)


def _with_earlier_defaults(
    index: int, point: PlannedPoint, stored: Sequence[PlannedPoint]
) -> PlannedPoint:
    """A value at today's default may have been left to it, or set. The stored points tell which."""
    config, earlier = point.config, EARLIER_MODELS.get(point.config["task"], {})
    default = flatten_dict(default_config(config["task"]).to_dict(), sep=".")
    unsure = {key for key in earlier if config[key] == default[key]}
    sure = defining(config).keys() - unsure - {"seed", "model.dtype"}
    alike = [
        (other.row != point.row, number != index, number)
        for number, other in enumerate(stored)
        if all(other.config.get(key, config[key]) == config[key] for key in sure)
    ]
    planned = earlier | (stored[min(alike)[-1]].config if alike else {})
    config = config | {key: planned[key] for key in unsure}
    return PlannedPoint(point_name(config, default | earlier), point.row, config)


def point_name(config: Mapping[str, Any], default: Mapping[str, Any]) -> str:
    """The task, model and data, as many changes to the default as fit, the seed and a digest.

    The digest is of the changes, so a release that adds a key renames nothing. Nor does setting a
    key to the value that runs had before it existed.
    """
    changes = {
        key: value
        for key, value in defining(config).items()
        if value != default[key] and key not in EARLIER_VALUES
        if (key, value) != ("model.dtype", "float32")  # The default of stored sweeps.
    }
    leading = ("task", "model.pretrained", "data.train" if config["data.train"] else "data.corpus")
    words = [_word(config[key]) for key in leading if config[key]]
    telling = changes.keys() - {*leading, "seed", "data.dev", "data.test"}
    for key in sorted(telling, key=lambda key: (key not in _USUALLY_TUNED, key)):
        word = f"{_word(key.rpartition('.')[2])}={_word(config[key])}"
        if len("_".join([*words, word])) <= _LONGEST_DESCRIPTION:
            words.append(word)
    digest = hashlib.sha256(json.dumps(changes, sort_keys=True).encode()).hexdigest()
    return "_".join([*words, f"seed={config['seed']}", digest[:8]])


def _word(value: Any) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", PurePath(str(value)).name.lower())[:_LONGEST_WORD]


def _check_together(points: Sequence[PlannedPoint]) -> None:
    first_named: dict[str, int] = {}
    first_of_row: dict[str, PlannedPoint] = {}
    for index, point in enumerate(points):
        if (twin := first_named.setdefault(point.name, index)) != index:
            raise InputError(
                f"Points {twin} ({points[twin].row}) and {index} ({point.row}) have the same "
                "config. Remove one, or a --config flag that makes them alike. Points that differ "
                "only in data.keep_copies need a sweep and a folder each."
            )
        rival = first_of_row.setdefault(point.row, point)
        for key in ("task", "training.metric", *_dev_keys(point.config)):
            if rival.config[key] != point.config[key]:
                has_remedy = key in (*_DEV_SOURCES, "data.train_stride")
                remedy = ", or one data.dev" if has_remedy else ""
                raise InputError(
                    f"The points of the row {point.row!r} differ in {key}, so their dev scores "
                    f"cannot be compared. Give them a row each{remedy}."
                )


def _dev_keys(config: Mapping[str, Any]) -> list[str]:
    """The keys that decide which items are in dev."""
    count = next((n for n, key in enumerate(_DEV_SOURCES, 1) if config[key]), None)
    keys = [*_DEV_SOURCES[:count], "data.max_eval_rows", "data.max_dev_rows", "data.keep_copies"]
    if config["data.train"] and not config["data.dev"]:  # Dev is taken from what the stride leaves.
        keys.append("data.train_stride")
    return [key for key in keys if key in config]


def _checked(table: Table, points: Sequence[PlannedPoint]) -> Table:
    """The table in JSON's types, with its rows spelled out."""
    if not isinstance(table, Table) or not _is_text(table.title):
        raise InputError('Each table must be a Table(title="its title", columns={...}).')
    columns = table.columns if isinstance(table.columns, Mapping) else {}
    if not columns or not all(map(_is_text, (*columns, *columns.values()))):
        raise InputError(f'{table.title}: give columns as {{"macro_f1": "F1"}}, score to heading.')
    swept, absent = [point.row for point in points], table.not_applicable
    if not isinstance(absent, Mapping) or not all(map(_is_text, (*absent, *absent.values()))):
        raise InputError(f'{table.title}: give not_applicable as {{"a row": "the reason"}}.')
    if both := [row for row in absent if row in swept]:
        raise InputError(f"{table.title}: the row {both[0]!r} has points, so it is applicable.")
    known = list(dict.fromkeys([*swept, *absent, *table.paper]))
    rows = known if table.rows is None else list(dict.fromkeys(table.rows))
    if not rows:
        raise InputError(f"{table.title}: rows is empty. Leave it out to show every row.")
    for row in rows:
        if row not in known or not _is_text(row):
            raise InputError(
                f"{table.title}: neither a point nor the paper has the row {row!r}. "
                f"The rows are: {'; '.join(map(str, known))}."
            )
    paper = {row: _figures(table, row) for row in rows if row in table.paper}
    for point in points if table.plot_against else ():
        if point.row in rows and type(point.config.get(table.plot_against)) not in (int, float):
            raise InputError(
                f"{table.title}: plot_against is {table.plot_against!r}, which is no number in the "
                f"config of the row {point.row!r}. Name a key such as model.order."
            )
    return Table(
        *(table.title, dict(columns), paper, str(table.source), rows, str(table.note)),
        not_applicable={row: why for row, why in absent.items() if row in rows},
        plot_against=table.plot_against or "",
    )


def _figures(table: Table, row: str) -> dict[str, float]:
    given = table.paper[row] if isinstance(table.paper[row], Mapping) else {"": None}
    shown: dict[str, Any] = {key: given[key] for key in table.columns if key in given}
    if (given and not shown) or not all(
        isinstance(value, numbers.Real) and math.isfinite(value) for value in shown.values()
    ):
        raise InputError(
            f"{table.title}: the paper's row {row!r} must map scores to numbers. "
            f"The table's scores are: {', '.join(table.columns)}."
        )
    return {key: float(value) for key, value in shown.items()}


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())
