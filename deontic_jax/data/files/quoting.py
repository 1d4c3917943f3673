"""From lines to cells, whether they are quoted as CSV has it, with curly quotes or not at all."""

import csv
import re
from collections.abc import Iterator
from itertools import count

from deontic_jax.data.files import limits
from deontic_jax.data.files.layout import Layout
from deontic_jax.errors import InputError


def read_records(
    lines: Iterator[str], name: str, layout: Layout
) -> Iterator[tuple[str, list[str]]]:
    """Each record with its place, numbered as a spreadsheet would show it."""
    consumed: list[str] = []  # The lines of the current record.

    def remembered() -> Iterator[str]:
        length = 0
        for line in lines:
            length = len(line) + (length if consumed else 0)
            if length > limits.LINE_CHARACTERS + 1:
                raise InputError(
                    f"{where}: the row is longer than the limit of {limits.LINE_CHARACTERS:,} "
                    "characters. Shorten it, or close the quote that it opens."
                )
            consumed.append(line if consumed else _straightened(line, layout))
            yield consumed[-1]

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
        if len(consumed) > 1 and all(_is_row(x, layout) for x in consumed):
            raise InputError(
                f"{where}: quotes make one row of {len(consumed)} lines that each look like a row. "
                "If they are rows, remove the stray quotes. If they are one, save the file as xlsx "
                "or JSON Lines."
            )
        yield where, record


def _straightened(line: str, layout: Layout) -> str:
    """Undoes an editor's curling of the quotes around cells.

    They could be the text's own, unless they guard a delimiter or the header has them too.
    """
    if "“" not in line or '"' in line or len(layout.header) < 2:
        return line
    all_quoted = any(name.lstrip().startswith("“") for name in layout.header)
    # In a line that has no cell to spare, a delimiter is a real one unless it reads as prose.
    guarded = layout.delimiter + ("" if line.count(layout.delimiter) >= len(layout.header) else " ")

    def straight(cell: re.Match[str]) -> str:
        return f'"{cell[1]}"' if all_quoted or guarded in cell[1] else cell[0]

    edge = f"[^{re.escape(layout.delimiter)}\n]"
    return re.sub(f"(?<!{edge}) ?“((?:[^“”]++|“[^“”]*+”)*+)”(?!{edge})", straight, line)


def _is_row(line: str, layout: Layout) -> bool:
    """Whether a line has a cell for each column, not counting commas in prose or numbers."""
    cells = re.split(rf"{re.escape(layout.delimiter)}(?! |\d{{3}}\b)", line)
    return 1 < len(cells) == len(layout.header)


def _unescaped_record(lines: list[str], layout: Layout, where: str, error: csv.Error) -> list[str]:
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
