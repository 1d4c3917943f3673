"""Rows as a table, CSV or JSON."""

import csv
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
_PAGE = 256  # Rows that are held before they are printed.


def _write_jsonl(rows: Rows, file: TextIO) -> None:
    for row in rows:
        print(_json(row), file=file, flush=True)


def _write_json(rows: Rows, file: TextIO) -> None:
    file.write("[")
    for index, row in enumerate(rows):
        file.write(f"{',' if index else ''}\n{_json(row)}")
    file.write("\n]\n")


def _write_csv(rows: Rows, file: TextIO, delimiter: str = ",") -> None:
    """Spools the rows to disk, since the header must name keys that any later row may add."""
    names: dict[str, None] = {}
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        for row in rows:
            names.update(dict.fromkeys(row))
            print(json.dumps([_csv_cell(row.get(name)) for name in names]), file=spool)
        spool.seek(0)
        header = [list(map(_csv_cell, names))] if names else []
        filled = (cells + [""] * (len(names) - len(cells)) for cells in map(json.loads, spool))
        _write_cells(itertools.chain(header, filled), file, delimiter)


def stream_csv(rows: Rows, file: TextIO) -> None:
    """The first page of rows sets the header."""
    names: dict[str, None] = {}
    for page in chunks(rows, _PAGE):
        found = dict.fromkeys(name for row in page for name in row)
        if not names:
            names = found
            _write_cells([map(_csv_cell, names)], file)
        if late := [name for name in found if name not in names]:
            raise InputError(
                f"A later row adds the column {late[0]!r}, and the header is already printed. "
                "Use --output FILE or --format jsonl."
            )
        _write_cells(([_csv_cell(row.get(name)) for name in names] for row in page), file)


def _write_cells(rows: Iterable[Iterable[str]], file: TextIO, delimiter: str = ",") -> None:
    shown = printable if file.isatty() else str
    csv.writer(file, delimiter=delimiter).writerows(map(shown, cells) for cells in rows)
    file.flush()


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


WRITERS: dict[str, Callable[[Rows, TextIO], None]] = {
    "table": _write_table,
    "csv": _write_csv,
    "tsv": partial(_write_csv, delimiter="\t"),
    "jsonl": _write_jsonl,
    "json": _write_json,
}
