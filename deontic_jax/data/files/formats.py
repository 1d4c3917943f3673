"""Telling a file's format, and reading its rows whatever that is."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, tee
from pathlib import Path

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.decoding import decode, split_lines
from deontic_jax.data.files.delimited import read_delimited
from deontic_jax.data.files.json_records import read_json
from deontic_jax.data.files.prose import is_document, whole_text
from deontic_jax.data.files.rows import Row
from deontic_jax.data.files.source import Source, peek, read_bytes
from deontic_jax.data.files.workbook import read_workbook
from deontic_jax.errors import InputError

_ZIP_MAGIC = b"PK\x03\x04"
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
}
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*(\{\s*"|"|\]\s*$))')


def read_rows(
    source: Source | str | Path,
    required: Sequence[str | tuple[str, ...]],
    optional: Sequence[str] = (),
) -> Iterator[Row]:
    """The rows of a CSV, TSV, JSON, JSON Lines, xlsx or text file, which may be gzipped.

    Args:
        source: The file, or "-" for standard input.
        required: Columns that must be there, though they may be blank. A tuple asks for any one
            of its names.
        optional: Other columns that `Row.text` should find.

    Raises:
        InputError: While iterating, if the file is broken or ambiguous, or has no rows.
    """
    source = Source.of(source)
    columns = Columns(required, optional, source.columns)
    columns.check_names(source.columns)
    yield from _some(_rows(read_bytes(source), source, columns), source, columns)


def read_text_or_rows(source: Source, column: str) -> str | Iterator[Row]:
    """The whole text of a document, or else the rows of a table that has `column`."""
    columns = Columns([column], [], source.columns)
    columns.check_names(source.columns)
    head, chunks = peek(read_bytes(source), 8)
    if source.suffix not in _TABLE_SUFFIXES and not head.startswith((_ZIP_MAGIC, *_UNSUPPORTED)):
        chunks, copy = tee(chunks)
        text = decode(copy, source)
        start = next(text, "")
        lines = split_lines(chain([start], text), source.name)
        top = list(islice(lines, limits.LINES_TO_HEADER))
        if not _JSON_START.match(start) and is_document(top, source.suffix, columns):
            return whole_text(chain(top, lines), source.name)
    return _some(_rows(chunks, source, columns), source, columns)


def _some(rows: Iterator[Row], source: Source, columns: Columns) -> Iterator[Row]:
    first = next(rows, None)
    if first is None:
        wanted = ", ".join(names[0] for names in columns.required) or "data"
        raise InputError(f"{source.name}: no rows, so it is empty. Give rows with {wanted}.")
    yield first
    yield from rows


def _rows(chunks: Iterator[bytes], source: Source, columns: Columns) -> Iterator[Row]:
    """Trusts content before the extension, which is often wrong and on a pipe absent."""
    head, chunks = peek(chunks, 8)
    if head.startswith(_ZIP_MAGIC):
        return read_workbook(chunks, source.name, columns)
    for magic, kind in _UNSUPPORTED.items():
        if head.startswith(magic):
            raise InputError(f"{source.name}: this is {kind}. Save it as CSV, JSON Lines or xlsx.")
    text = decode(chunks, source)
    start = next(text, "")
    text = chain([start], text)
    if source.suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(start):
        return read_json(text, source.name, columns)
    may_be_list = len(columns.required) == 1 and source.suffix not in (".csv", ".tsv", ".xlsx")
    lines = split_lines(text, source.name)
    return read_delimited(lines, source.name, columns, may_be_list=may_be_list)
