"""Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.header import Header, find_header, likeliest_header, width
from deontic_jax.data.files.rows import BrokenCell, Row, quoted
from deontic_jax.data.files.source import check_expansion, peek
from deontic_jax.errors import InputError

_EXCEL_ROWS = 1 << 20
_Sheet = list[list[Any]]


def read_workbook(chunks: Iterator[bytes], name: str, columns: Columns) -> Iterator[Row]:
    """Rows of the one visible sheet that has the required columns."""
    content, _ = peek(chunks, limits.WORKBOOK_BYTES + 1)
    sheets = _load(content, name)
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
    for number, record in enumerate(sheets[title][start + 1 :], start + 2):
        if not header.is_filler(record):
            yield header.row(f"{place}, row {number}", record)


def _head(sheet: _Sheet) -> list[list[str]]:
    return [list(map(str, record)) for record in sheet[: limits.LINES_TO_HEADER]]


def _load(content: bytes, name: str) -> dict[str, _Sheet]:
    import openpyxl

    try:
        _check_size(content, name)
        with warnings.catch_warnings(action="ignore"):  # They concern styles, not values.
            # openpyxl gives either results or formulas; a missing result shows only beside both.
            results, formulas = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
                for data_only in (True, False)
            )
            return {
                sheet.title: _values(sheet, formulas[sheet.title])
                for sheet in results.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # On a damaged file, openpyxl raises whatever its parsers do.
        raise InputError(
            f"{name}: a damaged workbook, or a zip archive of another kind. "
            "Unpack it, or save it again as xlsx or CSV."
        ) from error


def _check_size(content: bytes, name: str) -> None:
    size = len(content)
    if size <= limits.WORKBOOK_BYTES:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:  # It unpacks no more than declared.
            size = sum(member.file_size for member in archive.infolist())
    check_expansion(name, len(content), size)
    if size > limits.WORKBOOK_BYTES:
        raise InputError(
            f"{name}: the workbook unpacks to more than the limit of "
            f"{limits.WORKBOOK_BYTES:,} bytes. Save the sheet as CSV."
        )


def _values(results: Any, formulas: Any) -> _Sheet:
    for sheet in (results, formulas):
        sheet.reset_dimensions()  # Some writers declare too few rows, which would drop the rest.
    records = islice(zip(results.rows, formulas.rows, strict=True), _EXCEL_ROWS)
    sheet_values = []
    for cells, sources in records:
        record = list(map(_value, cells, sources))
        while record and record[-1] == "":  # Formatting alone can stretch a row to 16,384 cells.
            record.pop()
        sheet_values.append(record)
    return sheet_values


def _value(cell: Any, source: Any) -> Any:
    """What the user sees in a cell, as a type that JSON has."""
    value = cell.value
    if cell.data_type == "e":
        return BrokenCell(value)
    if value is None:
        uncomputed = source.data_type == "f" and cell.data_type == "n"
        return BrokenCell(source.value) if uncomputed else ""
    if isinstance(value, str):
        return value.replace("_x000D_", "")  # How Excel escapes the CR of a CRLF.
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value
