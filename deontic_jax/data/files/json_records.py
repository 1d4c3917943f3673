"""JSON in any arrangement: an array, one object a line, or objects one after another."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.rows import Row, quoted
from deontic_jax.errors import InputError

_SPACE = re.compile(r"\s*")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json(chunks: Iterator[str], name: str, columns: Columns) -> Iterator[Row]:
    keys: dict[str, None] = {}  # An ordered set.
    for where, value in _Scanner(chunks, name).values():
        for row in _rows(where, value, columns):
            # A mapped column may be on a dialogue's turns, and on only some of them.
            for record in (row.cells, *(item for items in _lists(row.cells) for item in items)):
                keys.update(dict.fromkeys(record))
            yield row
    if keys:
        columns.check_mapped(name, keys)


def _rows(where: str, value: Any, columns: Columns) -> Iterator[Row]:
    if isinstance(value, str) and len(columns.required) == 1:
        yield columns.lone_row(where, value)
    elif not isinstance(value, dict):
        raise InputError(
            f"{where}: {quoted(json.dumps(value))} is not an object. "
            'Write each row as {"column": "value", ...}.'
        )
    elif (items := _wrapped_rows(value, columns)) is not None:
        for number, item in enumerate(items, 1):
            yield columns.row(f"{where}, item {number}", item)
    else:
        yield columns.row(where, value)


def _wrapped_rows(value: dict[str, Any], columns: Columns) -> list[dict[str, Any]] | None:
    """The rows of an envelope such as {"version": 1, "data": [...]}."""
    fitting = [items for items in _lists(value) if columns.fit(items[0])]
    return fitting[0] if len(fitting) == 1 and not columns.fit(value) else None


def _lists(record: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
    """Those values of a record that are lists of objects."""
    for value in record.values():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            yield value


class _Scanner:
    """Decodes one value at a time from a window on the text, so that arrays stream too."""

    def __init__(self, chunks: Iterator[str], name: str) -> None:
        self._chunks, self._name = chunks, name
        self._window, self._position, self._line = "", 0, 1
        self._decoder = json.JSONDecoder(
            object_pairs_hook=_without_duplicates,
            parse_constant=lambda _: None,  # Python writes a missing value as NaN.
        )

    def values(self) -> Iterator[tuple[str, Any]]:
        """Each top-level value or item of a top-level array, with its place."""
        while character := self._peek():
            if character == "[":
                yield from self._items()
            else:
                where = self._where()
                yield where, self._value(where)

    def _items(self) -> Iterator[tuple[str, Any]]:
        self._advance(self._position + 1)
        number = 0
        while (character := self._peek()) != "]":
            if not character:
                raise InputError(
                    f"{self._where()}: the JSON is cut off before its closing ']'. "
                    "Get the whole file."
                )
            number += 1
            where = f"{self._where()}, item {number}"
            yield where, self._value(where)
            if self._peek() == ",":
                self._advance(self._position + 1)
        self._advance(self._position + 1)

    def _value(self, where: str) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._window, self._position)
            except json.JSONDecodeError as error:
                # The window may end within a string, or within a short token such as `false`.
                at_edge = _is_cut_off(error) or len(self._window) - error.pos < 16
                if not (at_edge and self._extend()):
                    raise self._invalid(where, error) from None
            except RecursionError:
                raise _too_deep(where) from None
            except InputError as error:
                raise InputError(f"{where}: {error}") from None
            except ValueError:
                raise InputError(f"{where}: a number is too long. Put it in quotes.") from None
            else:
                _check(value, self._window[self._position : end], where)
                self._advance(end)
                return value

    def _invalid(self, where: str, error: json.JSONDecodeError) -> InputError:
        if _is_cut_off(error):
            return InputError(
                f"{where}: the JSON is cut off. Get the whole file, or remove this last record."
            )
        line = self._line + self._window.count("\n", self._position, error.pos)
        return InputError(
            f"{where}: not valid JSON. {error.msg.removesuffix(' at')} on line {line}, at "
            f"{quoted(self._window[error.pos : error.pos + 20])}. Mend or remove this record."
        )

    def _peek(self) -> str:
        """Skips white space and gives the next character, or "" at the end."""
        while True:
            space = _SPACE.match(self._window, self._position)
            assert space
            self._advance(space.end())
            if self._position < len(self._window) or not self._extend():
                return self._window[self._position : self._position + 1]

    def _extend(self) -> bool:
        """Doubles the unread text, which keeps retries linear. False at the end of the file."""
        unread = self._window[self._position :]
        if len(unread) > limits.LINE_CHARACTERS:
            raise InputError(
                f"{self._where()}: a JSON object is longer than the limit of "
                f"{limits.LINE_CHARACTERS:,} characters. Write one row a line, or an array of rows."
            )
        added = ""
        for chunk in self._chunks:
            added += chunk
            if len(added) > min(len(unread), limits.LINE_CHARACTERS - len(unread)):
                break
        if added:
            self._window, self._position = unread + added, 0
        return bool(added)

    def _advance(self, position: int) -> None:
        self._line += self._window.count("\n", self._position, position)
        self._position = position

    def _where(self) -> str:
        return f"{self._name}, line {self._line}"


def _is_cut_off(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip()


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {quoted(key)} is given twice. Keep one.")
    return record


def _check(value: Any, text: str, where: str) -> None:
    """Refuses what is valid JSON but would break a tokenizer or a writer later."""
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            break
        level = [
            child
            for item in containers
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    else:
        raise _too_deep(where)
    if _ESCAPED_SURROGATE.search(text):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"{where}: {error.object[error.start]!r} is half a character, as when an emoji "
                "is cut in two. Remove it."
            ) from None


def _too_deep(where: str) -> InputError:
    return InputError(
        f"{where}: JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels. Flatten it."
    )
