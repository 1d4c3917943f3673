"""The table in an Excel workbook, with each cell as its owner sees it.

Faster readers than openpyxl give a blank for a broken formula, and 7 for a cell that shows 007.
"""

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
from deontic_jax.data.files.header import body, find_header, likeliest_header, table_rows
from deontic_jax.data.files.rows import BrokenCell, Row, quoted
from deontic_jax.data.files.source import Content, Source
from deontic_jax.errors import InputError

_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})""")


def read_workbook(content: Content, source: Source, columns: Columns) -> Iterator[Row]:
    """Rows of the one visible sheet that has the required columns."""
    sheets, name = _sheets(io.BufferedReader(content), source.name), source.name
    heads = {
        title: [list(map(str, record)) for record in records[: limits.LINES_TO_HEADER]]
        for title, records in sheets.items()
        if any(records[: limits.LINES_TO_HEADER])
    }
    found = {t: n for t, head in heads.items() if (n := find_header(head, columns)) is not None}
    if len(found) > 1:
        raise InputError(
            f"{name}: the sheets {', '.join(map(quoted, found))} all have the columns to read. "
            "Hide all but one, or save that one as a file of its own."
        )
    for title in islice(found or heads, 1):
        start = found[title] if found else likeliest_header(heads[title], columns)
        place = f"{name}, sheet {quoted(title)}" if len(heads) > 1 else name
        records = ((f"{place}, row {n}", record) for n, record in enumerate(sheets[title], 1))
        where, names = next(islice(records, start, None))[0], heads[title][start]
        yield from table_rows(names, body(where, names, records, source, columns), columns)


def _sheets(file: io.BufferedReader, name: str) -> dict[str, list[list[Any]]]:
    import openpyxl

    size = len(data := file.read(limits.WORKBOOK_BYTES + 1))
    try:
        if size <= limits.WORKBOOK_BYTES:  # An archive unpacks to no more than it declares.
            size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check_expansion(name, len(data), size)
        what = f"{name}: the workbook unpacks to more"
        limits.check(size, limits.WORKBOOK_BYTES, what, "bytes. Save the sheet as CSV")
        with warnings.catch_warnings(action="ignore"):  # They concern styles, not values.
            # openpyxl gives either results or formulas; a missing result shows only beside both.
            results, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only)
                for data_only in (True, False)
            )
            visible = (sheet for sheet in results.worksheets if sheet.sheet_state == "visible")
            return {s.title: list(_records(s, formulas[s.title], name)) for s in visible}
    except InputError:
        raise
    except Exception as error:  # On a damaged file, openpyxl raises whatever its parsers do.
        raise InputError(
            f"{name}: a damaged workbook, or a zip archive of another kind. "
            "Unpack it, or save it again as xlsx or CSV."
        ) from error


def _records(results: Any, formulas: Any, name: str) -> Iterator[list[Any]]:
    from openpyxl.cell.read_only import EMPTY_CELL
    from openpyxl.utils import column_index_from_string

    # openpyxl lists merged cells only of a workbook that it loads whole, at many times the memory.
    merged: dict[int, dict[int, int]] = {}  # Their last rows, by first row and column.
    for column, first, last in _MERGED_RANGE.findall(results._get_source().read()):
        merged.setdefault(int(first), {})[column_index_from_string(column.decode()) - 1] = int(last)
    for sheet in (results, formulas):
        sheet.reset_dimensions()  # Some writers declare too few rows, which would drop the rest.
    spans: dict[int, tuple[int, Any]] = {}  # A merged cell's last row and value, by column.
    size, what = 0, f"{name}, sheet {quoted(results.title)}: more cells"
    rows = islice(zip(results.rows, formulas.rows, strict=True), 1 << 20)
    for number, (cells, sources) in enumerate(rows, 1):
        limits.check(size := size + len(cells), limits.SHEET_CELLS, what, "cells. Save it as CSV")
        values = ((i, _value(c, sources[i])) for i, c in enumerate(cells) if c is not EMPTY_CELL)
        if filled := {index: value for index, value in values if value != ""}:
            filled |= {i: value for i, (last, value) in spans.items() if last >= number}
        spans |= {i: (last, filled[i]) for i, last in merged.get(number, {}).items() if i in filled}
        yield [filled.get(index, "") for index in range(max(filled, default=-1) + 1)]


def _value(cell: Any, source: Any) -> Any:
    value = cell.value
    if cell.data_type == "e" or (value, cell.data_type, source.data_type) == (None, "n", "f"):
        return BrokenCell(value or source.value)
    if isinstance(value, str):
        text = re.sub("_x(00[01][0-9A-F])_", lambda escape: chr(int(escape[1], 16)), value)
        return text.replace("\r\n", "\n")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else value
