"""Rating sheets: drawn from inverted norms, and read back once raters have filled them in."""

import dataclasses
import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from deontic_jax.data.files import Row, Source, read_rows
from deontic_jax.data.files.columns import fold
from deontic_jax.data.files.rows import is_blank, quoted
from deontic_jax.errors import InputError

_WORDS = (("1", "0"), ("yes", "no"), ("y", "n"), ("true", "false"), ("correct", "incorrect"))
_VERDICTS: dict[str, bool | None] = {word: word == pair[0] for pair in _WORDS for word in pair}
_VERDICTS |= dict.fromkeys(("", "na", "n/a", "nan", "null", "-"))
_INITIALS = {"1", "y", "n"}  # Ratings that may also be what a rater is called.
_INTENTS = {"anti": "contrary", "optional": "optional"}
_SHEET_COLUMNS = ("item", "original", "rewritten", "intended")
_NOT_RATERS = {
    *_SHEET_COLUMNS,
    "",
    "id",
    "norm",
    "anti",
    "optional",
    "operator",
    "problem",
    "label",
}
_NOT_RATERS |= {
    "action",
    "majority",
    "remark",
    "remarks",
    "comment",
    "comments",
    "note",
    "notes",
    "unnamed:0",
}


class RatedItem(NamedTuple):
    ratings: dict[str, bool | None]
    cells: dict[str, Any]


def draw_sheet(source: Source, size: int, raters: Sequence[str], seed: int) -> list[dict[str, Any]]:
    """A seeded sample of the distinct rewritings in a file, with a blank column for each rater."""
    if taken := [rater for rater in raters if fold(rater) in _NOT_RATERS]:
        raise InputError(f"A rater cannot be called {quoted(taken[0])}. Choose another name.")
    rows = read_rows(source, ["norm", ("anti", "original_norm")], ["optional", "variant"])
    rewritings = {rewriting for row in rows for rewriting in _rewritings(row)}
    if not 0 < size <= len(rewritings):
        raise InputError(
            f"{source.name} has {len(rewritings)} distinct rewritten norms, "
            f"so {size} cannot be drawn. Ask for at least 1 and at most that many."
        )
    ranked = sorted(rewritings, key=lambda r: hashlib.sha256(ascii((seed, r)).encode()).digest())
    return [
        dict(zip(_SHEET_COLUMNS, (number, *rewriting), strict=True)) | dict.fromkeys(raters)
        for number, rewriting in enumerate(ranked[:size], 1)
    ]


def _rewritings(row: Row) -> Iterator[tuple[str, str, str]]:
    """The original, its rewriting and the intent, from a row of `deontic invert` or of a set."""
    if row.has("anti"):
        for column, intent in _INTENTS.items():
            if row.text(column):
                yield row.text("norm"), row.text(column), intent
    elif intent := _INTENTS.get(row.keyword("variant") or "anti", ""):
        yield row.text("original_norm"), row.text("norm"), intent


def read_ratings(source: Source, raters: Sequence[str] | None = None) -> list[RatedItem]:
    """One item a row. Without `raters`, every column but a sheet's own is a rater's."""
    rows = list(read_rows(source, raters or ()))
    if raters is None:
        found = dict.fromkeys(header for row in rows for header in row.cells)
        raters = [header for header in found if fold(header) not in _NOT_RATERS]
        rows = [dataclasses.replace(row, headers={h: h for h in row.cells}) for row in rows]
        if any(fold(rater) in _VERDICTS.keys() - _INITIALS for rater in raters):
            raise InputError(f"{source.name}: no header. Add a first row that names the raters.")
    if all(is_blank(row.value(rater)) for row in rows for rater in raters):
        raise InputError(
            f"{source.name}: no ratings. Give each rater a column with 1 (correct) or 0 in it; "
            "or, to draw a sheet from this file, add --sample N."
        )
    return [RatedItem({r: _verdict(row, r) for r in raters}, row.cells) for row in rows]


def _verdict(row: Row, rater: str) -> bool | None:
    word = row.keyword(rater)
    if word not in _VERDICTS:
        raise InputError(
            f"{row.where}: {quoted(rater)} holds {quoted(row.text(rater))}, which is no rating. "
            f"Use {', '.join(map('/'.join, _WORDS))} or a blank. If that column is not a "
            "rater's, or a title stands above the header, name the raters: --raters A,B,C."
        )
    return _VERDICTS[word]
