"""Dialogues from a user's file, and back out again with results on each turn."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from deontic_jax.data.files import Row, Source, limits, with_results
from deontic_jax.data.files.columns import Columns, missing_column
from deontic_jax.data.files.delimited import find_layout
from deontic_jax.data.files.formats import read_file
from deontic_jax.data.files.json_records import by_columns
from deontic_jax.data.files.rows import as_text, quoted
from deontic_jax.data.labels import Classes, is_rejected
from deontic_jax.data.transcripts import is_transcript, read_transcript
from deontic_jax.data.turn_order import NUMBERS, turn_order
from deontic_jax.errors import InputError

_LISTS = ("turns", "messages")
_TEXTS = ("text", "content")
_DETAILS = ("dialogue_id", "id", "label", "speaker", "role", "answer", "date", *NUMBERS)
# What other programs call a column. The first that a record has is taken.
_USUAL = {
    "messages": (
        *("conversations", "conversation", "dialog", "dialogue"),
        *("utterances", "segments", "chat_messages"),
    ),
    "content": ("utterance", "message", "body", "parts", "value"),
    "conversation_id": ("conv_id", "dialog_id", "chat_id"),
    "sender": ("from", "sender_name", "author", "username", "user", "actor"),
    "turn_index": ("turn_number", "turn_idx", "utterance_id", "utterance_idx", "utt_id"),
    "time": (
        *("timestamp", "timestamp_ms", "ts", "datetime", "sent_at", "date_sent", "start"),
        *("start_time", "created_at", "created_utc", "create_time", "created_date_time"),
        *("original_arrival_time", "origin_server_ts"),
    ),
    "annotator": ("annotator_id", "rater", "rater_id", "worker_id", "coder", "labeler"),
}
_TOTAL = re.compile(r"(grand )?totals?:?|sum|合计|总计", re.IGNORECASE)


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
    """Reads nested dialogues, chat logs, subtitles, or a table with one turn a row."""
    yield from _Reader(Source.of(source)).dialogues()


def as_turns(items: Iterable[Any], where: str) -> tuple[Turn, ...]:
    """Texts or mappings, read as they would be from a file. Any label is a class."""
    reader = _Reader(Source(where, as_written=["labels", "speakers"]))
    items = list(items)
    rows = reader.turn_rows(where, [item.text if type(item) is Turn else item for item in items])
    pairs = zip(items, rows, strict=True)
    return tuple(item if type(item) is Turn else reader.turn(row) for item, row in pairs)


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


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source, self._classes = source, Classes(source)
        optional = [*_DETAILS, *(name for name in _USUAL if name not in _DETAILS + _TEXTS + _LISTS)]
        self._columns = Columns([_TEXTS + _LISTS], optional, source.columns, _USUAL, _LISTS)
        self._text_keys: set[str] = set()  # The keys of the turns that had a text.
        self._is_parallel: dict[str, bool] = {}  # Of the first list of labels, and of speakers.

    def dialogues(self) -> Iterator[Dialogue]:
        source = self._source
        content = read_file(source, self._columns, self._is_transcript)
        if isinstance(content, str):
            columns = Columns(["text"], ["speaker", "time"], {})
            turns = read_transcript(content, source.name)
            yield from self._from_table((columns.row(*turn) for turn in turns), "file")
            return
        rows = chain.from_iterable(map(self._unwrapped, content))
        first = next(rows)
        rows = chain([first], rows)
        if _turn_list(first) is None and any(map(first.has, _TEXTS)):
            is_list = source.suffix == ".txt" and len(first.cells) == 1  # A turn to a line.
            yield from self._from_table(rows, source.dialogue_per or ("file" if is_list else None))
        else:
            yield from (self._from_nested(row, str(n)) for n, row in enumerate(rows, 1))
            self._classes.check()

    def _is_transcript(self, head: list[str]) -> bool:
        """The rows of a table may start with a time too, but they have a header."""
        if self._source.trusts("lines") or not is_transcript(head):
            return False
        layout = find_layout(head, self._columns, may_be_list=True)
        return not (layout and self._columns.fit(layout[2]))

    def _unwrapped(self, row: Row) -> list[Row]:
        """Under a key such as "conversations" there may be whole dialogues, or a table's rows."""
        name = _turn_list(row)
        items = row.value(name) if name and not self._columns.fit(row.cells) else None
        if type(items) is list and items and all(type(item) is dict for item in items):
            first = self._columns.find(row.where, items[0])
            if _turn_list(first) or first.has("dialogue_id"):
                places = (f"{row.where}, item {number}" for number in range(1, len(items) + 1))
                return list(map(self._columns.row, places, items))
        return [row]

    def _from_table(self, rows: Iterator[Row], per: str | None) -> Iterator[Dialogue]:
        """Reads the whole table first, since a dialogue may go on in any later row."""
        grouped: dict[str, list[tuple[int, Row]]] = {}
        for position, row in enumerate(rows):
            if not any(map(row.has, _TEXTS)):
                raise InputError(
                    f"{row.where}: a whole dialogue, after rows that each hold one turn. "
                    "Write all dialogues in one form."
                )
            group = grouped.setdefault(_dialogue_id(row, per, position), [])
            group.append((position, row))
            _check_length(row.where, len(group))
        is_lone = len(grouped) > 1 and len(group) == 1
        if is_lone and _is_total(row) and not self._source.trusts("headers"):
            grouped.popitem()
        for dialogue_id, group in grouped.items():
            order = turn_order(dialogue_id, [row for _, row in group], self._source)
            turns = (self.turn(group[index][1], group[index][0]) for index in order)
            yield Dialogue(dialogue_id, tuple(turns))
        self._classes.check()

    def _from_nested(self, row: Row, default_id: str) -> Dialogue:
        name = _turn_list(row)
        if name is None and (key := next((k for k in _LISTS if type(row.value(k)) is str), None)):
            raise InputError(
                f"{row.where}: {quoted(row.headers[key])} holds text, and no list of turns. If it "
                f"is one turn, give --column text={row.headers[key]}. If it is a list that was "
                "saved as text, export the file as JSON Lines or Parquet."
            )
        if name is None or not (items := by_columns(row.value(name)) or row.value(name)):
            raise InputError(
                f"{row.where}: no list of turns. Remove the dialogue, or write it in JSON as "
                '{"id": ..., "turns": [{"text": ...}, ...]}.'
            )
        _check_length(row.where, len(items))
        if any(isinstance(item, list) for item in items):
            raise InputError(
                f"{row.where}: a turn is a list, whose items could be speakers or texts. Write "
                'each turn as {"speaker": ..., "text": ...}.'
            )
        rows, cells = self.turn_rows(row.where, items), dict(row.cells)
        for detail in ("label", "speaker"):
            is_bare = not (isinstance(items[0], dict) or self._source.trusts(f"{detail}s"))
            is_meant = is_bare or detail in self._columns.mapped
            is_own = any(each.has(detail) for each in rows)
            if is_meant and not is_own and isinstance(row.value(detail), list | tuple):
                rows = self._with_parallel(rows, row, detail)
                if rows[0].has(detail):
                    cells.pop(row.headers[detail], None)
        dialogue_id = row.text("dialogue_id") or row.text("id") or default_id
        turns = [self.turn(rows[index]) for index in turn_order(dialogue_id, rows, self._source)]
        if is_rejected(row, self._source):
            turns = [replace(turn, label=None) for turn in turns]
        return Dialogue(dialogue_id, tuple(turns), cells, row.headers[name])

    def _with_parallel(self, turns: list[Row], row: Row, name: str) -> list[Row]:
        """The turns, each with its item of a list that the dialogue holds beside them.

        Lists that never have the turns' length describe their dialogues as a whole.
        """
        values, header = row.value(name), row.headers[name]
        if not values:
            return turns
        fits = isinstance(values, list) and len(values) == len(turns)
        is_mapped = name in self._columns.mapped
        if self._is_parallel.setdefault(name, fits or is_mapped) != fits:
            flag = "" if is_mapped else f", or give --as-written {name}s to ignore the lists"
            raise InputError(
                f"{row.where}: {quoted(header)} is not in every dialogue a list with one {name} "
                f"for each turn, in their order. Put each {name} on its turn{flag}."
            )
        if not fits:
            return turns
        return [
            replace(
                turn, cells=turn.cells | {header: value}, headers={**turn.headers, name: header}
            )
            for turn, value in zip(turns, values, strict=True)
        ]

    def turn_rows(self, where: str, items: Sequence[Any]) -> list[Row]:
        rows = [
            self._columns.find(f"{where}, turn {number}", dict(item))
            if isinstance(item, Mapping)
            else self._columns.lone_row(f"{where}, turn {number}", item)
            for number, item in enumerate(items, 1)
        ]
        self._text_keys.update(*(row.cells for row in rows if any(map(row.has, _TEXTS))))
        for row in rows:
            if any(map(row.has, _TEXTS)) or "tool_calls" in row.cells:
                continue
            # A picture or a call has no text. But words under a key of their own may be one.
            kinds = {type(value) for key, value in row.cells.items() if key not in self._text_keys}
            if not self._text_keys or str in kinds and not kinds & {list, dict}:
                raise missing_column(row.where, "text", row.cells, self._columns.mapped.get("text"))
        return rows

    def turn(self, row: Row, position: int | None = None) -> Turn:
        text, speaker = _text(row), row.text("speaker") or row.text("role")
        if not (speaker or row.has("dialogue_id") or self._source.trusts("speakers")):
            speaker = _sender(row)
            if row.headers.get("sender") == "sender_name":
                text, speaker = (_unescaped(row, name) for name in ("content", "sender"))
                text = text or _text(row)
        return Turn(text, self._classes.label(row), speaker or None, row.cells, position)


def _dialogue_id(row: Row, per: str | None, position: int) -> str:
    """The flag serves a table without ids, since another file of the command may have them."""
    if name := next(filter(row.has, ("dialogue_id", "conversation_id")), None):
        if not row.text(name):
            raise InputError(f"{row.where}: {name} is blank. Repeat the id on every turn.")
        return row.text(name)
    if per is None:
        raise InputError(
            f"{missing_column(row.where, 'dialogue_id', row.cells)} Or give --dialogue-per file if "
            "the rows are one dialogue, and --dialogue-per row if each row stands alone."
        )
    return "1" if per == "file" else str(position + 1)


def _is_total(row: Row) -> bool:
    """Whether a row is a spreadsheet's sums, with "Total" for its id and no words for its text."""
    id_text = row.text("dialogue_id") or row.text("conversation_id")
    return bool(_TOTAL.fullmatch(id_text)) and not any(map(str.isalpha, _text(row)))


def _turn_list(row: Row) -> str | None:
    for name in _LISTS:
        is_aside = row.has("dialogue_id") and row.has("text") and row.headers.get(name) != name
        if isinstance(row.value(name), list) and not is_aside or by_columns(row.value(name)):
            return name
    return None


def _text(row: Row) -> str:
    """Of a list of parts, those without text, such as images and tools, are left out."""
    has_only_parts = row.value("text") == "" and isinstance(row.value("content"), list)
    name = "text" if row.has("text") and not has_only_parts else "content"
    if not isinstance(parts := row.value(name), list):
        return row.text(name)
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if name == "content":
        return "\n".join(filter(None, (as_text(text, row.where, name) for text in texts)))
    if texts == parts and len(parts) > 1:
        raise InputError(
            f"{row.where}: {quoted(row.headers[name])} holds a list of texts. If they are turns, "
            f"give --column turns={row.headers[name]}."
        )
    # These are the plain and styled runs of one text, which bring their own spaces.
    runs = (text if isinstance(text, str) else as_text(text, row.where, name) for text in texts)
    return as_text("".join(runs), row.where, name)


def _sender(row: Row) -> str:
    sender = row.value("sender")
    if isinstance(sender, dict):
        sender = next(filter(None, map(sender.get, ("name", "username", "role", "id"))), None)
    return "" if isinstance(sender, list | dict) else as_text(sender, row.where, "speaker")


def _unescaped(row: Row, name: str) -> str:
    """Messenger and Instagram write each byte of a text as a JSON escape of its own."""
    if not isinstance(text := row.value(name), str):
        return ""
    with contextlib.suppress(UnicodeError):
        text = text.encode("latin-1").decode()
    return as_text(text, row.where, name)


def _check_length(where: str, turns: int) -> None:
    if turns > limits.DIALOGUE_TURNS:
        raise InputError(
            f"{where}: a dialogue is longer than the limit of {limits.DIALOGUE_TURNS:,} turns. "
            "Split it, or check that each dialogue has an id of its own."
        )
