"""Telling a file's format, and reading its rows whatever that is."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.delimited import find_layout, read_delimited
from deontic_jax.data.files.json_records import read_json
from deontic_jax.data.files.parquet import read_parquet
from deontic_jax.data.files.rows import Row
from deontic_jax.data.files.source import Content, Source, opened
from deontic_jax.data.files.workbook import read_workbook
from deontic_jax.errors import InputError

IsText = Callable[[list[str]], bool]  # From a file's first lines, whether to give it whole.

_BINARY = {b"PK\x03\x04": read_workbook, b"PAR1\x15": read_parquet}
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    (b"ARROW1\0", b"\xff\xff\xff\xff"): "an Arrow file",
    (b"%PDF-", b"{\\rtf"): "a PDF or rich text",
    (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "an archive other than gzip",
}
_SAVE_AS = "Save it as CSV, JSON Lines, xlsx or Parquet."
_JSON_SUFFIXES, _TABLE_SUFFIXES = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv", ".xlsx")
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*([{[]\s*"|"|\]\s*$))')
_MARKDOWN_TABLE = re.compile(r"(?=.*\|)[\s|:]*+-[\s|:-]*")  # The line below its header.
_MARKER = re.compile(r"\W*|\W*(\d[\d.]*|\w|[ivx]+)[.)]")  # Word processors put a tab after one.


def read_rows(
    source: Source | str | Path,
    required: Sequence[str | tuple[str, ...]],
    optional: Sequence[str] = (),
) -> Iterator[Row]:
    """The rows of a CSV, TSV, JSON, JSON Lines, xlsx, Parquet or text file, which may be gzipped.

    Args:
        source: The file, or "-" for standard input.
        required: Columns that must be there, though they may be blank. A tuple asks for any one
            of its names.
        optional: Other columns that `Row.text` should find.

    Raises:
        InputError: While iterating, if the file is broken or ambiguous, or has no rows.
    """
    source = Source.of(source)
    yield from _read(source, Columns(required, optional, source.columns), lambda _: False)


def read_text_or_rows(source: Source, column: str) -> str | Iterator[Row]:
    """The whole text of a document, which may hold tables, or the rows of a table with `column`."""
    columns = Columns([column], [], source.columns)

    def is_document(head: list[str]) -> bool:
        if source.suffix in (".md", ".markdown") or any(map(_MARKDOWN_TABLE.fullmatch, head)):
            return True
        layout = any(map(str.strip, head)) and find_layout(head, columns, may_be_list=True)
        return not layout or not columns.fit(layout[2]) and bool(_MARKER.fullmatch(layout[2][0]))

    return read_file(source, columns, is_document)


def read_file(source: Source, columns: Columns, is_text: IsText) -> str | Iterator[Row]:
    first = next(parts := _read(source, columns, is_text))
    return first if isinstance(first, str) else chain([first], parts)


def _read(source: Source, columns: Columns, is_text: IsText) -> Iterator[Any]:
    last = None
    with opened(source) as content:
        for last in _parts(content, source, columns, is_text):
            yield last
    if last is None:
        wanted = ", ".join(names[0] for names in columns.required) or "data"
        raise InputError(f"{source.name}: no rows, so it is empty. Give rows with {wanted}.")
    columns.check_seen(last)


def _parts(content: Content, source: Source, columns: Columns, is_text: IsText) -> Iterator[Any]:
    """Trusts content before the extension, which is often wrong and on a pipe absent."""
    name = source.name
    for magic, read in _BINARY.items():
        if content.head.startswith(magic):
            return read(content, source, columns)
    for start_bytes, kind in _UNSUPPORTED.items():
        if content.head.startswith(start_bytes):
            raise InputError(f"{name}: this is {kind}. {_SAVE_AS}")
    file = content.text()
    chunks = map(_cleaned, iter(lambda: file.read(limits.CHUNK_CHARACTERS), ""))
    start = next(chunks, "")
    if source.suffix in _JSON_SUFFIXES or _JSON_START.match(start):
        return read_json(chain([start], chunks), name, columns)
    lines = _lines(start, file, name)
    lines = chain(head := list(islice(lines, limits.LINES_TO_HEADER)), lines)
    if source.suffix in _TABLE_SUFFIXES or not is_text(head):
        return read_delimited(lines, source, columns)
    whole, remedy = io.StringIO(), "characters for a document. Split it"
    for line in lines:
        whole.write(line)
        limits.check(whole.tell(), limits.DOCUMENT_CHARACTERS, f"{name}: longer", remedy)
    if not whole.getvalue().strip():
        raise InputError(f"{name}: it is empty. Give a file with text in it.")
    return iter([whole.getvalue()])


def _lines(start: str, file: io.TextIOWrapper, name: str) -> Iterator[str]:
    """Each ends in a line feed."""
    rest = map(_cleaned, iter(lambda: file.readline(limits.LINE_CHARACTERS + 1), ""))
    for number, line in enumerate(chain(io.StringIO(start + next(rest, "")), rest), 1):
        if "\0" in line:
            raise InputError(f"{name}, line {number}: a zero byte, so this is not text.")
        if len(line := line.removesuffix("\n")) > limits.LINE_CHARACTERS:
            what, remedy = f"{name}, line {number}: longer", "characters. Give each row a line"
            limits.check(len(line), limits.LINE_CHARACTERS, what, remedy)
        yield f"{line}\n"


def _cleaned(text: str) -> str:
    """Joined files have byte-order marks in the middle, and DOS ends a file with Ctrl-Z."""
    return text.replace("\ufeff", "").replace("\x1a", "")
