"""Dialogues from a user's file, and back out again with results on each turn."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

from deontic_jax.data.files import Row, Source, limits, read_rows, with_results
from deontic_jax.data.files.columns import Columns, missing_column
from deontic_jax.data.files.rows import as_text, quoted
from deontic_jax.errors import InputError

_TURN_LISTS = ("turns", "messages")
_TURN_TEXTS = ("text", "content")
_TURN_DETAILS = ("label", "speaker", "role")
_TURN_NUMBERS = ("turn", "turn_id", "turn_index")


@dataclass(frozen=True)
class Turn:
    """One utterance. A `label` of None is unlabelled, while "none" is a class.

    `cells` holds the user's own fields, and `position` the turn's place among a table's rows.
    """

    text: str
    label: str | None = None
    speaker: str | None = None
    cells: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    position: int | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Dialogue:
    """Turns in order. `cells` holds the user's own fields, with the turns under `turns_key`."""

    id: str
    turns: tuple[Turn, ...]
    cells: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    turns_key: str = field(default="turns", compare=False, repr=False)


def read_dialogues(source: Source | str | Path) -> Iterator[Dialogue]:
    """Reads nested dialogues, chat logs, or a table with one turn a row."""
    source = Source.of(source)
    rows = read_rows(
        source,
        required=[(*_TURN_TEXTS, *_TURN_LISTS)],
        optional=["dialogue_id", "id", *_TURN_DETAILS, *_TURN_NUMBERS],
    )
    first = next(rows)
    rows = chain([first], rows)
    if _turn_list(first) is None and any(map(first.has, _TURN_TEXTS)):
        if source.suffix == ".txt" and len(first.cells) == 1:  # One dialogue, a turn to a line.
            lines = islice(rows, limits.DIALOGUE_TURNS + 1)
            turns = tuple(_turn(row, position) for position, row in enumerate(lines))
            _check_length(source.name, len(turns))
            yield Dialogue("1", turns)
        else:
            yield from _from_table(rows)
        return
    turn_columns = _turn_columns(source.columns)
    for number, row in enumerate(rows, 1):
        yield _from_nested(row, str(number), turn_columns)


def as_turns(items: Iterable[Any], where: str) -> tuple[Turn, ...]:
    """Texts or mappings, read as they would be from a file."""
    columns = _turn_columns({})
    return tuple(
        item if isinstance(item, Turn) else _turn(_turn_row(item, where, number, columns))
        for number, item in enumerate(items, 1)
    )


def with_turn_results(
    tagged: Iterable[tuple[Dialogue, Sequence[Mapping[str, Any]]]], *, flat: bool = False
) -> Iterator[dict[str, Any]]:
    """Gives the input back in its own shape and order, with results added to each turn.

    Args:
        tagged: Each dialogue with one mapping a turn, such as {"predicted": ..., "probs": ...}.
        flat: Give one row a turn even for nested input, which suits a table or CSV.
    """
    waiting: dict[int, dict[str, Any]] = {}  # Rows of a table whose dialogues are interleaved.
    due = 0
    for dialogue, results in tagged:
        turns = []
        for turn, result in zip(dialogue.turns, results, strict=True):
            given = turn.cells or {"text": turn.text, "label": turn.label, "speaker": turn.speaker}
            if turn.position is None:
                turns.append(with_results(given, result))
            else:
                waiting[turn.position] = with_results(given, result)
        if turns:
            yield from _nested_output(dialogue, turns, flat)
        while due in waiting:
            yield waiting.pop(due)
            due += 1
    yield from (waiting[position] for position in sorted(waiting))


def _nested_output(
    dialogue: Dialogue, turns: list[dict[str, Any]], flat: bool
) -> Iterator[dict[str, Any]]:
    if not flat:
        yield {**(dialogue.cells or {"id": dialogue.id}), dialogue.turns_key: turns}
        return
    shared = {"dialogue_id": dialogue.id} | {
        name: value
        for name, value in dialogue.cells.items()
        if name not in (dialogue.turns_key, "id")
    }
    for turn in turns:
        yield with_results(shared, turn)


def _from_table(rows: Iterator[Row]) -> Iterator[Dialogue]:
    """Reads the whole table first, since a dialogue may go on in any later row."""
    grouped: dict[str, list[tuple[int, Row]]] = {}
    for position, row in enumerate(rows):
        if not any(map(row.has, _TURN_TEXTS)):
            raise InputError(
                f"{row.where}: a whole dialogue, after rows that each hold one turn. "
                "Write all dialogues in one form."
            )
        if not row.has("dialogue_id"):
            raise missing_column(row.where, "dialogue_id", row.cells)
        dialogue_id = row.text("dialogue_id")
        if not dialogue_id:
            raise InputError(f"{row.where}: dialogue_id is blank. Repeat the id on every turn.")
        group = grouped.setdefault(dialogue_id, [])
        group.append((position, row))
        _check_length(row.where, len(group))
    for dialogue_id, group in grouped.items():
        _check_order(dialogue_id, [row for _, row in group])
        yield Dialogue(dialogue_id, tuple(_turn(row, position) for position, row in group))


def _check_order(dialogue_id: str, rows: list[Row]) -> None:
    """Where turns are numbered, a step back shows shuffled rows or an id that is used twice."""
    for name in _TURN_NUMBERS:
        numbered = [row for row in rows if row.has(name) and _is_number(row, name)]
        for before, row in pairwise(numbered):
            if int(row.keyword(name)) < int(before.keyword(name)):
                raise InputError(
                    f"{row.where}: in dialogue {quoted(dialogue_id)}, turn {row.text(name)} comes "
                    f"after turn {before.text(name)}. Sort the rows by {quoted(row.headers[name])},"
                    " and give each dialogue an id of its own."
                )


def _is_number(row: Row, name: str) -> bool:
    is_plain = not isinstance(row.value(name), list | dict)
    return is_plain and bool(re.fullmatch(r"[0-9]{1,18}", row.keyword(name)))


def _from_nested(row: Row, default_id: str, turn_columns: Columns) -> Dialogue:
    name = _turn_list(row)
    if name is None or not row.value(name):
        raise InputError(
            f"{row.where}: no list of turns. Remove the dialogue, or write it in JSON as "
            '{"id": ..., "turns": [{"text": ...}, ...]}.'
        )
    _check_length(row.where, len(row.value(name)))
    rows = [
        _turn_row(item, row.where, n, turn_columns) for n, item in enumerate(row.value(name), 1)
    ]
    dialogue_id = row.text("dialogue_id") or row.text("id") or default_id
    _check_order(dialogue_id, rows)
    return Dialogue(dialogue_id, tuple(map(_turn, rows)), row.cells, row.headers[name])


def _turn_row(item: Any, where: str, number: int, columns: Columns) -> Row:
    where = f"{where}, turn {number}"
    if isinstance(item, Mapping):
        return columns.row(where, dict(item))
    return columns.lone_row(where, item)


def _turn_columns(mapped: Mapping[str, str]) -> Columns:
    # A message that only calls a tool may have no content.
    return Columns([(*_TURN_TEXTS, "tool_calls")], (*_TURN_DETAILS, *_TURN_NUMBERS), mapped)


def _turn_list(row: Row) -> str | None:
    return next((name for name in _TURN_LISTS if isinstance(row.value(name), list)), None)


def _turn(row: Row, position: int | None = None) -> Turn:
    speaker = row.text("speaker") or row.text("role")
    text = row.text("text") if row.has("text") else _content(row)
    return Turn(text, row.keyword("label") or None, speaker or None, row.cells, position)


def _content(row: Row) -> str:
    """A chat message's text. Of a list of parts, those without text (images, tools) are left."""
    parts = row.value("content")
    if not isinstance(parts, list):
        return row.text("content")
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(filter(None, (as_text(text, row.where, "content") for text in texts)))


def _check_length(where: str, turns: int) -> None:
    if turns > limits.DIALOGUE_TURNS:
        raise InputError(
            f"{where}: a dialogue is longer than the limit of {limits.DIALOGUE_TURNS:,} turns. "
            "Split it, or check that each dialogue has an id of its own."
        )
