"""Finding our columns among a user's headers."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from deontic_jax.data.files.rows import Row, normalized, quoted
from deontic_jax.errors import InputError

# One command line maps columns for several files, so a reader ignores these if it needs none.
_MAPPABLE = ("norm", "action", "label", "broken", "dialogue_id", "text", "speaker", "turns")
_MOST_LISTED = 30


class Columns:
    """The columns that a reader asks for. A tuple in `required` asks for any one of its names."""

    def __init__(
        self,
        required: Sequence[str | tuple[str, ...]],
        optional: Sequence[str],
        mapped: Mapping[str, str],
    ) -> None:
        self.required = [(names,) if isinstance(names, str) else names for names in required]
        names = [*(name for names in self.required for name in names), *optional]
        self._mapped = {name: header for name, header in mapped.items() if name in names}
        claimed = {fold(header) for header in self._mapped.values()}
        self._folded = {
            name: fold(self._mapped.get(name, name))
            for name in names
            if name in self._mapped or fold(name) not in claimed
        }
        self._last_located: tuple[tuple[str, ...], dict[str, str]] | None = None

    def mapped_to(self, name: str) -> str | None:
        return self._mapped.get(name)

    def present(self, headers: Iterable[str]) -> set[str]:
        """Those of our columns that are among `headers`."""
        folded = set(map(fold, headers))
        return {name for name, header in self._folded.items() if header in folded}

    def fit(self, headers: Iterable[str]) -> bool:
        """Whether `headers` hold every required column."""
        present = self.present(headers)
        return all(present.intersection(names) for names in self.required)

    def lone_row(self, where: str, item: Any) -> Row:
        """An item of a plain list, as a row with the one required column."""
        name = self.required[0][0]
        return Row(where, {name: item}, {name: name})

    def row(self, where: str, cells: dict[str, Any]) -> Row:
        headers = tuple(cells)
        if self._last_located is None or self._last_located[0] != headers:
            self._last_located = headers, self.locate(where, headers)
        return Row(where, cells, self._last_located[1])

    def locate(self, where: str, headers: Sequence[str]) -> dict[str, str]:
        """The header of each of our columns that is there."""
        located = {}
        for name, folded in self._folded.items():
            matches = [header for header in headers if fold(header) == folded]
            if self._mapped.get(name) in matches:
                matches = [self._mapped[name]]
            if len(matches) > 1:
                raise InputError(
                    f"{where}: {quoted(matches[0])} and {quoted(matches[1])} could both be the "
                    f"column {name!r}. Rename one, or choose with --column {name}=HEADER."
                )
            if matches:
                located[name] = matches[0]
        for names in self.required:
            if not any(name in located for name in names):
                name = next((name for name in names if name in self._mapped), names[0])
                raise missing_column(where, name, headers, self._mapped.get(name))
        return located

    def check_mapped(self, where: str, headers: Collection[str]) -> None:
        """A header that the user named must be there, even for an optional column."""
        present = self.present(headers)
        for name, header in self._mapped.items():
            if name not in present:
                raise missing_column(where, name, headers, header)

    def check_names(self, mapped: Mapping[str, str]) -> None:
        for name, header in mapped.items():
            if name not in self._mapped and name not in _MAPPABLE:
                raise InputError(
                    f"--column {name}={header}: no column called {quoted(name)} is read. The form "
                    f"is --column NAME=HEADER, where NAME is one of {', '.join(self._folded)}."
                )


def missing_column(
    where: str, name: str, headers: Collection[str], mapped_to: str | None = None
) -> InputError:
    found = [quoted(header) for header in headers if header.strip()]
    if len(found) > _MOST_LISTED:
        found[_MOST_LISTED:] = [f"and {len(found) - _MOST_LISTED} more"]
    sought = repr(name) if mapped_to is None else f"{quoted(mapped_to)} (given for {name})"
    return InputError(
        f"{where}: no column {sought}. Columns found: {', '.join(found) or 'none'}. "
        f"Name one {name!r}, or map one with --column {name}=HEADER."
    )


@lru_cache(maxsize=1024)
def fold(header: str) -> str:
    """The same for "Dialogue ID", "dialogue_id" and "dialogueId", with or without curly quotes."""
    return re.sub(r"[\s_\-\u200b“”]+", "", normalized("NFKC", header).casefold())
