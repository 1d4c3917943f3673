"""The header of a table, whether the table is delimited text or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_high
from typing import Any

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns, fold
from deontic_jax.data.files.rows import Row, is_blank, quoted
from deontic_jax.errors import InputError

_RULE = re.compile(r"\s*(:?-{3,}:?\s*)?")  # A cell of the line under a Markdown table's header.


class Header:
    """A checked header row, which turns the records below it into rows."""

    def __init__(self, where: str, names: Sequence[str], columns: Columns) -> None:
        if len(names) > limits.COLUMNS:
            raise InputError(
                f"{where}: more columns than the limit of {limits.COLUMNS:,}. "
                "Put each row on a line of its own."
            )
        named = [name for name in names if name.strip()]
        self.located = columns.locate(where, list(dict.fromkeys(named)))
        columns.check_mapped(where, named)
        for name, count in Counter(named).items():
            if count > 1:
                raise InputError(f"{where}: {count} columns are called {quoted(name)}. Rename one.")
        self.names = list(names)
        self._named = set(named)
        self._is_terse = _is_terse(names)
        self._folded = _folded(names)
        self._ours = set(map(fold, self.located.values()))

    def is_filler(self, where: str, record: Sequence[Any]) -> bool:
        """Whether a record is blank, a rule, or the header again where two files were joined."""
        if all(map(is_blank, record)):
            return True
        if len(record) < 2:
            return False
        if all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in record):
            return width(record) > 1
        if self._is_terse:  # Raters called Y and N may well say "y" and "n".
            return False
        folded = _folded(record)
        if len(self._ours) > 1 and folded != self._folded and self._ours.issubset(folded):
            raise InputError(
                f"{where}: a second header, with other columns or another order. "
                "Give all rows the same columns, or each table a file of its own."
            )
        return folded == self._folded

    def row(self, where: str, record: Sequence[Any]) -> Row:
        cells = {}
        for index in range(max(len(self.names), len(record))):
            name = self.names[index] if index < len(self.names) else ""
            value = record[index] if index < len(record) else ""
            if name.strip():
                cells[name] = value
            elif not is_blank(value):
                name = f"column {index + 1}"
                while name in self._named:
                    name += "_"
                cells[name] = value
        return Row(where, cells, self.located)


def _folded(record: Sequence[Any]) -> list[str]:
    """A record as headers are compared. Sentences are left as they are, which saves time."""
    texts = map(str, record[: _extent(record)])
    return [fold(text) if len(text) < 30 else text for text in texts]


def find_header(records: Sequence[Sequence[str]], columns: Columns) -> int | None:
    """The index of the header among a table's first records, below any title."""
    filled = [index for index, record in enumerate(records) if width(record)]
    if filled and not columns.required:  # With no name to go by, a title is told by its shape.
        usual = median_high(_extent(records[index]) for index in filled)
        return next(i for i in filled if _extent(records[i]) >= usual or _is_terse(records[i]))
    widest_title = 0
    for index, following in zip(filled, [*filled[1:], None], strict=False):
        record = records[index]
        # A lone match below a row as wide is a value that happens to be "norm" or "text".
        credible = widest_title < max(width(record), 2) or len(columns.present(record)) > 1
        if credible and columns.fit(record):
            below = [] if following is None else records[following]
            # A title can be the very word "Norm".
            if not (width(record) == 1 and columns.present(below) and columns.fit(below)):
                return index
        # A cell that starts with a space is the rest of a title with a comma in it.
        widest_title = max(widest_title, width([cell for cell in record if cell[:1] != " "]))
    return None


def likeliest_header(records: Sequence[Sequence[str]], columns: Columns) -> int:
    """The record to show the user when none holds the required columns."""

    def likelihood(index: int) -> tuple[int, bool, int]:
        record = records[index]
        matches = 0 if columns.fit(record) else len(columns.present(record))
        is_prose = any(len(fold(cell)) > 30 or cell.endswith(".") for cell in record)
        return matches, width(record) > 0 and not is_prose, min(width(record), 2)

    return max(range(len(records)), key=likelihood)


def width(record: Sequence[str]) -> int:
    return sum(1 for cell in record if cell.strip())


def _extent(record: Sequence[Any]) -> int:
    """How many cells there are up to the last that is filled."""
    return next((n for n in range(len(record), 0, -1) if not is_blank(record[n - 1])), 0)


def _is_terse(record: Sequence[str]) -> bool:
    """Whether a record holds only numbers or initials, as a row of ratings does."""
    return all(sum(map(str.isalpha, cell)) < 2 and len(cell) < 4 for cell in record)
