"""One row of a user's file: their cells as given, and our columns as text."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from deontic_jax.data.files import limits
from deontic_jax.errors import InputError

# Undoes what word processors do to typed text.
_AS_TYPED = str.maketrans("‘’“”\xa0\u202f", "''\"\"  ", "\u200b\xad")
_PASSAGE = re.compile(r".{1,1000}(?=\s|\Z)|.{1,1000}", re.DOTALL)


class BrokenCell(str):
    """A spreadsheet's error or uncomputed formula: harmless unless it is read as text."""


@dataclass(frozen=True, slots=True)
class Row:
    """A record of any format.

    Attributes:
        where: The file and row, for messages: "a.csv, row 3".
        cells: The user's own columns in order, with names and values as given.
        headers: For each of our columns that the row has, its key in `cells` or its path.
        found: The values of those of our columns that are not simply a cell.
    """

    where: str
    cells: dict[str, Any] = field(hash=False)
    headers: Mapping[str, str] = field(default_factory=dict, hash=False)
    found: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def has(self, name: str) -> bool:
        """Whether the row has one of our columns, even if blank."""
        return name in self.headers

    def value(self, name: str) -> Any:
        """One of our columns as given, or None if the row lacks it."""
        if name in self.found:
            return self.found[name]
        return self.cells[self.headers[name]] if self.has(name) else None

    def text(self, name: str) -> str:
        """One of our columns, trimmed and with straight quotes; "" if blank or absent."""
        return as_text(self.value(name), self.where, self.headers.get(name, name))

    def keyword(self, name: str) -> str:
        """Like `text`, but the same for "Greeting" and "GREETING", and for "1.0" and "1"."""
        return as_whole_number(normalized("NFKC", self.text(name)).casefold())


def as_text(value: Any, where: str, header: str) -> str:
    if isinstance(value, BrokenCell):
        raise InputError(
            f"{where}: {quoted(header)} holds {quoted(value)}, a formula without a result. "
            "Mend it in a spreadsheet program and save the file again."
        )
    if isinstance(value, Collection) and not isinstance(value, str):
        kinds = {list: "a list", tuple: "a list", dict: "an object"}
        kind = kinds.get(type(value), type(value).__name__)
        raise InputError(
            f"{where}: {quoted(header)} holds {kind} where text is expected. Give one text a row. "
            "In a file, a dotted path reaches into it, as in --column text=data.text."
        )
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():  # pandas writes 1.0 beside a blank.
        return str(int(value))
    text = str(value)
    if len(text) > limits.CELL_CHARACTERS:
        raise InputError(
            f"{where}: {quoted(header)} is longer than the limit of "
            f"{limits.CELL_CHARACTERS:,} characters. Shorten or split it."
        )
    return plain_text(text)


def given_text(value: Any, where: str, name: str) -> str:
    """A Python caller's text as it is. A missing cell of a data frame, None or NaN, is empty."""
    return value if isinstance(value, str) else as_text(value, where, name)


def plain_text(text: str) -> str:
    """What models are shown, wherever it came from: trimmed, composed, with straight quotes."""
    if not text.isascii():
        text = normalized("NFC", text.translate(_AS_TYPED))
    return text.replace("\r\n", "\n").replace("\0", "").strip()


def as_whole_number(text: str) -> str:
    """Gives "1" for "1.0", which pandas writes beside a blank, and any other text as it is."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text) if "." in text else text


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    """A passage at a time, since sorting a run of accents takes quadratic time."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, passage) for passage in _PASSAGE.findall(text))


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def quoted(text: str) -> str:
    """A user's text for a message: short, with control characters escaped."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def with_results(cells: Mapping[str, Any], results: Mapping[str, Any]) -> dict[str, Any]:
    """The user's cells, then our results. A `verdict` of theirs is kept as `input_verdict`."""
    merged: dict[str, Any] = {}
    for name, value in cells.items():
        if name in results:
            while name in results or name in cells or name in merged:
                name = f"input_{name}"
        merged[name] = value
    return {**merged, **results}
