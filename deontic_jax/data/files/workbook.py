"""The table in an Excel workbook."""

from collections.abc import Iterator
from typing import Any

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.header import Header, find_header, likeliest_header, width
from deontic_jax.data.files.rows import Row, quoted
from deontic_jax.data.files.sheets import Sheet, load_sheets
from deontic_jax.errors import InputError


def read_workbook(chunks: Iterator[bytes], name: str, columns: Columns) -> Iterator[Row]:
    """Rows of the one visible sheet that has the required columns."""
    sheets = load_sheets(chunks, name)
    heads = {
        title: head for title, sheet in sheets.items() if any(map(width, head := _head(sheet)))
    }
    if not heads:
        return
    found = {
        title: index
        for title, head in heads.items()
        if (index := find_header(head, columns)) is not None
    }
    if len(found) > 1:
        raise InputError(
            f"{name}: the sheets {', '.join(map(quoted, found))} all have the columns to read. "
            "Hide all but one, or save that one as a file of its own."
        )
    title = next(iter(found or heads))
    start = found[title] if found else likeliest_header(heads[title], columns)
    place = f"{name}, sheet {quoted(title)}" if len(heads) > 1 else name
    header = Header(f"{place}, row {start + 1}", heads[title][start], columns)
    sheet = sheets[title]
    spanning: dict[int, tuple[int, Any]] = {}  # A merged cell's last row and value, by column.
    for number, record in enumerate(sheet.records[start + 1 :], start + 2):
        where = f"{place}, row {number}"
        if header.is_filler(where, record):
            continue
        spanning = {column: span for column, span in spanning.items() if span[0] >= number}
        for column, (_, value) in spanning.items():
            record += [""] * (column + 1 - len(record))
            record[column] = value
        for column, last in sheet.merged.get(number, {}).items():
            if column < len(record):
                spanning[column] = last, record[column]
        yield header.row(where, record)


def _head(sheet: Sheet) -> list[list[str]]:
    return [list(map(str, record)) for record in sheet.records[: limits.LINES_TO_HEADER]]
