"""Rating sheets: drawn from inverted norms, and read back once raters have filled them in."""

import dataclasses
import functools
import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from deontic_jax.data.files import Row, Source, read_rows
from deontic_jax.data.files.columns import fold
from deontic_jax.data.files.rows import is_blank, quoted
from deontic_jax.errors import InputError
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import analyze
from deontic_jax.norms.statement import Unreadable

_WORDS = (("1", "0"), ("yes", "no"), ("y", "n"), ("true", "false"), ("correct", "incorrect"))
_VERDICTS: dict[str, bool | None] = {word: word == pair[0] for pair in _WORDS for word in pair}
_VERDICTS |= dict.fromkeys(("", "na", "n/a", "nan", "null", "-"))
_INITIALS = {"1", "y", "n"}  # Ratings that may also be what a rater is called.
_BLANK_HEADER = re.compile(r"column \d+")  # As the reader names a column that has no name.
_INTENTS = {"anti": "contrary", "optional": "optional"}
_SHEET_COLUMNS = ("item", "original", "rewritten", "intended")
_NOT_RATERS = {*_SHEET_COLUMNS, "", "id", "unnamed:0", "majority", "action", "label"}
_NOT_RATERS |= {"norm", "anti", "optional", "operator", "problem"}
_NOT_RATERS |= {"remark", "remarks", "comment", "comments", "note", "notes"}


class RatedItem(NamedTuple):
    ratings: dict[str, bool | None]
    cells: dict[str, Any]


def draw_sheet(source: Source, size: int, raters: Sequence[str], seed: int) -> list[dict[str, Any]]:
    """A seeded sample of the distinct rewritings in a file, with a blank column for each rater.

    A norm that was optional to begin with is only reworded, which is no inversion to rate.
    """
    if taken := [rater for rater in raters if fold(rater) in _NOT_RATERS]:
        raise InputError(f"A rater cannot be called {quoted(taken[0])}. Choose another name.")
    columns = ["optional", "variant", "operator"]
    rows = read_rows(source, ["norm", ("anti", "original_norm")], columns)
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
        original = row.text("norm")
        if row.has("operator"):
            was_optional = row.keyword("operator") == Operator.OPTIONAL
        else:
            was_optional = _reads_as_optional(original)
        for column, intent in _INTENTS.items():
            if row.text(column) and not was_optional:
                yield original, row.text(column), intent
    else:
        original = row.text("original_norm")
        intent = _INTENTS.get(row.keyword("variant") or "anti", "")
        if intent and not _reads_as_optional(original):
            yield original, row.text("norm"), intent


@functools.lru_cache(maxsize=1024)
def _reads_as_optional(norm: str) -> bool:
    try:
        return analyze(norm).operator is Operator.OPTIONAL
    except Unreadable:
        return False


def read_ratings(source: Source, raters: Sequence[str] | None = None) -> list[RatedItem]:
    """One item a row. Without `raters`, every column but a sheet's own is a rater's."""
    rows = list(read_rows(source, raters or ()))
    if raters is None:
        found = dict.fromkeys(header for row in rows for header in row.cells)
        raters = [header for header in found if fold(header) not in _NOT_RATERS]
        rows = [dataclasses.replace(row, headers={h: h for h in row.cells}) for row in rows]
        if _are_ratings(found):
            raise InputError(
                f"{source.name}: no header. Add a first row that names the raters; "
                "or, if these are their names, give them with --raters."
            )
    if all(is_blank(row.value(rater)) for row in rows for rater in raters):
        raise InputError(
            f"{source.name}: no ratings. Give each rater a column with 1 (correct) or 0 in it; "
            "or, to draw a sheet from this file, add --sample N."
        )
    return [RatedItem({r: _verdict(row, r) for r in raters}, row.cells) for row in rows]


def _are_ratings(headers: Iterable[str]) -> bool:
    """Whether the first row of a file is an item, which was taken for its header."""
    named = [header for header in headers if not _BLANK_HEADER.fullmatch(header)]
    words = {fold(header).removesuffix(".0") for header in named} - {""}
    return bool(words) and (words <= _VERDICTS.keys() or bool(words & _VERDICTS.keys() - _INITIALS))


def _verdict(row: Row, rater: str) -> bool | None:
    word = row.keyword(rater)
    if word not in _VERDICTS:
        raise InputError(
            f"{row.where}: {quoted(rater)} holds {quoted(row.text(rater))}, which is no rating. "
            f"Use {', '.join(map('/'.join, _WORDS))} or a blank. If that column is not a "
            "rater's, name the raters: --raters A,B,C."
        )
    return _VERDICTS[word]
