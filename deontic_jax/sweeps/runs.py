"""What is stored of a run, read without JAX."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from typing import Any

from deontic_jax.errors import InputError
from deontic_jax.runs.storage import Folder
from deontic_jax.sweeps.plan import REPORTED_KEYS, PlannedPoint


@dataclasses.dataclass(eq=False)
class Run:
    """A point and its workdir, which need not exist yet."""

    point: PlannedPoint
    workdir: Folder
    failures: Folder | None = None  # Apart, since a point can fail before it has a workdir.
    _results: dict[str, Any] | None = None

    @classmethod
    def in_sweep(cls, point: PlannedPoint, sweep: Folder) -> "Run":
        return cls(point, sweep.inside("runs", point.name), sweep.inside("failures"))

    @classmethod
    def alone(cls, workdir: Folder, row: str) -> "Run":
        config = stored_config(workdir)
        if not REPORTED_KEYS.issubset(config):
            raise InputError(f"{workdir} lacks a run's config.json. Copy the whole workdir again.")
        return cls(PlannedPoint(workdir.base_name, row, config), workdir)

    @property
    def seed(self) -> int:
        return self.point.config["seed"]

    @property
    def metric(self) -> str:
        return self.point.config["training.metric"]

    @property
    def results(self) -> dict[str, Any] | None:
        """None until the run has finished."""
        if self._results is None and (found := self.workdir.read_json("results.json")) is not None:
            dev, test = found.get("dev"), found.get("test") or {}
            if not (_are_scores(dev) and _are_scores(test) and self.metric in found["dev"]):
                path = self.workdir.name_of("results.json")
                raise InputError(f"{path} lacks its scores. Copy it again.")
            self._results = found
        return self._results

    def scores(self, split: str) -> dict[str, float]:
        return (self.results or {}).get(split) or {}

    def counts(self, split: str) -> dict[str, int]:
        by_split = (self.results or {}).get("counts")
        found = by_split.get(split) if isinstance(by_split, dict) else None
        return found if found and _are_scores(found) else {}

    def status(self) -> tuple[str, str | None]:
        """The state (finished, failed, started or waiting), and the cause of a failure."""
        if self.results:
            return "finished", None
        if self.failures and (failure := self.failures.read_json(self._record)):
            return "failed", str(failure.get("cause"))
        return "started" if "run.json" in self.workdir.names() else "waiting", None

    def record_failure(self, cause: str | None) -> None:
        """None clears the record."""
        assert self.failures
        if cause is None:
            self.failures.remove(self._record)
        else:
            self.failures.write_text(self._record, json.dumps({"cause": cause}))

    @property
    def _record(self) -> str:
        return f"{self.point.name}.json"


def stored_config(workdir: Folder) -> dict[str, Any]:
    """By dotted key; empty if the run has not begun."""
    return dict(_flattened(workdir.read_json("config.json") or {}))


def _are_scores(scores: Any) -> bool:
    return isinstance(scores, dict) and all(isinstance(x, int | float) for x in scores.values())


def _flattened(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
