"""Which windows to label next, as a table that can be filled in and trained on."""

import collections
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.data.files import Source, read_rows
from deontic_jax.data.files.rows import quoted
from deontic_jax.data.labels import Classes
from deontic_jax.errors import InputError
from deontic_jax.tagging.tagger import Tagger
from deontic_jax.tagging.vocabulary import LAST_PLACE
from deontic_jax.tagging.windows import turns_of

log = logging.getLogger(__name__)


def suggestions(
    tagger: Tagger, dialogues: Sequence[Dialogue], count: int
) -> Iterator[dict[str, Any]]:
    """A row for each turn of `count` new windows, of the labelled ones, and of what precedes them.

    Windows are kept whole, so that training cuts the table where it was cut here. Earlier turns
    come along as far back as a turn's place is counted, so that training sees the true place.
    """
    _require_own_ids(dialogues)
    size, turns = tagger.window, turns_of(dialogues)
    tags = [tag for own in tagger.dialogues(dialogues) for tag in own]
    places = [(dialogue.id, n) for dialogue in dialogues for n in range(len(dialogue.turns))]
    window_of = np.cumsum([place % size == 0 for _, place in places]) - 1
    given = collections.Counter(turn.label for turn in turns)
    if new := sorted(label for label in given if label and label not in tagger.labels):
        log.warning("These labels are new to the tagger; check their spelling: %s.", ", ".join(new))
    is_open = np.array([not turn.label and bool(turn.text) for turn in turns])
    chosen = best_windows(
        np.array([list(tag.probs.values()) for tag in tags]) * is_open[:, None],
        [turn.text for turn in turns],
        window_of,
        np.array([given[label] for label in tagger.labels], float),
        count,
    )
    if not chosen:
        raise InputError("Every turn is empty or has a label already, so none can be suggested.")
    if len(chosen) < count:
        log.warning("Only %d windows have anything new to label.", len(chosen))

    is_shown = np.zeros(window_of[-1] + 1, bool)
    for (_, place), turn, window in zip(places, turns, window_of, strict=True):
        if turn.label or window in chosen:
            is_shown[window - min(place // size, LAST_PLACE // size + 1) : window + 1] = True
    for index in np.flatnonzero(is_shown[window_of]):
        (dialogue_id, place), turn = places[index], turns[index]
        yield {
            "dialogue_id": dialogue_id,
            "turn": place + 1,
            "speaker": turn.speaker,
            "text": turn.text,
            "label": turn.label,
            "to_label": "yes" if is_open[index] and window_of[index] in chosen else None,
            "predicted": tags[index].predicted,
        }


def best_windows(
    probs: np.ndarray, texts: Sequence[str], window_of: np.ndarray, given: np.ndarray, count: int
) -> set[int]:
    """One by one, the window that adds most to the classes that have fewest examples so far.

    Args:
        probs: [turn, label], with zeros for a turn that needs no label.
        given: [label]: how many turns have it already.
    """
    ordered = np.sort(probs, -1)
    gains = probs * (1 - ordered[:, -1:] + ordered[:, -2:-1])  # A sure turn would teach little.
    text_of = np.unique(np.array(texts, object), return_inverse=True)[1]
    firsts = np.flatnonzero(np.diff(window_of, prepend=-1))
    chosen: set[int] = set()
    while len(chosen) < count and gains.any():
        window = np.log1p(np.add.reduceat(gains, firsts) / (1 + given)).sum(-1).argmax()
        chosen.add(int(window))
        given = given + probs[window_of == window].sum(0)
        gains[np.isin(text_of, text_of[window_of == window])] = 0  # Nor would one said again.
    return chosen


def with_labels(dialogues: Sequence[Dialogue], table: Source) -> list[Dialogue]:
    """The dialogues, with the labels that were filled into an earlier table of suggestions."""
    _require_own_ids(dialogues)
    turns = {dialogue.id: list(dialogue.turns) for dialogue in dialogues}
    as_saved = {_id_in_a_sheet(name): own for name, own in turns.items()}
    classes, is_filled = Classes(table), False
    for row in read_rows(table, ["dialogue_id", "turn", "text", "label"], ["answer"]):
        if not (label := classes.label(row)):
            continue
        name, number = row.text("dialogue_id"), row.keyword("turn")
        own = turns.get(name) or as_saved.get(_id_in_a_sheet(name), [])
        place = int(number) - 1 if number.isdecimal() else -1
        if not 0 <= place < len(own) or _letters(own[place].text) != _letters(row.text("text")):
            lack = f"no such turn {number} in dialogue" if own else "no dialogue"
            raise InputError(
                f"{row.where}: the input has {lack} {quoted(name)}. Give the file that the table "
                "was made from, and leave its columns dialogue_id, turn and text as they were."
            )
        own[place], is_filled = replace(own[place], label=label), True
    classes.check()
    if not is_filled:
        raise InputError(f"{table.name} has no labelled turn. Fill in its column label.")
    return [replace(dialogue, turns=tuple(turns[dialogue.id])) for dialogue in dialogues]


def _id_in_a_sheet(name: str) -> str:
    """We write '=a for =a, and Excel saves 007 as 7."""
    return name.lstrip("'0")


def _letters(text: str) -> str:
    """What a spreadsheet leaves alone."""
    return "".join(filter(str.isalpha, text)).casefold()


def _require_own_ids(dialogues: Sequence[Dialogue]) -> None:
    [(commonest, times)] = collections.Counter(d.id for d in dialogues).most_common(1)
    if times > 1:
        raise InputError(
            f"{times} dialogues have the id {quoted(commonest)}, so a table would join them. "
            "Give each an id of its own."
        )
