"""The one way that rows and notes are printed."""

import argparse
import csv
import io
import itertools
import json
import math
import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from deontic_jax.data.files import with_results
from deontic_jax.errors import InputError
from deontic_jax.pipelines.chunks import chunks

__all__ = ["note", "output_format", "with_results", "write_rows"]

_Rows = Iterable[Mapping[str, Any]]

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_BINARY_SUFFIXES = (".xlsx", ".xls", ".gz", ".zip", ".parquet")
# Controls but the line feed, line separators, overrides of text direction, and half characters.
_UNPRINTABLE = re.compile(r"[\x00-\t\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")
_NARROWEST_WRAP, _WIDEST_WRAP = 14, 120
_COLUMN_GAP = 3
_TABLE_FILE = re.compile(r"\.(csv|tsv|xlsx|txt)(\.gz)?$", re.IGNORECASE)
_PAGE = 256  # Rows that are held before they are printed.


def write_rows(rows: _Rows, args: argparse.Namespace) -> None:
    """Writes rows where and how the output flags say. A bad path fails before any row is made."""
    chosen = output_format(args)
    write = _WRITERS[chosen]
    if args.output not in (None, "-"):
        with _output_file(args.output) as file:
            write(rows, file)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):  # Data is UTF-8; a table is for this terminal.
        encoding = sys.stdout.encoding if chosen == "table" else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    # The records of a JSON file may each bring new keys; a table's rows share one header.
    if chosen == "csv" and _TABLE_FILE.search(str(getattr(args, "file", ""))):
        write = _stream_csv
    try:
        write(rows, sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python flushes again at exit, so redirect that.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def output_format(args: argparse.Namespace) -> str:
    """One of table, csv, tsv, jsonl and json."""
    suffix = Path(args.output or "").suffix.lower()
    if suffix in _BINARY_SUFFIXES:
        raise InputError(f"{args.output}: cannot write {suffix} files. Use .csv or .jsonl.")
    return args.format or _FORMAT_OF_SUFFIX.get(suffix, "table")


def note(text: str) -> None:
    """Tells the user something on standard error, apart from the results."""
    print(_printable(text), file=sys.stderr, flush=True)


@contextmanager
def _output_file(name: str) -> Iterator[TextIO]:
    """Opens a draft beside the file, which takes its place only once it is complete."""
    path = Path(name).expanduser()
    try:
        is_device = path.exists() and not path.is_file()  # Such as /dev/null: never replace it.
        if path.is_file():
            path.open("a").close()  # Replacing it would get round its write protection.
        target = Path(os.path.realpath(path))
        draft = path if is_device else target.with_name(f".{uuid.uuid4().hex}.part")
        file = draft.open("w", encoding="utf-8", errors="backslashreplace", newline="")
    except OSError as error:
        raise InputError(
            f"{name}: cannot be written ({error.strerror}). "
            "Name a file in a folder that exists and that you may write to."
        ) from None
    if is_device:
        with file:
            yield file
        return
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _write_jsonl(rows: _Rows, file: TextIO) -> None:
    for row in rows:
        print(_json(row), file=file, flush=True)


def _write_json(rows: _Rows, file: TextIO) -> None:
    file.write("[")
    for index, row in enumerate(rows):
        file.write(f"{',' if index else ''}\n{_json(row)}")
    file.write("\n]\n")


def _write_csv(rows: _Rows, file: TextIO, delimiter: str = ",") -> None:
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


def _stream_csv(rows: _Rows, file: TextIO) -> None:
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
    shown = _printable if file.isatty() else str
    csv.writer(file, delimiter=delimiter).writerows(map(shown, cells) for cells in rows)
    file.flush()


def _csv_cell(value: Any) -> str:
    value = _plain(value)
    if not isinstance(value, str):
        return "" if value is None else _json(value)
    # An apostrophe makes a spreadsheet show a formula instead of running it.
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def _write_table(rows: _Rows, file: TextIO) -> None:
    """In pages, each with its own header and widths."""
    for number, page in enumerate(chunks(rows, _PAGE)):
        file.write("\n" if number else "")
        _write_page(page, file)
        file.flush()


def _write_page(rows: _Rows, file: TextIO) -> None:
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = [{name: _table_cell(_plain(value)) for name, value in row.items()} for row in rows]
    names = list(dict.fromkeys(name for row in shown for name in row))
    if "problem" in names and not any(row.get("problem") for row in shown):
        names.remove("problem")
    if not names:
        return
    columns = [[_printable(name), *(row.get(name, "") for row in shown)] for name in names]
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
        return ", ".join(f"{_printable(key)}: {_table_cell(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ("\n" if value and isinstance(value[0], dict) else ", ").join(
            map(_table_cell, value)
        )
    return _printable(str(value))


def _json(value: Any) -> str:
    text = json.dumps(_plain(value), ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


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


def _printable(text: str) -> str:
    """Spells out the characters that would steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


_WRITERS: dict[str, Callable[[_Rows, TextIO], None]] = {
    "table": _write_table,
    "csv": _write_csv,
    "tsv": partial(_write_csv, delimiter="\t"),
    "jsonl": _write_jsonl,
    "json": _write_json,
}
