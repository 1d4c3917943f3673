"""What a sweep's folder holds: the checked plan, and a run for each point. It imports no JAX."""

import dataclasses
import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from deontic_jax.errors import InputError
from deontic_jax.runs import storage
from deontic_jax.runs.machine import EARLIER_MODELS, EARLIER_VALUES, MACHINE_KEYS
from deontic_jax.runs.storage import AnyPath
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
    is_earlier: bool = False  # Whether its defaults are those of `EARLIER_MODELS`.


@dataclasses.dataclass(eq=False)
class Run:
    """A point and its workdir, which need not exist yet."""

    point: PlannedPoint
    workdir: AnyPath
    sweep: "AnyPath | None" = None  # The sweep's folder, unless the run stands alone.
    _results: dict[str, Any] | None = None

    @classmethod
    def in_sweep(cls, point: PlannedPoint, sweep: AnyPath) -> "Run":
        return cls(point, sweep / "runs" / point.name, sweep)

    @classmethod
    def alone(cls, workdir: AnyPath, name: str, row: str) -> "Run":
        config = stored_config(workdir)
        if not REPORTED_KEYS.issubset(config):
            raise InputError(f"{workdir} lacks a run's config.json. Copy the whole workdir again.")
        return cls(PlannedPoint(name, row, EARLIER_VALUES | config), workdir)

    @property
    def seed(self) -> int:
        return self.point.config["seed"]

    @property
    def metric(self) -> str:
        return self.point.config["training.metric"]

    @property
    def results(self) -> dict[str, Any] | None:
        """None until the run has finished."""
        path = self.workdir / "results.json"
        if self._results is None and (found := storage.read_object(path)) is not None:
            dev, test = found.get("dev"), found.get("test") or {}
            if not (_are_scores(dev) and _are_scores(test) and (not dev or self.metric in dev)):
                raise InputError(f"{path} lacks its scores. Copy it again.")
            self._results = found
        return self._results

    @property
    def dev_score(self) -> float:
        """NaN for a run that had no dev set."""
        return self.scores("dev").get(self.metric, math.nan)

    def scores(self, split: str) -> dict[str, float]:
        return (self.results or {}).get(split) or {}

    def counts(self, split: str) -> dict[str, int]:
        by_split = (self.results or {}).get("counts")
        found = by_split.get(split) if isinstance(by_split, dict) else None
        return found if found and _are_scores(found) else {}

    @property
    def may_leak(self) -> bool:
        """Whether it finished with copies of scored rows kept, or without a search for them."""
        copies = (self.results or {"copies": {}}).get("copies")
        return not isinstance(copies, dict) or bool(copies.get("kept"))

    def status(self) -> tuple[str, str | None]:
        """The state (finished, failed, started or waiting), and the cause of a failure."""
        if self.results:
            return "finished", None
        if self.sweep and (failure := storage.read_object(self.sweep / self._failure)):
            return "failed", str(failure.get("cause"))
        return "started" if "run.json" in storage.names(self.workdir) else "waiting", None

    def record_failure(self, cause: str | None) -> None:
        """None clears the record."""
        assert self.sweep
        if cause is None:
            storage.remove(self.sweep, self._failure)
        else:
            storage.write_text(self.sweep, self._failure, json.dumps({"cause": cause}) + "\n")

    def remove(self, name: str) -> None:
        """Removes a file or folder of the workdir."""
        assert self.sweep
        storage.remove(self.sweep, f"runs/{self.point.name}/{name}")

    @property
    def _failure(self) -> str:
        """Outside the workdir, since a point can fail before it has one."""
        return f"failures/{self.point.name}.json"


def defining(config: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a config that its results depend on."""
    return {key: value for key, value in config.items() if key not in MACHINE_KEYS}


def check_folder(plan: Plan, folder: AnyPath) -> None:
    """It may hold an earlier version of the same sweep, but no other sweep and no run."""
    if "run.json" in storage.names(folder):
        raise InputError(f"{folder} is a single run's workdir. Give the sweep a folder of its own.")
    storage.refuse_links(folder)  # A point would take a linked workdir for one that was named.
    stored = stored_plan(folder)
    if stored and stored.name != plan.name and not _names(stored) & _names(plan):
        raise InputError(f"{folder} holds the sweep {stored.name}. Give {plan.name} a new folder.")


def store_plan(plan: Plan, folder: AnyPath) -> None:
    stored = stored_plan(folder)
    if stored is None or _as_json(stored) != _as_json(plan):  # A bucket limits rewriting.
        storage.write_text(folder, MANIFEST, _as_json(plan) + "\n")


def stored_plan(folder: AnyPath) -> Plan | None:
    """None if the folder holds no sweep."""
    path = folder / MANIFEST
    if (stored := storage.read_object(path)) is None:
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
        lacks = (EARLIER_MODELS.get(p.config["task"], {}).keys() - p.config for p in points)
        is_earlier = bool(stored.get("is_earlier")) or any(lacks)
        return Plan(stored["name"], stored["keep"], tables, points, is_earlier)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete it, and run `deontic sweep` again."
        ) from error


def stored_config(workdir: AnyPath) -> dict[str, Any]:
    """By dotted key; empty if the run has not begun."""
    return dict(_flattened(storage.read_object(workdir / "config.json") or {}))


def _are_scores(scores: Any) -> bool:
    return isinstance(scores, dict) and all(isinstance(x, int | float) for x in scores.values())


def _flattened(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _names(plan: Plan) -> set[str]:
    return {point.name for point in plan.points}


def _as_json(plan: Plan) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **dataclasses.asdict(plan)}, indent=1)
