"""Finding our columns among a user's headers, or at a dotted path in a record."""

import contextlib
import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from deontic_jax.data.files.rows import Row, as_text, normalized, quoted
from deontic_jax.errors import InputError

# One command line maps columns for several files, so a reader ignores these if it needs none.
_MAPPABLE = {"norm", "action", "label", "broken", "description"}
_MAPPABLE |= {"dialogue_id", "text", "speaker", "turns", "turn", "time"}
_MOST_LISTED = 30
_NOTHING: dict[str, Any] = {}  # Shared by rows, to save memory.
_ABSENT: Any = object()


class Columns:
    """The columns that a reader asks for.

    Args:
        required: A tuple among them asks for any one of its names.
        usual: For a column, the other headers that serve if its own is not there.
        lists: The columns whose value is a list.
    """

    def __init__(
        self,
        required: Sequence[str | tuple[str, ...]],
        optional: Sequence[str],
        mapped: Mapping[str, str],
        usual: Mapping[str, Sequence[str]] | None = None,
        lists: Sequence[str] = (),
    ) -> None:
        self.required = [(names,) if isinstance(names, str) else names for names in required]
        names = [*(name for names in self.required for name in names), *optional]
        if name := min(mapped.keys() - {*names, *_MAPPABLE}, default=None):
            raise InputError(
                f"--column {name}={mapped[name]}: no column called {quoted(name)} is read. The "
                f"form is --column NAME=HEADER, where NAME is one of {', '.join(names)}."
            )
        self.mapped = {name: header for name, header in mapped.items() if name in names}
        claimed = set(map(fold, self.mapped.values()))
        self._sought = {
            name: [h for h in map(fold, (name, *(usual or {}).get(name, ()))) if h not in claimed]
            for name in names
        } | {name: [fold(header)] for name, header in self.mapped.items()}
        self.lists, self._unseen = lists, dict(self.mapped)
        self._located: dict[tuple[str, ...], dict[str, str]] = {}

    def present(self, headers: Iterable[str]) -> set[str]:
        """Those of our columns that are among `headers` under their own or their mapped name."""
        folded = set(map(fold, headers))
        return {name for name, sought in self._sought.items() if folded.intersection(sought[:1])}

    def fit(self, headers: Iterable[str]) -> bool:
        return not self.lacking(self.present(headers))

    def lacking(self, present: Collection[str]) -> str | None:
        """A required column that is not `present`."""
        for names in self.required:
            if not any(map(present.__contains__, names)):
                return next((name for name in names if name in self.mapped), names[0])
        return None

    def find(self, where: str, cells: dict[str, Any]) -> Row:
        """A record as a row, with whichever of our columns it has."""
        if (keys := tuple(cells)) not in self._located:
            self._located = self._located if len(self._located) < 100 else {}
            self._located[keys] = self._locate(where, keys)
        headers, found = self._located[keys], _NOTHING
        for name, header in self.mapped.items():
            if name not in headers and (value := _reach(where, cells, name, header)) is not _ABSENT:
                headers, found = headers | {name: header}, found | {name: value}
            if name in headers:
                self._unseen.pop(name, None)
        return Row(where, cells, headers, found)

    def row(self, where: str, cells: dict[str, Any]) -> Row:
        row = self.find(where, cells)
        if name := self.lacking(row.headers):
            raise missing_column(where, name, cells, self.mapped.get(name))
        return row

    def lone_row(self, where: str, item: Any, *, bare: bool = False) -> Row:
        """An item of a plain list, as a row with the one required column."""
        name = self.required[0][0]
        if bare:  # Nothing in the file has a name, so the mappings are meant for another.
            self._unseen.clear()
        return Row(where, {name: item}, {name: name})

    def check_header(self, where: str, names: Collection[str]) -> Mapping[str, str]:
        """The header of each of our columns. One that the user named must be there."""
        located, folded = self._locate(where, names), set(map(fold, names))
        paths = {n for n, h in self.mapped.items() if fold(re.split(r"[.\[+,]", h)[0]) in folded}
        present = located.keys() | paths
        if name := self.lacking(present) or min(self.mapped.keys() - present, default=None):
            raise missing_column(where, name, names, self.mapped.get(name))
        return located

    def check_seen(self, last: Row) -> None:
        """A mapped column may be on only some records, or on their turns, but not on none."""
        if name := next(iter(self._unseen), None):
            raise missing_column(last.where, name, last.cells, self._unseen[name])

    def _locate(self, where: str, headers: Collection[str]) -> dict[str, str]:
        located = {}
        for name, sought in self._sought.items():
            each = ([header for header in headers if fold(header) == folded] for folded in sought)
            matches = next(filter(None, each), [])
            if len(matches) > 1 and self.mapped.get(name) not in matches:
                raise InputError(
                    f"{where}: {quoted(matches[0])} and {quoted(matches[1])} could both be the "
                    f"column {name!r}. Rename one, or choose with --column {name}=HEADER."
                )
            if matches:
                located[name] = self.mapped[name] if len(matches) > 1 else matches[0]
        return located


def _reach(where: str, cells: dict[str, Any], name: str, header: str) -> Any:
    """What a path leads to. An id may be made of several, joined by plus signs or commas."""
    paths = re.split("[+,]", header) if name == "dialogue_id" else [header]
    values = [_at(cells, re.findall(r"[^.\[\]]+", path)) for path in paths]
    if _ABSENT in values:
        return _ABSENT
    if len(values) == 1:
        return values[0]
    parts = [as_text(value, where, header) for value in values]
    return "/".join(parts) if all(parts) else ""


def _at(value: Any, steps: Sequence[str]) -> Any:
    """A number picks an item of a list. A name is sought in each, and several make a tuple."""
    if not steps:
        return value
    if isinstance(value, str) and value.startswith(("{", "[")):  # A table's cell may hold JSON.
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list) and re.fullmatch("[0-9]{1,9}", steps[0]):
        return _at(value[int(steps[0])], steps[1:]) if int(steps[0]) < len(value) else _ABSENT
    if isinstance(value, list):
        # An annotator who skips a task leaves behind whatever was ticked.
        kept = (item for item in value if not (type(item) is dict and item.get("was_cancelled")))
        found = tuple(each for item in kept if (each := _at(item, steps)) is not _ABSENT)
        return found if len(found) > 1 else found[0] if found else _ABSENT
    if not isinstance(value, dict):
        return _ABSENT
    keys = [steps[0]] if steps[0] in value else [k for k in value if fold(k) == fold(steps[0])]
    return _at(value[keys[0]], steps[1:]) if len(keys) == 1 else _ABSENT


def missing_column(
    where: str, name: str, headers: Collection[str], mapped_to: str | None = None
) -> InputError:
    nested = headers.items() if isinstance(headers, dict) else ()
    paths = [f"{key}.{inner}" for key, value in nested if type(value) is dict for inner in value]
    found = [quoted(header) for header in (*headers, *paths) if header.strip()]
    if len(found) > _MOST_LISTED:
        found[_MOST_LISTED:] = [f"and {len(found) - _MOST_LISTED} more"]
    sought = repr(name) if mapped_to is None else f"{quoted(mapped_to)} (given for {name})"
    return InputError(
        f"{where}: no column {sought}. Columns found: {', '.join(found) or 'none'}. "
        f"Name one {name!r} in a header above the rows, or map one with --column {name}=HEADER."
    )


@lru_cache(maxsize=1024)
def fold(header: str) -> str:
    """The same for "Dialogue ID", "dialogue_id" and "dialogueId", with or without curly quotes."""
    return re.sub(r"[\s_\-\u200b“”]+", "", normalized("NFKC", header).casefold())
