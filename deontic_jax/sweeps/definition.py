"""What a sweep file's `get_sweep()` returns."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ml_collections import ConfigDict

KEEPS = ("chosen", "best", "all", "none")


@dataclasses.dataclass(frozen=True)
class Point:
    """A whole config, and the table row that it competes for.

    Points of a row that differ only in `seed` are repeats of one setting. The setting with the
    best mean dev score stands for the row.
    """

    config: "ConfigDict"
    row: str

    def __post_init__(self) -> None:  # A loop may go on to change the config that it gave.
        object.__setattr__(self, "config", copy.deepcopy(self.config))


@dataclasses.dataclass(frozen=True)
class Table:
    """One table of the report."""

    title: str
    columns: Mapping[str, str]  # A test score's key in results.json, and its heading.
    paper: Mapping[str, Mapping[str, float]] = dataclasses.field(default_factory=dict)  # By row.
    source: str = ""  # Whose figures `paper` holds.
    rows: Sequence[str] | None = None  # By default the sweep's, then those only the paper has.
    note: str = ""  # Printed under the table.
    not_applicable: Mapping[str, str] = dataclasses.field(default_factory=dict)  # Rows, and why.
    plot_against: str = ""  # A numeric config key. The first column is drawn over its values.


@dataclasses.dataclass(frozen=True)
class Sweep:
    """Points to run and tables to fill. Without tables, the report shows every test score.

    `keep` says which finished runs keep their best checkpoint: those of each row's "chosen"
    setting, the "best" of every point, or "none". With "all", the latest checkpoints stay too.
    """

    points: Sequence[Point]
    tables: Sequence[Table] = ()
    keep: str = "chosen"
