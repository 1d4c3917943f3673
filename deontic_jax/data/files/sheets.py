"""An xlsx file's visible sheets, with each cell as its owner sees it."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from deontic_jax.data.files import limits
from deontic_jax.data.files.rows import BrokenCell, quoted
from deontic_jax.data.files.source import check_expansion, peek
from deontic_jax.errors import InputError

_EXCEL_ROWS = 1 << 20
_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})""")
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")


class Sheet(NamedTuple):
    records: list[list[Any]]
    merged: dict[int, dict[int, int]]  # A merged cell's last row, by its first and its column.


def load_sheets(chunks: Iterator[bytes], name: str) -> dict[str, Sheet]:
    import openpyxl

    content, _ = peek(chunks, limits.WORKBOOK_BYTES + 1)
    try:
        _check_size(content, name)
        with warnings.catch_warnings(action="ignore"):  # They concern styles, not values.
            # openpyxl gives either results or formulas; a missing result shows only beside both.
            results, formulas = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
                for data_only in (True, False)
            )
            return {
                sheet.title: Sheet(_records(sheet, formulas[sheet.title], name), _merged(sheet))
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


def _records(results: Any, formulas: Any, name: str) -> list[list[Any]]:
    from openpyxl.cell.read_only import EMPTY_CELL

    for sheet in (results, formulas):
        sheet.reset_dimensions()  # Some writers declare too few rows, which would drop the rest.
    records, size = [], 0
    for cells, sources in islice(zip(results.rows, formulas.rows, strict=True), _EXCEL_ROWS):
        if (size := size + len(cells)) > limits.SHEET_CELLS:
            raise InputError(
                f"{name}, sheet {quoted(results.title)}: more cells than the limit of "
                f"{limits.SHEET_CELLS:,}. Delete the unused columns, or save it as CSV."
            )
        # Formatting alone can stretch a row to 16,384 cells.
        values = {i: _value(c, sources[i]) for i, c in enumerate(cells) if c is not EMPTY_CELL}
        filled = {index: value for index, value in values.items() if value != ""}
        record: list[Any] = [""] * (max(filled, default=-1) + 1)
        for index, value in filled.items():
            record[index] = value
        records.append(record)
    return records


def _merged(sheet: Any) -> dict[int, dict[int, int]]:
    """openpyxl tells this only of a workbook that it loads whole, at many times the memory."""
    from openpyxl.utils import column_index_from_string

    merged: dict[int, dict[int, int]] = {}
    for column, first, last in _MERGED_RANGE.findall(sheet._get_source().read()):
        merged.setdefault(int(first), {})[column_index_from_string(column.decode()) - 1] = int(last)
    return merged


def _value(cell: Any, source: Any) -> Any:
    """What the user sees in a cell, as a type that JSON has."""
    value = cell.value
    if cell.data_type == "e":
        return BrokenCell(value)
    if value is None:
        uncomputed = source.data_type == "f" and cell.data_type == "n"
        return BrokenCell(source.value) if uncomputed else ""
    if isinstance(value, str):
        text = _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), value)
        return text.replace("\r\n", "\n")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value
