"""CSV and its kin, and plain lists with one item a line."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import chain, islice

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.header import Header
from deontic_jax.data.files.layout import Layout, detect_layout
from deontic_jax.data.files.quoting import read_records
from deontic_jax.data.files.rows import Row, quoted
from deontic_jax.data.files.shape import Shape
from deontic_jax.errors import InputError

log = logging.getLogger(__name__)

_MARKDOWN_FENCE = re.compile(r"```\w*\n")  # Left by copying a table from a chat.


def read_delimited(
    lines: Iterator[str], name: str, columns: Columns, *, may_be_list: bool
) -> Iterator[Row]:
    """Rows of a table or, if `may_be_list` and the lines are no table, one row a line."""
    # The csv module has one limit for the whole process, so never lower it.
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    lines = ("\n" if _MARKDOWN_FENCE.fullmatch(line) else line for line in lines)
    head = list(islice(lines, limits.LINES_TO_HEADER))
    if not any(map(str.strip, head)):
        if any(map(str.strip, lines)):
            raise InputError(f"{name}: the first {len(head)} lines are blank. Remove them.")
        return
    layout = detect_layout(head, columns, may_be_list=may_be_list)
    if layout is None:
        yield from _list_rows(chain(head, lines), name, columns)
    else:
        yield from _table_rows(chain(head, lines), name, columns, layout)


def _list_rows(lines: Iterator[str], name: str, columns: Columns) -> Iterator[Row]:
    if header := columns.mapped_to(columns.required[0][0]):  # It may be meant for another file.
        log.warning("%s has no header %s, so each of its lines is an item.", name, quoted(header))
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield columns.lone_row(f"{name}, line {number}", line[:-1])


def _table_rows(lines: Iterator[str], name: str, columns: Columns, layout: Layout) -> Iterator[Row]:
    records = read_records(islice(lines, layout.header_line, None), name, layout)
    header = Header(*next(records), columns)
    shape = Shape(header, columns, layout.delimiter)
    for where, record in records:
        if not header.is_filler(where, record):
            shape.check(where, record)
            yield header.row(where, record)
