"""The header of a table, whether the table is delimited text or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from statistics import median_high
from typing import Any

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns, fold
from deontic_jax.data.files.rows import Row, is_blank, quoted
from deontic_jax.data.files.source import Source
from deontic_jax.errors import InputError

Records = Iterator[tuple[str, list[Any]]]  # Each with its place.

_RULE = re.compile(r"\s*(:?-{3,}:?\s*)?")  # A cell of the line under a Markdown table's header.
_FIELD_NOTE = re.compile(r"""\{["']ImportId["'].*|(Open-Ended )?Response""")  # Of survey tools.


def find_header(records: Sequence[Sequence[str]], columns: Columns) -> int | None:
    """The index of the header among a table's first records, below any title."""
    filled = [index for index, record in enumerate(records) if width(record)]
    if filled and not columns.required:  # With no name to go by, a title is told by its shape.
        usual = median_high(len(_folded(records[index])) for index in filled)
        return next(i for i in filled if len(_folded(records[i])) >= usual or _is_terse(records[i]))
    widest_title = 0
    for index, following in zip_longest(filled, filled[1:]):
        record, below = records[index], records[following] if following else []
        # A lone match below a row as wide is a value, and one above the header is a title.
        is_value = widest_title >= max(width(record), 2) and len(columns.present(record)) < 2
        if columns.fit(record) and not (is_value or width(record) == 1 and columns.fit(below)):
            return index
        # A cell that starts with a space is the rest of a title with a comma in it.
        widest_title = max(widest_title, width(cell for cell in record if cell[:1] != " "))
    return None


def likeliest_header(records: Sequence[Sequence[str]], columns: Columns) -> int:
    """The record to go by when none has the required columns under their own names."""

    def likelihood(index: int) -> tuple[int, bool, int]:
        record = records[index]
        matches = 0 if columns.fit(record) else len(columns.present(record))
        is_prose = any(len(fold(cell)) > 30 or cell.endswith(".") for cell in record)
        return matches, width(record) > 0 and not is_prose, min(width(record), 2)

    return max(range(len(records)), key=likelihood)


def body(
    where: str, names: list[str], records: Records, source: Source, columns: Columns
) -> Records:
    """Checks a header, and gives the records below it that hold data."""
    limits.check(len(names), limits.COLUMNS, f"{where}: more columns", "columns. Remove some")
    named = Counter(name for name in names if name.strip())
    ours = set(map(fold, columns.check_header(where, named).values()))
    for name, count in named.items():
        if count > 1:
            raise InputError(f"{where}: {count} columns are called {quoted(name)}. Rename one.")
    header = [] if _is_terse(names) else _folded(names)  # Raters Y and N may say "y" and "n".

    def is_data(where: str, record: list[Any]) -> bool:
        if not (folded := _folded(record)) or len(record) < 2:
            return bool(folded)
        if header and len(ours) > 1 and folded != header and ours.issubset(folded):
            raise InputError(
                f"{where}: a second header, with other columns or another order. "
                "Give all rows the same columns, or each table a file of its own."
            )
        is_rule = all(_RULE.fullmatch(str(cell)) for cell in record) and width(record) > 1
        return not is_rule and folded != header  # The header recurs where files were joined.

    records = (each for each in records if is_data(*each))
    top = list(islice(records, 2))
    extra = max((n for n, (_, row) in enumerate(top, 1) if _describes(row, names, ours)), default=0)
    if extra and not (source.skip_extra_headers or source.trusts("headers")):
        raise InputError(
            f"{top[0][0]}: {extra} extra header row{'s' * (extra - 1)} from here on, as survey "
            "tools write them. Give --skip-extra-headers, or --as-written headers if it is data."
        )
    return chain(top[extra if source.skip_extra_headers else 0 :], records)


def table_rows(names: list[str], records: Records, columns: Columns) -> Iterator[Row]:
    for where, record in records:
        cells = {}
        for number, (name, value) in enumerate(zip_longest(names, record, fillvalue=""), 1):
            if name.strip():
                cells[name] = value
            elif not is_blank(value):
                cells[f"column {number}" + "_" * (f"column {number}" in names)] = value
        yield columns.row(where, cells)


def width(record: Iterable[Any]) -> int:
    return sum(not is_blank(cell) for cell in record)


def _describes(record: list[Any], names: list[str], ours: set[str]) -> bool:
    """Whether a record tells what its columns hold, as "Start Date" does below StartDate."""
    for cell, name in zip(map(str, record), names, strict=False):
        is_note = _FIELD_NOTE.fullmatch(cell) and (cell != "Response" or is_blank(record[0]))
        spells_out_header = " " in cell.strip() and fold(name) == fold(cell[:60])
        if is_note or spells_out_header and fold(name) not in ours:
            return True
    return False


def _folded(record: Sequence[Any]) -> list[str]:
    """A record up to its last filled cell, as headers are compared. Sentences stay, for speed."""
    end = next((n for n in range(len(record), 0, -1) if not is_blank(record[n - 1])), 0)
    return [fold(text) if len(text) < 30 else text for text in map(str, record[:end])]


def _is_terse(record: Sequence[str]) -> bool:
    """Whether a record holds only numbers or initials, as a row of ratings does."""
    return all(sum(map(str.isalpha, cell)) < 2 and len(cell) < 4 for cell in record)
