"""CSV and its kin, and plain lists with one item a line."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, count, islice

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.header import Header, width
from deontic_jax.data.files.layout import Layout, detect_layout
from deontic_jax.data.files.rows import Row, quoted
from deontic_jax.errors import InputError

_MARKDOWN_FENCE = re.compile(r"```\w*\n")  # Left by copying a table from a chat.


def read_delimited(
    lines: Iterator[str], name: str, columns: Columns, *, may_be_list: bool
) -> Iterator[Row]:
    """Rows of a table or, if `may_be_list` and the lines are no table, one row a line."""
    # The csv module has one limit for the whole process, so never lower it.
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    lines = ("\n" if _MARKDOWN_FENCE.fullmatch(line) else line for line in lines)
    head = list(islice(lines, limits.LINES_TO_HEADER))
    if not any(map(str.strip, head)):
        if any(map(str.strip, lines)):
            raise InputError(f"{name}: the first {len(head)} lines are blank. Remove them.")
        return
    layout = detect_layout(head, columns, may_be_list=may_be_list)
    if layout is None:
        yield from _list_rows(chain(head, lines), name, columns)
    else:
        yield from _table_rows(chain(head, lines), name, columns, layout)


def _list_rows(lines: Iterator[str], name: str, columns: Columns) -> Iterator[Row]:
    column = columns.required[0][0]
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield Row(f"{name}, line {number}", {column: line[:-1]}, {column: column})


def _table_rows(lines: Iterator[str], name: str, columns: Columns, layout: Layout) -> Iterator[Row]:
    records = _records(islice(lines, layout.header_line, None), name, layout)
    header = Header(*next(records), columns)
    shape = _Shape(header, columns, layout.delimiter)
    for where, record in records:
        if not header.is_filler(record):
            shape.check(where, record)
            yield header.row(where, record)


class _Shape:
    """Tells rows that are harmlessly uneven from those where a cell was split.

    People leave off blank cells at the end of a row, and some programs end every row with a
    delimiter. But a comma in a sentence has a space after it, which then starts the next cell.
    """

    def __init__(self, header: Header, columns: Columns, delimiter: str) -> None:
        required = {header.located.get(name) for names in columns.required for name in names}
        numbered = list(enumerate(header.names, 1))
        self._fewest = max((number for number, name in numbered if name in required), default=0)
        self._named = max((number for number, name in numbered if name.strip()), default=0)
        self._length = len(header.names)
        self._delimiter = delimiter
        self._most = 0
        self._has_short_rows = False
        self._first_suspect: str | None = None

    def check(self, where: str, record: list[str]) -> None:
        if len(record) < self._fewest:
            raise InputError(
                f"{where}: only {len(record)} of the header's {self._named} cells, in "
                f"{quoted(self._delimiter.join(record))}. Complete or remove the row, and put "
                "double quotes around a cell that holds a line break."
            )
        self._most = self._most or max(len(record), self._length)
        pushed = record[1:] if len(record) > self._length else record[self._named :]
        if len(record) > self._most or width(record[self._length :]) or _continues(pushed):
            raise self._split(where, f"{len(record)} cells, but the header has {self._named}")
        # Among short rows, one with a split cell can have just the right length.
        self._has_short_rows |= len(record) < self._named
        if self._first_suspect is None and _continues(record[self._fewest :]):
            self._first_suspect = where
        if self._has_short_rows and self._first_suspect:
            raise self._split(self._first_suspect, "rows differ in length, and a cell seems split")

    def _split(self, where: str, cause: str) -> InputError:
        return InputError(
            f"{where}: {cause}. Put straight double quotes around a cell that holds "
            f"{self._delimiter!r}."
        )


def _continues(cells: list[str]) -> bool:
    return any(cell.startswith(" ") and cell.strip() for cell in cells)


def _records(lines: Iterator[str], name: str, layout: Layout) -> Iterator[tuple[str, list[str]]]:
    """Each record with its place, numbered as a spreadsheet would show it."""
    consumed: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            yield line

    reader = csv.reader(
        remembered(), delimiter=layout.delimiter, skipinitialspace=layout.spaced, strict=True
    )
    for number in count(layout.header_line + 1):
        where = f"{name}, row {number}"
        consumed.clear()
        try:
            record = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            record = _unescaped_record(consumed, layout, where, error)
        yield where, record


def _unescaped_record(lines: list[str], layout: Layout, where: str, error: csv.Error) -> list[str]:
    """Reads a line whose writer escaped nothing, as in `"No," he said`, if it has one reading."""
    if "field limit" in str(error):
        raise InputError(
            f"{where}: a cell is longer than the limit of {limits.CELL_CHARACTERS:,} characters. "
            "Shorten it, or close the quote that it opens."
        ) from None
    cells = lines[0][:-1].split(layout.delimiter)
    paired = all(cell.count('"') % 2 == 0 for cell in cells)
    if len(lines) > 1 or len(cells) != len(layout.header) or not paired:
        raise InputError(
            f"{where}: a quote is not closed, or text follows its closing quote. Close it at the "
            'end of the cell, and write a quote within a quoted cell twice ("").'
        ) from None
    return [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", cell) for cell in cells]
