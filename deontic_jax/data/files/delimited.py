"""CSV and its kin, read by the csv module, and plain lists with one item a line.

The module's own sniffer fails below a title, so the delimiter is the one that shows our header.
"""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, dropwhile, islice

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns, fold
from deontic_jax.data.files.header import (
    Records,
    body,
    find_header,
    likeliest_header,
    table_rows,
    width,
)
from deontic_jax.data.files.rows import Row, quoted
from deontic_jax.data.files.source import Source
from deontic_jax.errors import InputError

log = logging.getLogger(__name__)

Layout = tuple[str, int, list[str]]  # The delimiter, the lines above the header, and the header.

_NO_DELIMITER = "\x1f"  # A table of one column has none: its commas belong to the text.
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\n")  # Left by copying a table from a chat.
_BULLET = re.compile(r"\W*(\d[\d.]*|\w|[ivx]+)?\W*")
_SENTENCE_START, _SENTENCE_END = re.compile(r"[A-Z].*[a-z]"), re.compile(r" [a-z].*[.!?]")
_VERDICTS = ("true", "false", "moral", "immoral", "complies", "violates")


def read_delimited(lines: Iterator[str], source: Source, columns: Columns) -> Iterator[Row]:
    """Rows of a table or, where one column is enough and the lines are no table, one a line."""
    lines = ("\n" if _FENCE.fullmatch(line) else line for line in lines)
    head, name = list(islice(lines, limits.LINES_TO_HEADER)), source.name
    if not width(head):
        if any(map(str.strip, lines)):
            raise InputError(f"{name}: the first {len(head)} lines are blank. Remove them.")
        return
    may_be_list = len(columns.required) == 1 and source.suffix not in (".csv", ".tsv", ".xlsx")
    lines = chain(head, lines)
    if layout := find_layout(head, columns, may_be_list):
        records = _records(islice(lines, layout[1], None), source, layout)
        where, names = next(records)
        records = body(where, names, records, source, columns)
        yield from table_rows(names, _aligned(records, names, layout[0], source, columns), columns)
        return
    if header := columns.mapped.get(columns.required[0][0]):  # It may be meant for another file.
        log.warning("%s has no header %s, so each of its lines is an item.", name, quoted(header))
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield columns.lone_row(f"{name}, line {number}", line[:-1], bare=True)


def find_layout(head: list[str], columns: Columns, may_be_list: bool) -> Layout | None:
    """How a file that starts with these lines is laid out, or None if it is a list."""
    # The csv module has one limit for the whole process, so never lower it.
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    hint = _EXCEL_HINT.fullmatch(head[0])
    head = [line[: limits.CELL_CHARACTERS] for line in ["\n" if hint else head[0], *head[1:]]]
    splits = {by: _split(head, by) for by in (hint[1] if hint else ",\t;|")}
    if not columns.required:  # Any line could be the header, so the rows must name the delimiter.
        splits = dict([max(splits.items(), key=lambda split: _evenness(split[1]))])
    tops = {by: n for by, each in splits.items() if (n := find_header(each, columns)) is not None}
    may_be_list = may_be_list and not hint
    if not tops and may_be_list and not any(_is_grid(*split) for split in splits.items()):
        return None
    lines = tops or {by: likeliest_header(each, columns) for by, each in splits.items()}

    def merit(by: str) -> tuple[object, ...]:
        # Under a wrong delimiter, a one-word title passes for the header just below it.
        is_near = not tops or not width(head[min(tops.values()) + 1 : lines[by]])
        header = splits[by][lines[by]]
        return is_near, len(columns.present(header)), width(header), _evenness(splits[by])

    by = max(lines, key=merit)
    header, records = splits[by][lines[by]], splits[by]
    if tops and may_be_list:  # A line of a list may well hold a comma or the word "action".
        below = next(filter(width, records[lines[by] + 1 :]), [])
        on_top = not any(map(width, records[: lines[by]])) and not _is_spaced(header)
        if not (on_top or len(below) == len(header) > 1):
            return None
    return by if len(header) > 1 else _NO_DELIMITER, lines[by], header


def _split(head: list[str], by: str) -> list[list[str]]:
    """The record that starts on each line, so that a stray quote in a title spoils no other."""
    records = []
    for start, line in enumerate(head):
        spaced = f'{by} "' in line  # Skipping spaces finds the quotes, but they are evidence too.
        try:
            record = next(csv.reader(head[start:], delimiter=by, skipinitialspace=spaced))
        except csv.Error:
            record = []
        records.append(record[:1] + [" " * spaced + x for x in record[1 : limits.COLUMNS + 1]])
    return records


def _evenness(records: list[list[str]]) -> tuple[int, int]:
    """The most records that have the same number of cells, two or more, and that number."""
    counts = Counter(len(record) for record in records if len(record) > 1)
    return max(((count, length) for length, count in counts.items()), default=(0, 0))


def _is_grid(by: str, records: list[list[str]]) -> bool:
    """Whether lines split evenly, and by tabs, after ids, or below a line that is no sentence."""
    filled = list(filter(width, records))
    first, *below = list(dropwhile(lambda record: width(record) < 2, filled))[:4] or [[]]
    if not below or len(below[0]) != len(first):
        return False
    if first is filled[0] and not any(cell[:1] == " " or cell[-1:] == "." for cell in first):
        return True
    if any(len(record) != len(first) for record in below):
        return False
    if by in "\t|" and first is filled[0] and len(first) > 2 and first[0].isalpha():
        return True
    return not _BULLET.fullmatch(first[0]) and (by == "\t" or all(r[0].isdecimal() for r in below))


def _is_spaced(header: list[str]) -> bool:
    return {cell[0] for cell in header[1:] if cell} == {" "}


def _records(lines: Iterator[str], source: Source, layout: Layout) -> Records:
    """Each record with its place, numbered as a spreadsheet shows it."""
    by, above, header = layout
    taken: list[str] = []  # The lines of the current record.

    def taking() -> Iterator[str]:
        length = 0
        for line in lines:
            length = len(line) + (length if taken else 0)
            if taken:
                remedy = "characters. Shorten it, or close the quote that it opens"
                limits.check(length, limits.LINE_CHARACTERS, f"{where}: the row is longer", remedy)
            taken.append(line if taken else _straightened(line, by, header))
            yield taken[-1]

    reader = csv.reader(taking(), delimiter=by, skipinitialspace=_is_spaced(header), strict=True)
    edge = re.compile(rf"{re.escape(by)}(?! |\d{{3}}\b)")  # Not a comma in prose or in a number.
    for number in count(above + 1):
        where = f"{source.name}, row {number}"
        taken.clear()
        try:
            record = next(reader, None)
        except csv.Error as error:
            record = _unescaped(taken, by, len(header), where, error)
        if record is None:
            return
        is_joined = taken[1:] and all(1 < len(edge.split(line)) == len(header) for line in taken)
        if is_joined and not source.trusts("quotes"):
            raise InputError(
                f"{where}: quotes make one row of {len(taken)} lines that each look like a row. "
                "If they are rows, remove the stray quotes. If not, give --as-written quotes."
            )
        yield where, record


def _straightened(line: str, by: str, header: list[str]) -> str:
    """Undoes an editor's curling of quotes that guard a delimiter, or that the header has too."""
    if "“" not in line or '"' in line or len(header) < 2:
        return line
    all_quoted = any(name.lstrip().startswith("“") for name in header)
    # In a line that has no cell to spare, a delimiter is a real one unless it reads as prose.
    guarded = "" if all_quoted else by if line.count(by) >= len(header) else f"{by} "
    edge = f"[^{re.escape(by)}\n]"
    cells = f"(?<!{edge}) ?“((?:[^“”]++|“[^“”]*+”)*+)”(?!{edge})"
    return re.sub(cells, lambda cell: f'"{cell[1]}"' if guarded in cell[1] else cell[0], line)


def _unescaped(lines: list[str], by: str, length: int, where: str, error: csv.Error) -> list[str]:
    """Reads a line whose writer escaped nothing, as in `"No," he said`, if it has one reading."""
    if "field limit" in str(error):
        raise InputError(
            f"{where}: a cell is longer than the limit of {limits.CELL_CHARACTERS:,} characters. "
            "Shorten it, or close the quote that it opens."
        ) from None
    cells = lines[0][:-1].split(by)
    if len(lines) > 1 or len(cells) != length or any(cell.count('"') % 2 for cell in cells):
        raise InputError(
            f"{where}: a quote is not closed, or text follows its closing quote. Close it at the "
            'end of the cell, and write a quote within a quoted cell twice ("").'
        ) from None
    return [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", cell) for cell in cells]


def _aligned(
    records: Records, names: list[str], by: str, source: Source, columns: Columns
) -> Records:
    """Tells rows that are harmlessly uneven from those where a cell was split.

    People leave off blank cells at the end of a row, and some programs end every row with a
    delimiter. But a comma in a sentence has a space after it, which then starts the next cell.
    """
    located = columns.check_header("", set(names))
    own = columns.present(names) if columns.fit(names) else located
    needed = {located.get(name) for names in columns.required for name in names if name in own}
    texts = [number for number, name in enumerate(names, 1) if name in needed] or [0]
    named = max((number for number, name in enumerate(names, 1) if name.strip()), default=0)
    remedy = f"Put straight double quotes around a cell that holds {by!r}"
    seems_split = f"seems split into two cells. {remedy}, or give --as-written commas."
    most, has_short_rows, suspect = 0, False, None
    for where, record in records:
        if len(record) < texts[-1]:
            raise InputError(
                f"{where}: only {len(record)} of the header's {named} cells, in "
                f"{quoted(by.join(record))}. Complete or remove the row, and put double quotes "
                "around a cell that holds a line break."
            )
        most = most or max(len(record), len(names))
        spaced = [n for n, cell in enumerate(record) if n and cell[:1] == " " and cell.strip()]
        is_pushed = spaced and (len(record) > len(names) or spaced[-1] >= named)
        if len(record) > most or width(record[len(names) :]) or is_pushed:
            raise InputError(f"{where}: {len(record)} cells, but the header has {named}. {remedy}.")
        # A row with a split cell has just the right length if it also leaves off its last cell.
        has_short_rows |= len(record) < named
        # A space says little where the writer puts one after every delimiter.
        is_odd = texts[-1] < named and len(spaced) < width(record[1:])
        for n in spaced:
            if n < texts[0] or source.trusts("commas"):
                continue
            is_split = n in texts and by in ",;" and _goes_on(record, n, names[n], is_odd)
            if is_split or not suspect:
                suspect = f"{where}: {quoted(record[n - 1] + by + record[n])}"
            if is_split:
                raise InputError(f"{suspect} {seems_split}")
        if suspect and has_short_rows:
            raise InputError(f"{suspect} {seems_split}")
        yield where, record


def _goes_on(record: list[str], n: int, header: str, is_odd: bool) -> bool:
    """Whether cell `n`, which starts with a space, reads as the rest of the cell before it."""
    before, after = record[n - 1], record[n]
    if fold(header) == "label" and after.strip().lower() in _VERDICTS:
        return False
    if _SENTENCE_START.fullmatch(before) and _SENTENCE_END.fullmatch(after):
        return True
    is_unfinished = before[-1:].isalnum() or before.endswith((")", '"', "”"))
    return is_odd and is_unfinished and any(map(str.isalpha, after)) and after.strip() == after[1:]
