"""Labels and what they mean, from a user's table, from Python, or by the name of a built-in set."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import cast

from deontic_jax.data.files import Row, Source
from deontic_jax.data.files.columns import Columns, missing_column
from deontic_jax.data.files.formats import read_file
from deontic_jax.data.files.rows import is_blank, quoted
from deontic_jax.errors import InputError

log = logging.getLogger(__name__)

Descriptions = dict[str, str | None]  # None marks the label of the turns that fit no other.
Labels = str | os.PathLike[str] | Source | Mapping[str, str | None] | Iterable[str]

MOST_LABELS = 200

# The categories are those of Moghimifar et al. 2023, and the sentences are ours.
BUILT_IN: dict[str, Descriptions] = {
    "normmark": {
        "apology": "The speaker apologizes.",
        "criticism": "The speaker criticizes someone.",
        "greeting": "The speaker greets someone.",
        "none": None,
        "persuasion": "The speaker gives a reason in order to persuade someone.",
        "request": "The speaker asks someone to do something.",
        "taking_leave": "The speaker says goodbye.",
        "thanks": "The speaker thanks someone.",
    }
}

_USUAL = {
    "label": ("labels", "name", "class", "category", "tag", "code", "intent"),
    "description": ("descriptions", "desc", "definition", "meaning"),
}
_HEADING = re.compile(r"#+ .*|.*:|labels|names|classes|categories|tags|norms", re.IGNORECASE)
_BULLET = re.compile(r"^([-*•]|\d+[.)])\s+")
_NO_DESCRIPTION = re.compile(r"#\S+|n/?a|tbd|todo|[\W\d_]+", re.IGNORECASE)
_THE_REST = re.compile(r"(none|others?)( of (the above|these))?|no norm|misc(ellaneous)?|n/a")
_NO_NAME = re.compile(r".*([,;\t=|]|:.* | [-–—] |(\S+\s+){6}).*|[\W\d_]*", re.DOTALL)


def read_descriptions(labels: Labels) -> Descriptions:
    """Labels are spelled as those of dialogues are. A name alone gets a plain description."""
    if isinstance(labels, str | os.PathLike):
        labels = Source(os.fspath(labels))
    if not isinstance(labels, Source):
        return _described(_given(labels), "labels")
    text = str(labels.path)
    if not os.path.isfile(text):  # noqa: PTH113  (never raises)
        if text.casefold() in BUILT_IN:
            return dict(BUILT_IN[text.casefold()])
        if "," in text and not re.search(r"\.\w+$", text):
            return _described(_given(filter(str.strip, text.split(","))), "labels")
        if re.fullmatch(r"\w*", text) and not os.path.exists(text):  # noqa: PTH110
            raise InputError(
                f"There are no labels called {quoted(text)}. Give a table of label and "
                f"description, names such as greeting,request,none, or {' or '.join(BUILT_IN)}."
            )
    return _described(_rows(labels), labels.name)


def _rows(source: Source) -> Iterator[Row]:
    """A `--column label=` is meant for the dialogues, so no message may advise it here."""
    mapped = {name: header for name, header in source.columns.items() if name == "description"}
    source = replace(source, columns=mapped)
    is_json = source.suffix == ".json"  # It may be one mapping, as in Python.
    columns = Columns([] if is_json else ["label"], ["label", "description"], mapped, _USUAL)
    try:
        found = cast(Iterator[Row], read_file(source, columns, lambda _: False))
        rows = list(islice(found, MOST_LABELS + 2))
    except InputError as error:
        raise InputError(
            str(error).replace(", or map one with --column label=HEADER", "")
        ) from None
    if is_json and len(rows) == 1:
        yield from _given(rows[0].cells)
        return
    for row in rows:
        others = {name: x for name, x in row.cells.items() if name != row.headers.get("label")}
        if row.has("description"):
            yield row
        elif any(not is_blank(x) and any(map(str.isalpha, str(x))) for x in others.values()):
            raise missing_column(row.where, "description", row.cells)
        elif not (row is rows[0] and _HEADING.fullmatch(row.text("label"))):
            yield replace(row, found={"label": _BULLET.sub("", row.text("label"))})


def _given(labels: Mapping[str, str | None] | Iterable[str]) -> Iterator[Row]:
    pairs = labels.items() if isinstance(labels, Mapping) else ((name, None) for name in labels)
    headers = {"label": "label", "description": "description"}
    for number, pair in enumerate(pairs, 1):
        yield Row(f"labels, item {number}", dict(zip(headers, pair, strict=True)), headers)


def _described(rows: Iterable[Row], name: str) -> Descriptions:
    found: Descriptions = {}
    for row in rows:
        label = row.keyword("label")
        if not label:
            raise InputError(f"{row.where}: the label is blank. Name it, or remove the row.")
        if label in found:
            raise InputError(f"{row.where}: {quoted(label)} comes twice. Describe it once.")
        description = _description(row, label)
        if twin := next((other for other in found if found[other] == description), None):
            raise InputError(
                f"{row.where}: {quoted(label)} and {quoted(twin)} mean the same, so no turn could "
                "tell them apart. Describe each differently, or keep one."
            )
        found[label] = description
        if len(found) > MOST_LABELS:
            raise InputError(f"{name}: more than the limit of {MOST_LABELS} labels.")
    if len(found) < 2:
        raise InputError(
            f"{name}: give at least two labels. `none` takes the turns that fit no other."
        )
    return found


def _description(row: Row, label: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", row.text("label")).casefold()
    if _THE_REST.fullmatch(words):
        if row.text("description"):  # Such as "Anything else", which is no claim about a turn.
            log.info(
                "%s takes the turns that fit no other label; its description is unused.", label
            )
        return None
    if given := row.text("description"):
        if _NO_DESCRIPTION.fullmatch(given):
            raise InputError(
                f"{row.where}: {quoted(given)} describes nothing. Write a sentence, or leave "
                "the cell empty to go by the label's name."
            )
        return given
    if len(label) > 100 or _NO_NAME.fullmatch(label):
        raise InputError(
            f"{row.where}: {quoted(label)} is no name in a few words, and has no description. "
            "Give a table with the columns label and description."
        )
    return BUILT_IN["normmark"].get(words.replace(" ", "_")) or f"This is an example of {words}."
