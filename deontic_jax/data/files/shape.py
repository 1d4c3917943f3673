"""Whether a delimited row has its cells in the right columns."""

import re

from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.header import Header, width
from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError

_SENTENCE_START = re.compile(r"[A-Z].*[a-z]")
_SENTENCE_END = re.compile(r" [a-z].*[.!?]")


class Shape:
    """Tells rows that are harmlessly uneven from those where a cell was split.

    People leave off blank cells at the end of a row, and some programs end every row with a
    delimiter. But a comma in a sentence has a space after it, which then starts the next cell.
    """

    def __init__(self, header: Header, columns: Columns, delimiter: str) -> None:
        required = {header.located.get(name) for names in columns.required for name in names}
        numbered = list(enumerate(header.names, 1))
        self._required = [number for number, name in numbered if name in required]
        self._fewest = max(self._required, default=0)
        self._first = min(self._required, default=0)
        self._named = max((number for number, name in numbered if name.strip()), default=0)
        self._length = len(header.names)
        self._delimiter = delimiter
        self._most = 0
        self._has_short_rows = False
        self._first_suspect: str | None = None

    def check(self, where: str, record: list[str]) -> None:
        if len(record) < self._fewest:
            raise InputError(
                f"{where}: only {len(record)} of the header's {self._named} cells, in "
                f"{quoted(self._delimiter.join(record))}. Complete or remove the row, and put "
                "double quotes around a cell that holds a line break."
            )
        self._most = self._most or max(len(record), self._length)
        pushed = record[1:] if len(record) > self._length else record[self._named :]
        if len(record) > self._most or width(record[self._length :]) or _continues(pushed):
            raise self._split(where, f"{len(record)} cells, but the header has {self._named}")
        # A row with a split cell has just the right length if it also leaves off its last cell.
        if sentence := self._split_sentence(record):
            raise InputError(
                f"{where}: {quoted(sentence)} seems split into two cells. Put double quotes "
                f"around it or, if they are two, remove the space after {self._delimiter!r}."
            )
        self._has_short_rows |= len(record) < self._named
        if self._first_suspect is None and _continues(record[self._first :]):
            self._first_suspect = where
        if self._has_short_rows and self._first_suspect:
            raise self._split(self._first_suspect, "rows differ in length, and a cell seems split")

    def _split_sentence(self, record: list[str]) -> str | None:
        """A required cell with the next, if the two read as one sentence."""
        for number in self._required if self._delimiter in ",;" else ():
            start, end = record[number - 1], "".join(record[number : number + 1])
            if _SENTENCE_END.fullmatch(end) and _SENTENCE_START.fullmatch(start):
                return f"{start}{self._delimiter}{end}"
        return None

    def _split(self, where: str, cause: str) -> InputError:
        return InputError(
            f"{where}: {cause}. Put straight double quotes around a cell that holds "
            f"{self._delimiter!r}."
        )


def _continues(cells: list[str]) -> bool:
    return any(cell.startswith(" ") and cell.strip() for cell in cells)
