"""Rows as a table, CSV, JSON, a workbook or Parquet."""

import csv
import io
import itertools
import json
import math
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TextIO

from deontic_jax.cli.terminal import UNPRINTABLE, printable
from deontic_jax.data.chunks import chunks
from deontic_jax.data.formulas import defused
from deontic_jax.errors import InputError

Rows = Iterable[Mapping[str, Any]]

_NARROWEST_WRAP, _WIDEST_WRAP = 14, 120
_COLUMN_GAP = 3
_OFTEN_BLANK = ("problem", "who", "when", "unless", "evidence")  # A table then leaves them out.
_EXCEL_WHOLE = 10**15  # Excel rounds whole numbers from here on.
_PAGE = 256  # Rows that are held before they are printed.


def _write_jsonl(rows: Rows, file: TextIO) -> None:
    for row in rows:
        print(_json(row), file=file, flush=True)


def _write_json(rows: Rows, file: TextIO) -> None:
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace") as spool:
        spool.writelines(f"{',' if n else ''}\n{_json(row)}" for n, row in enumerate(rows))
        spool.seek(0)
        file.writelines(itertools.chain(["["], spool, ["\n]\n"]))


def write_csv(rows: Rows, file: TextIO, delimiter: str = ",", for_excel: bool = False) -> None:
    """Spools the rows to disk, since the header must name keys that any later row may add.

    Excel needs a byte-order mark to show accents. Other programs may not expect one, so a file in
    ASCII has none.
    """
    names: dict[str, None] = {}
    is_ascii = True
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        for row in rows:
            names.update(dict.fromkeys(row))
            cells = [_csv_cell(row.get(name)) for name in names]
            is_ascii = is_ascii and all(map(str.isascii, cells))
            print(json.dumps(cells), file=spool)
        spool.seek(0)
        if for_excel and not (is_ascii and all(map(str.isascii, names))):
            file.write("\ufeff")
        header = [list(map(_csv_cell, names))] if names else []
        filled = (cells + [""] * (len(names) - len(cells)) for cells in map(json.loads, spool))
        shown = printable if file.isatty() else str
        lines = (map(shown, cells) for cells in itertools.chain(header, filled))
        csv.writer(file, delimiter=delimiter).writerows(lines)


def _csv_cell(value: Any) -> str:
    value = _plain(value)
    return defused(value if isinstance(value, str) else "" if value is None else _json(value))


def _write_table(rows: Rows, file: TextIO) -> None:
    """In pages, each with its own header and widths."""
    for number, page in enumerate(chunks(rows, _PAGE)):
        file.write("\n" if number else "")
        _write_page(page, file)
        file.flush()


def _write_page(rows: Rows, file: TextIO) -> None:
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = [{name: _table_cell(_plain(value)) for name, value in row.items()} for row in rows]
    names = list(dict.fromkeys(name for row in shown for name in row))
    names = [n for n in names if n not in _OFTEN_BLANK or any(row.get(n) for row in shown)]
    if not names:
        return
    columns = [[printable(name), *(row.get(name, "") for row in shown)] for name in names]
    longest = [max(map(cell_len, "\n".join(column).split("\n"))) or 1 for column in columns]
    gaps = _COLUMN_GAP * (len(names) - 1)
    widths = _fit(longest, shutil.get_terminal_size().columns - gaps if file.isatty() else math.inf)

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, width in zip(columns, widths, strict=True):
        table.add_column(Text(column[0]), overflow="fold", max_width=width)
    for cells in zip(*(column[1:] for column in columns), strict=True):
        table.add_row(*map(Text, cells))
    # Given too little room, rich drops whole columns, so it is always given enough.
    console = Console(file=file, width=sum(widths) + gaps, height=1, force_terminal=file.isatty())
    with console.capture() as capture:
        console.print(table)
    file.writelines(f"{line.rstrip()}\n" for line in capture.get().splitlines())


def _fit(longest: list[int], room: float) -> list[int]:
    """Column widths that fill the room by wrapping the widest columns, down to a floor."""
    wrap = _WIDEST_WRAP
    while wrap > _NARROWEST_WRAP and sum(min(width, wrap) for width in longest) > room:
        wrap -= 1
    return [min(width, wrap) for width in longest]


def _table_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, dict):
        return ", ".join(f"{printable(key)}: {_table_cell(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ("\n" if value and isinstance(value[0], dict) else ", ").join(
            map(_table_cell, value)
        )
    return printable(str(value))


def _json(value: Any) -> str:
    text = json.dumps(_plain(value), ensure_ascii=False)
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _plain(value: Any) -> Any:
    """A value in the types that JSON has: arrays become lists, and NaN becomes None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def _as_xlsx(rows: Rows) -> bytes:
    import xlsxwriter

    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for x, (name, cells) in enumerate(_columns(rows).items()):
            for y, cell in enumerate([_text(name), *cells]):
                if isinstance(cell, str) or type(cell) is int and abs(cell) >= _EXCEL_WHOLE:
                    failed = sheet.write_string(y, x, str(cell))  # Never a formula or a link.
                else:
                    failed = sheet.write(y, x, cell)
                if failed:
                    raise InputError(
                        f"Row {y + 1} of {name!r} does not fit in a workbook, which holds "
                        "1,048,576 rows and 32,767 characters a cell. Write CSV or Parquet."
                    )
    return content.getvalue()


def _as_parquet(rows: Rows) -> bytes:
    import pyarrow.parquet

    arrays = {}
    for name, cells in _columns(rows).items():
        try:
            arrays[_text(name)] = pyarrow.array(cells)
        except (pyarrow.ArrowException, OverflowError):  # A column has one type.
            arrays[_text(name)] = pyarrow.array([None if x is None else _text(x) for x in cells])
    pyarrow.parquet.write_table(pyarrow.table(arrays), content := io.BytesIO())
    return content.getvalue()


def _columns(rows: Rows) -> dict[str, list[Any]]:
    """Lists and objects become JSON."""
    plain = [_plain(row) for row in rows]
    names = dict.fromkeys(name for row in plain for name in row)
    return {name: [_scalar(row.get(name)) for row in plain] for name in names}


def _scalar(value: Any) -> Any:
    return value if isinstance(value, int | float | None) else _text(value)


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else _json(value)
    return text.encode(errors="backslashreplace").decode()


PACKERS: dict[str, Callable[[Rows], bytes]] = {"xlsx": _as_xlsx, "parquet": _as_parquet}
WRITERS: dict[str, Callable[[Rows, TextIO], None]] = {
    "table": _write_table,
    "csv": write_csv,
    "tsv": partial(write_csv, delimiter="\t"),
    "jsonl": _write_jsonl,
    "json": _write_json,
}
