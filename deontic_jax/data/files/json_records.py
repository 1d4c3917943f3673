"""JSON in any arrangement, decoded by the json module one record at a time.

Streaming parsers refuse the NaN that Python writes, turn half an emoji into "?" and name no line.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from deontic_jax.data.files import limits
from deontic_jax.data.files.columns import Columns
from deontic_jax.data.files.rows import Row, quoted
from deontic_jax.errors import InputError

_TOKEN, _ITEM = re.compile(r"\S|\Z"), re.compile(r"[^\s,]|\Z")
_TOO_DEEP = f"JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels. Flatten it."
_CUT_OFF = "the JSON is cut off. Get the whole file, or remove this last record."


def read_json(chunks: Iterator[str], name: str, columns: Columns) -> Iterator[Row]:
    values = _values(chunks, name)
    top = list(islice(values, 2))
    for where, value in chain(top, values):
        if isinstance(value, str) and len(columns.required) == 1:
            yield columns.lone_row(where, value)
        elif not isinstance(value, dict):
            raise InputError(
                f"{where}: {quoted(json.dumps(value))} is not an object. Write each row as "
                '{"column": "value", ...}, as pandas does with orient="records".'
            )
        elif (items := _inner(columns.find(where, value), columns, len(top) == 1)) is not None:
            yield from (columns.row(f"{where}, item {n}", item) for n, item in enumerate(items, 1))
        else:
            yield columns.row(where, value)


def by_columns(table: Any) -> list[dict[str, Any]] | None:
    """The records of an object whose values are lists of one length, or have the same keys."""
    if not (isinstance(table, dict) and table):
        return None
    cells = [dict(enumerate(each)) if type(each) is list else each for each in table.values()]
    if not all(type(each) is dict and each.keys() == cells[0].keys() for each in cells):
        return None
    return [dict(zip(table, (each[key] for each in cells), strict=True)) for key in cells[0]]


def _inner(row: Row, columns: Columns, is_alone: bool) -> list[dict[str, Any]] | None:
    """The rows within an object that is a whole table or an envelope, or None if it is a row."""

    def are_rows(items: Any) -> bool:
        if not (type(items) is list and items and all(type(item) is dict for item in items)):
            return False
        return not columns.lacking(columns.find(row.where, items[0]).headers)

    value = row.cells
    for turns in map(row.value, columns.lists):
        # In a table by columns, the column of turns is a list of lists, beside other columns.
        is_column = type(turns) is list and len(value) > 1 and list in map(type, turns[:1])
        if type(turns) is list and not is_column or are_rows([turns]):
            return None
    if row.found:
        return None
    if is_alone and (records := by_columns(value)) and are_rows(records):
        required = row.headers.keys() & set(chain.from_iterable(columns.required))
        if not any(type(records[0][row.headers[name]]) is dict for name in required):
            return records
    if columns.fit(value):
        return None
    names, data = value.get("columns"), value.get("data")  # As pandas splits a table.
    if type(names) is type(data) is list and all(
        type(cells) is list and len(cells) == len(names) for cells in data
    ):
        return [_without_duplicates(list(zip(map(str, names), x, strict=True))) for x in data]
    # An envelope, such as {"data": [...]}, holds one list of rows in its first two levels.
    deeper = (inner for each in value.values() if type(each) is dict for inner in each.values())
    if lists := list(filter(are_rows, value.values())) or list(filter(are_rows, deeper)):
        return lists[0] if len(lists) == 1 else None
    if is_alone and len(value) > 1 and are_rows(list(value.values())):  # By index, or by id.
        return [item if key.isdecimal() else {"id": key} | item for key, item in value.items()]
    return None


def _values(chunks: Iterator[str], name: str) -> Iterator[tuple[str, Any]]:
    """Each top-level value or item of a top-level array, from a window on the text."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_duplicates, parse_constant=lambda _: None)
    window, start, line, item = "", 0, 1, 0  # Outside an array, `item` is 0.
    while True:
        token = next((_ITEM if item else _TOKEN).finditer(window, start))
        line, start = line + window.count("\n", start, token.start()), token.start()
        if token[0] == ("]" if item else "["):
            start, item = start + 1, int(not item)
            continue
        where = f"{name}, line {line}" + (f", item {item}" if item else "")
        try:
            value, end = decoder.raw_decode(window, start)
            _check(value, window[start:end])
        except json.JSONDecodeError as error:
            is_cut_off = error.msg.startswith("Unterminated") or not window[error.pos :].strip()
            if is_cut_off or len(window) - error.pos < 16:  # It may end within `false`, say.
                more = _more(chunks, len(window) - start, where)
                if more:
                    window, start = window[start:] + more, 0
                    continue
            if not (token[0] or item):
                return
            fault = f"{error.msg.removesuffix(' at')} at {quoted(window[error.pos :][:20])}"
            cause = _CUT_OFF if is_cut_off else f"not valid JSON. {fault}. Mend this record."
            raise InputError(f"{where}: {cause}") from None
        except (InputError, RecursionError) as error:
            cause = _TOO_DEEP if isinstance(error, RecursionError) else str(error)
            raise InputError(f"{where}: {cause}") from None
        except UnicodeEncodeError:
            raise InputError(f"{where}: it holds half a character. Remove it.") from None
        except ValueError:
            raise InputError(f"{where}: a number is too long. Put it in quotes.") from None
        yield where, value
        line, start, item = line + window.count("\n", start, end), end, item and item + 1


def _more(chunks: Iterator[str], held: int, where: str) -> str:
    """About as much text again as is held, since doubling keeps the retries linear."""
    what = f"{where}: a JSON object is longer"
    limits.check(held, limits.LINE_CHARACTERS, what, "characters. Write one row a line")
    room = min(held, limits.LINE_CHARACTERS - held)
    return "".join(islice(chunks, 1 + room // limits.CHUNK_CHARACTERS))


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {quoted(key)} is given twice. Keep one.")
    return record


def _check(value: Any, text: str) -> None:
    """Refuses what is valid JSON but would break a tokenizer or a writer later."""
    level = [value] if text.count("[") + text.count("{") > limits.JSON_DEPTH else []
    for _ in range(limits.JSON_DEPTH):
        inner = (x.values() if type(x) is dict else x for x in level if type(x) in (dict, list))
        if not (level := list(chain.from_iterable(inner))):
            break
    if any(type(x) in (dict, list) for x in level):
        raise InputError(_TOO_DEEP)
    if "\\ud" in text or "\\uD" in text:
        json.dumps(value, ensure_ascii=False).encode()
