"""Each row's setting, chosen on dev. Test scores are never read here."""

import dataclasses
import json
import math
import statistics
from collections.abc import Iterable
from typing import Any

from deontic_jax.sweeps.folder import Run, defining


@dataclasses.dataclass(frozen=True, eq=False)
class Setting:
    """Runs that differ only in their seed, as they stood when they were read."""

    runs: list[Run]
    finished: list[Run]

    @property
    def is_complete(self) -> bool:
        return len(self.finished) == len(self.runs)

    @property
    def dev_scores(self) -> list[float]:
        return [run.dev_score for run in self.finished]


@dataclasses.dataclass(frozen=True, eq=False)
class Row:
    name: str
    settings: list[Setting]

    @property
    def chosen(self) -> Setting | None:
        """The best mean on dev, and the first of equals. One that lacks seeds yields to the rest.

        So a complete setting that is beaten stays beaten, and its checkpoints can go at once.
        """

        def merit(setting: Setting) -> tuple[bool, float]:
            mean = statistics.fmean(setting.dev_scores)
            return setting.is_complete, -math.inf if math.isnan(mean) else mean

        return max((each for each in self.settings if each.finished), key=merit, default=None)

    @property
    def runs(self) -> list[Run]:
        return [run for setting in self.settings for run in setting.runs]

    def values(self, setting: Setting) -> dict[str, Any]:
        """A setting's values of the keys in which the row's settings differ."""
        configs = [each.runs[0].point.config for each in self.settings]
        return {
            key: value
            for key, value in defining(setting.runs[0].point.config).items()
            if key != "seed" and any(config.get(key) != value for config in configs)
        }


def rows_of(runs: Iterable[Run]) -> dict[str, Row]:
    grouped: dict[str, dict[str, list[Run]]] = {}
    for run in runs:
        grouped.setdefault(run.point.row, {}).setdefault(setting_key(run), []).append(run)
    return {
        name: Row(name, [Setting(own, [r for r in own if r.results]) for own in row.values()])
        for name, row in grouped.items()
    }


def setting_key(run: Run) -> str:
    return json.dumps(defining(run.point.config) | {"seed": None}, sort_keys=True)
