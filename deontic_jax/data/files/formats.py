"""Telling a file's format, and reading its rows whatever that is."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.decoding import decode, split_lines
from deontic_jax.data.files.delimited import read_delimited
from deontic_jax.data.files.json_records import read_json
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
    rows = _rows(source, columns)
    first = next(rows, None)
    if first is None:
        wanted = ", ".join(names[0] for names in columns.required) or "data"
        raise InputError(f"{source.name}: no rows, so it is empty. Give rows with {wanted}.")
    yield first
    yield from rows


def _rows(source: Source, columns: Columns) -> Iterator[Row]:
    """Trusts content before the extension, which is often wrong and on a pipe absent."""
    head, chunks = peek(read_bytes(source), 8)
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
