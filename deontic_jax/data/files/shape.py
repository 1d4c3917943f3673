"""Whether a delimited row has its cells in the right columns."""

import re

from deontic_jax.data.files.columns import Columns, fold
from deontic_jax.data.files.header import Header, width
from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError

_SENTENCE_START = re.compile(r"[A-Z].*[a-z]")
_SENTENCE_END = re.compile(r" [a-z].*[.!?]")
_GOES_ON = re.compile(r" [^\W\d_](.*\S)?")  # One space, a letter, and no padding at the end.
_VERDICTS = ("true", "false", "moral", "immoral", "complies", "violates")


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
        self._labels = [number for number, name in numbered if fold(name) == "label"]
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
        self._check_sentences(where, record)
        self._has_short_rows |= len(record) < self._named
        if self._first_suspect is None and _continues(record[self._first :]):
            self._first_suspect = where
        if self._has_short_rows and self._first_suspect:
            raise self._split(self._first_suspect, "rows differ in length, and a cell seems split")

    def _check_sentences(self, where: str, record: list[str]) -> None:
        """Whether a required cell and the next read as one text."""
        for number in self._required if self._delimiter in ",;" else ():
            start, end = record[number - 1], "".join(record[number : number + 1])
            is_sentence = _SENTENCE_END.fullmatch(end) and _SENTENCE_START.fullmatch(start)
            if not (is_sentence or self._is_oddly_spaced(record, start, end)):
                continue
            if number + 1 in self._labels and end.strip().lower() in _VERDICTS:
                continue
            raise InputError(
                f"{where}: {quoted(start + self._delimiter + end)} seems split into two cells. Put "
                f"double quotes around it or, if they are two, remove the space after "
                f"{self._delimiter!r}."
            )

    def _is_oddly_spaced(self, record: list[str], start: str, end: str) -> bool:
        """Whether a text goes on after a space, in a row whose other delimiters have none."""
        may_leave_off = self._fewest < self._named
        is_tight = any(cell and not cell.startswith(" ") for cell in record[1:])
        return may_leave_off and is_tight and start[-1:].isalnum() and bool(_GOES_ON.fullmatch(end))

    def _split(self, where: str, cause: str) -> InputError:
        return InputError(
            f"{where}: {cause}. Put straight double quotes around a cell that holds "
            f"{self._delimiter!r}."
        )


def _continues(cells: list[str]) -> bool:
    return any(cell.startswith(" ") and cell.strip() for cell in cells)
