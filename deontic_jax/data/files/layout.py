"""How lines of text are laid out: their delimiter and header, or that they are a plain list."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.header import find_header, likeliest_header, width

_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"  # A table of one column has none: its commas belong to the text.
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)
_BULLET = re.compile(r"\W*(\d[\d.]*|\w|[ivx]+)?\W*")
_ROWS_AS_PROOF = 3

_Splits = dict[str, list[list[str]]]  # The first lines as records, under each delimiter.


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header_line: int  # Counted from 0.
    header: Sequence[str]

    @property
    def spaced(self) -> bool:
        """Whether the writer puts a space after each delimiter."""
        return {cell[0] for cell in self.header[1:] if cell} == {" "}


def detect_layout(head: list[str], columns: Columns, *, may_be_list: bool) -> Layout | None:
    """The layout of a file that starts with these lines, or None for a list."""
    head = [line[: limits.CELL_CHARACTERS] for line in head]  # Enough to tell, and quick.
    hint = _EXCEL_HINT.fullmatch(head[0])
    if hint:
        head = ["\n", *head[1:]]
    splits = {each: _split_head(head, each) for each in (hint[1] if hint else _DELIMITERS)}
    if not columns.required:  # Any line could be the header, so the rows must name the delimiter.
        splits = dict([max(splits.items(), key=lambda split: _evenness(split[1]))])
    layout = _find_layout(splits, columns)
    if may_be_list and not hint and not _is_table(layout, splits):
        return None
    return layout or _likeliest_layout(splits, columns)


def _split_head(head: list[str], delimiter: str) -> list[list[str]]:
    """The record that starts on each line, so that a stray quote in a title spoils no other."""
    records = []
    for start, line in enumerate(head):
        spaced = f'{delimiter} "' in line
        reader = csv.reader(head[start:], delimiter=delimiter, skipinitialspace=spaced)
        try:
            record = next(reader)[: limits.COLUMNS + 1]
        except csv.Error:
            record = []
        if spaced:  # Skipping the spaces finds the quotes, but the spaces are evidence too.
            record[1:] = [f" {cell}" for cell in record[1:]]
        records.append(record)
    return records


def _evenness(records: list[list[str]]) -> tuple[int, int]:
    """The most records that have the same number of cells, two or more, and that number."""
    counts = Counter(len(record) for record in records if len(record) > 1)
    return max(((count, length) for length, count in counts.items()), default=(0, 0))


def _find_layout(splits: _Splits, columns: Columns) -> Layout | None:
    layouts = [
        Layout(delimiter if len(records[line]) > 1 else _NO_DELIMITER, line, records[line])
        for delimiter, records in splits.items()
        if (line := find_header(records, columns)) is not None
    ]
    if not layouts:
        return None
    top = min(layout.header_line for layout in layouts)

    def merit(layout: Layout) -> tuple[bool, int, int]:
        # Under a wrong delimiter, a one-word title passes for the header just below it.
        near_top = not any(map(width, splits[next(iter(splits))][top + 1 : layout.header_line]))
        return near_top, len(columns.present(layout.header)), len(layout.header)

    return max(layouts, key=merit)


def _likeliest_layout(splits: _Splits, columns: Columns) -> Layout:
    layouts = [
        Layout(delimiter, line := likeliest_header(records, columns), records[line])
        for delimiter, records in splits.items()
    ]

    def merit(layout: Layout) -> tuple[int, int, tuple[int, int]]:
        header = layout.header
        return len(columns.present(header)), width(header), _evenness(splits[layout.delimiter])

    return max(layouts, key=merit)


def _is_table(layout: Layout | None, splits: _Splits) -> bool:
    """Tells a table from a list, in which a line may well hold a comma or the word "action"."""
    if layout is None:
        return any(_is_grid(each) or _has_heading(by, each) for by, each in splits.items())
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


def _has_heading(delimiter: str, records: list[list[str]]) -> bool:
    """Whether a line, perhaps below a title, heads rows that are tabbed or have numbers for ids."""
    filled = list(itertools.dropwhile(lambda record: width(record) < 2, filter(width, records)))
    if len(filled) < 2 or _BULLET.fullmatch(filled[0][0]):
        return False
    below = filled[1 : 1 + _ROWS_AS_PROOF]
    is_even = all(len(record) == len(filled[0]) for record in below)
    return is_even and (delimiter == "\t" or all(record[0].isdecimal() for record in below))
