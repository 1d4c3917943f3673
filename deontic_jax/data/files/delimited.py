"""CSV and its kin, and plain lists with one item a line."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.header import Header, find_header, likeliest_header, width
from deontic_jax.data.files.rows import Row, quoted
from deontic_jax.errors import InputError

_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"  # A table of one column has none: its commas belong to the text.
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header_line: int  # Counted from 0.
    header: Sequence[str]

    @property
    def spaced(self) -> bool:
        """Whether the writer puts a space after each delimiter."""
        return len(self.header) > 1 and all(cell[:1] in " " for cell in self.header[1:])


def read_delimited(
    lines: Iterator[str], name: str, columns: Columns, *, may_be_list: bool
) -> Iterator[Row]:
    """Rows of a table or, if `may_be_list` and the lines are no table, one row a line."""
    # The csv module has one limit for the whole process, so never lower it.
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    head = list(islice(lines, limits.LINES_TO_HEADER))
    if not head:
        return
    hint = _EXCEL_HINT.fullmatch(head[0])
    if hint:
        head[0] = "\n"
    splits = {each: _split_head(head, each) for each in (hint[1] if hint else _DELIMITERS)}
    layout = _find_layout(splits, columns)
    lines = chain(head, lines)
    if may_be_list and not _is_table(layout, splits):
        yield from _list_rows(lines, name, columns)
    elif any(map(str.strip, head)) or any(map(str.strip, lines)):
        yield from _table_rows(lines, name, columns, layout or _likeliest_layout(splits, columns))


def _split_head(head: list[str], delimiter: str) -> list[list[str]]:
    """The record that starts on each line, so that a stray quote in a title spoils no other."""
    records = []
    for start, line in enumerate(head):
        spaced = f'{delimiter} "' in line
        reader = csv.reader(head[start:], delimiter=delimiter, skipinitialspace=spaced)
        try:
            record = next(reader)
        except csv.Error:
            record = []
        records.append(
            [record[0], *(f" {cell}" for cell in record[1:])] if spaced and record else record
        )
    return records


def _find_layout(splits: dict[str, list[list[str]]], columns: Columns) -> _Layout | None:
    layouts = [
        _Layout(delimiter if len(records[line]) > 1 else _NO_DELIMITER, line, records[line])
        for delimiter, records in splits.items()
        if (line := find_header(records, columns)) is not None
    ]
    if not layouts:
        return None
    top = min(layout.header_line for layout in layouts)

    def merit(layout: _Layout) -> tuple[bool, int, int]:
        # Under a wrong delimiter, a one-word title passes for the header just below it.
        near_top = not any(map(width, splits[next(iter(splits))][top + 1 : layout.header_line]))
        return near_top, len(columns.present(layout.header)), len(layout.header)

    return max(layouts, key=merit)


def _likeliest_layout(splits: dict[str, list[list[str]]], columns: Columns) -> _Layout:
    layouts = [
        _Layout(delimiter, line := likeliest_header(records, columns), records[line])
        for delimiter, records in splits.items()
    ]
    return max(layouts, key=lambda each: (len(columns.present(each.header)), width(each.header)))


def _is_table(layout: _Layout | None, splits: dict[str, list[list[str]]]) -> bool:
    """Tells a table from a list, in which a line may well hold a comma or the word "action"."""
    if layout is None:
        return any(map(_is_grid, splits.values()))
    if layout.delimiter == _NO_DELIMITER:
        return not any(map(width, next(iter(splits.values()))[: layout.header_line]))
    records = splits[layout.delimiter]
    below = next(filter(width, records[layout.header_line + 1 :]), [])
    on_top = not any(map(width, records[: layout.header_line]))
    return (on_top and not layout.spaced) or len(below) == len(layout.header)


def _is_grid(records: list[list[str]]) -> bool:
    """Whether lines split evenly, under a first one that does not read as a sentence."""
    filled = list(filter(width, records))
    if len(filled) < 2 or width(filled[0]) < 2:
        return False
    is_prose = any(cell.startswith(" ") or cell.endswith(".") for cell in filled[0])
    return not is_prose and len(filled[1]) == len(filled[0])


def _list_rows(lines: Iterator[str], name: str, columns: Columns) -> Iterator[Row]:
    column = columns.required[0][0]
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield Row(f"{name}, line {number}", {column: line[:-1]}, {column: column})


def _table_rows(
    lines: Iterator[str], name: str, columns: Columns, layout: _Layout
) -> Iterator[Row]:
    records = _records(islice(lines, layout.header_line, None), name, layout)
    header = Header(*next(records), columns)
    required = {header.located.get(name) for names in columns.required for name in names}
    fewest = max((i + 1 for i, name in enumerate(header.names) if name in required), default=0)
    named = max((i + 1 for i, name in enumerate(header.names) if name.strip()), default=0)
    most = None
    for where, record in records:
        if header.is_filler(record):
            continue
        most = most or max(len(record), len(header.names))  # Some end each row with a delimiter.
        if len(record) < fewest:
            raise InputError(
                f"{where}: only {len(record)} of the header's {named} cells, in "
                f"{quoted(layout.delimiter.join(record))}. Complete or remove the row, and put "
                "double quotes around a cell that holds a line break."
            )
        if len(record) > most or _spills(record, named, len(header.names)):
            raise InputError(
                f"{where}: {len(record)} cells, but the header has {named}. Put straight "
                f"double quotes around a cell that holds {layout.delimiter!r}."
            )
        yield header.row(where, record)


def _spills(record: list[str], named: int, header_length: int) -> bool:
    """Whether a split cell pushed others past the last named column, even if only blank ones."""
    pushed = record[named:] if len(record) <= header_length else record[1:]
    return width(record[header_length:]) > 0 or any(
        cell.startswith(" ") and cell.strip() for cell in pushed
    )


def _records(lines: Iterator[str], name: str, layout: _Layout) -> Iterator[tuple[str, list[str]]]:
    """Each record with its place, numbered as a spreadsheet would show it."""
    consumed: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            yield line

    reader = csv.reader(
        remembered(), delimiter=layout.delimiter, skipinitialspace=layout.spaced, strict=True
    )
    for number in count(layout.header_line + 1):
        where = f"{name}, row {number}"
        consumed.clear()
        try:
            record = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            record = _unescaped_record(consumed, layout, where, error)
        yield where, record


def _unescaped_record(lines: list[str], layout: _Layout, where: str, error: csv.Error) -> list[str]:
    """Reads a line whose writer escaped nothing, as in `"No," he said`, if it has one reading."""
    if "field limit" in str(error):
        raise InputError(
            f"{where}: a cell is longer than the limit of {limits.CELL_CHARACTERS:,} characters. "
            "Shorten it, or close the quote that it opens."
        ) from None
    cells = lines[0][:-1].split(layout.delimiter)
    paired = all(cell.count('"') % 2 == 0 for cell in cells)
    if len(lines) > 1 or len(cells) != len(layout.header) or not paired:
        raise InputError(
            f"{where}: a quote is not closed, or text follows its closing quote. Close it at the "
            'end of the cell, and write a quote within a quoted cell twice ("").'
        ) from None
    return [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", cell) for cell in cells]
