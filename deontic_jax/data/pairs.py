"""Norms paired with actions, from a user's file or from Moral Stories rows."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from deontic_jax.data.files import Row, Source, read_rows, with_results
from deontic_jax.data.files.columns import missing_column
from deontic_jax.data.files.rows import quoted
from deontic_jax.data.labels import is_rejected, with_one_label
from deontic_jax.errors import InputError

_STORY_ACTIONS = {"moral_action": True, "immoral_action": False}
_ACTION_COLUMNS = ("action", *_STORY_ACTIONS)
_LABEL_WORDS = (("1", "0"), ("true", "false"), ("moral", "immoral"), ("complies", "violates"))
_COMPLIES = {word: word == words[0] for words in _LABEL_WORDS for word in words}
_ACCEPTED = ", ".join("/".join(words) for words in _LABEL_WORDS)


@dataclass(frozen=True)
class Pair:
    """A norm and an action, either of which may be "". A `label` of True means it complies."""

    norm: str
    action: str
    label: bool | None
    row: Row


def read_pairs(source: Source | str | Path, *, labelled: bool = False) -> Iterator[Pair]:
    """One pair a row, or two for a whole story. With `labelled`, each must have a label.

    A row that its annotator rejected has none, and with `labelled` it is left out.
    """
    source = Source.of(source)
    for record in read_rows(source, ["norm", _ACTION_COLUMNS], ["label", "answer"]):
        if labelled and is_rejected(record, source):
            continue
        for column, row in _actions(with_one_label(record, source)):
            # The contrastive sets move actions between the two columns, so `label` comes first.
            label = read_label(row) if row.has("label") else _STORY_ACTIONS.get(column)
            if labelled and label is None:
                if not row.has("label"):
                    raise missing_column(row.where, "label", row.cells)
                raise InputError(f"{row.where}: the label is blank. Give one of {_ACCEPTED}.")
            yield Pair(row.text("norm"), row.text(column), label, row)


def read_actions(source: Source | str | Path) -> Iterator[tuple[str, Row]]:
    """Each action with its row, to be judged against a rulebook."""
    for record in read_rows(source, [_ACTION_COLUMNS], ["label", "answer"]):
        with contextlib.suppress(InputError):  # Only a caller that reads the label minds.
            record = with_one_label(record, Source.of(source))
        for column, row in _actions(record):
            yield row.text(column), row


def _actions(row: Row) -> Iterator[tuple[str, Row]]:
    """For each action in a row, the column that holds it and the row to pass on."""
    filled = [] if row.has("action") else [name for name in _STORY_ACTIONS if row.text(name)]
    if len(filled) < 2:
        yield filled[0] if filled else "action", row
        return
    for column in filled:
        cells = with_results(row.cells, {"action": row.value(column)})
        if row.has("label"):  # A whole story's one label cannot be right for both its actions.
            cells[row.headers["label"]] = column.removesuffix("_action")
        found = {name: value for name, value in row.found.items() if name != "label"}
        yield column, Row(row.where, cells, {**row.headers, "action": "action"}, found)


def read_label(row: Row, column: str = "label") -> bool | None:
    """Whether a column says that the action complies; None if it is blank."""
    word = row.keyword(column)
    if word and word not in _COMPLIES:
        given = quoted(row.text(column))
        raise InputError(f"{row.where}: unknown {column} {given}. Use one of {_ACCEPTED}.")
    return _COMPLIES.get(word)
