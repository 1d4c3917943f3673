"""The header of a table, whether the table is delimited text or a sheet."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from deontic_jax.data.files.columns import Columns, fold
from deontic_jax.data.files.rows import Row, is_blank, quoted
from deontic_jax.errors import InputError


class Header:
    """A checked header row, which turns the records below it into rows."""

    def __init__(self, where: str, names: Sequence[str], columns: Columns) -> None:
        named = [name for name in names if name.strip()]
        self.located = columns.locate(where, list(dict.fromkeys(named)))
        columns.check_mapped(where, named)
        for name, count in Counter(named).items():
            if count > 1:
                raise InputError(f"{where}: {count} columns are called {quoted(name)}. Rename one.")
        self.names = list(names)

    def is_filler(self, record: Sequence[Any]) -> bool:
        """Whether a record is blank, or the header again where two files were joined."""
        return all(map(is_blank, record)) or (len(record) > 1 and list(record) == self.names)

    def row(self, where: str, record: Sequence[Any]) -> Row:
        cells = {}
        for index in range(max(len(self.names), len(record))):
            name = self.names[index] if index < len(self.names) else ""
            value = record[index] if index < len(record) else ""
            if name.strip():
                cells[name] = value
            elif not is_blank(value):
                name = f"column {index + 1}"
                while name in self.names:
                    name += "_"
                cells[name] = value
        return Row(where, cells, self.located)


def find_header(records: Sequence[Sequence[str]], columns: Columns) -> int | None:
    """The index of the header among a table's first records, below any title."""
    filled = [index for index, record in enumerate(records) if width(record)]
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
