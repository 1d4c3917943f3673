"""A checked sweep as plain values, and how its folder stores it."""

import dataclasses
import json
import re
from collections.abc import Mapping
from typing import Any

from deontic_jax.errors import InputError
from deontic_jax.runs.machine import MACHINE_KEYS
from deontic_jax.runs.storage import Folder
from deontic_jax.sweeps.definition import Table

FORMAT_VERSION = 1
MANIFEST = "sweep.json"
REPORTED_KEYS = {"task", "seed", "training.metric"}  # What a report needs of every config.


@dataclasses.dataclass(frozen=True)
class PlannedPoint:
    name: str  # Of its folder.
    row: str
    config: dict[str, Any]  # Resolved, by dotted key.


@dataclasses.dataclass(frozen=True)
class Plan:
    name: str
    keep: str
    tables: list[Table]
    points: list[PlannedPoint]


def defining(config: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a config that its results depend on."""
    return {key: value for key, value in config.items() if key not in MACHINE_KEYS}


def check_folder(plan: Plan, folder: Folder) -> None:
    """It may hold an earlier version of the same sweep, but no other sweep and no run."""
    if "run.json" in folder.names():
        raise InputError(f"{folder} is a single run's workdir. Give the sweep a folder of its own.")
    folder.refuse_links()  # A point's process would take a linked workdir for one that was named.
    stored = stored_plan(folder)
    if stored and stored.name != plan.name and not _names(stored) & _names(plan):
        raise InputError(f"{folder} holds the sweep {stored.name}. Give {plan.name} a new folder.")


def store_plan(plan: Plan, folder: Folder) -> None:
    stored = stored_plan(folder)
    if stored is None or _as_json(stored) != _as_json(plan):  # A bucket limits rewriting.
        folder.write_text(MANIFEST, _as_json(plan))


def stored_plan(folder: Folder) -> Plan | None:
    """None if the folder holds no sweep."""
    stored, path = folder.read_json(MANIFEST), folder.name_of(MANIFEST)
    if stored is None:
        return None
    if stored.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {stored.get('format_version')}, and this "
            f"release reads version {FORMAT_VERSION}. Upgrade deontic_jax."
        )
    try:
        tables = [Table(**table) for table in stored["tables"]]
        points = [PlannedPoint(**point) for point in stored["points"]]
        if not all(re.fullmatch(r"\w[\w.=-]*", point.name) for point in points):
            raise ValueError("a point's name is not that of a folder")
        if not all(REPORTED_KEYS.issubset(point.config) for point in points):
            raise ValueError("a point's config is not whole")
        return Plan(stored["name"], stored["keep"], tables, points)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete it, and run `deontic sweep` again."
        ) from error


def _names(plan: Plan) -> set[str]:
    return {point.name for point in plan.points}


def _as_json(plan: Plan) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **dataclasses.asdict(plan)}, indent=1)
