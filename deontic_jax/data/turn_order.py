"""Whether the rows of a dialogue are its turns, each once and oldest first."""

import contextlib
import re
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise

from deontic_jax.data.files import Row, Source
from deontic_jax.data.files.rows import is_blank, quoted
from deontic_jax.errors import InputError

NUMBERS = ("turn", "turn_id", "turn_index")
_AS_WRITTEN = "If the file's order is right, give --as-written order."
_OWN_ID = "give each dialogue an id of its own, as in --column dialogue_id=A+B for two columns"


def turn_order(dialogue_id: str, rows: Sequence[Row], source: Source) -> list[int]:
    """The indices of the rows: sorted if the user asks for that, and else checked."""
    order, place = list(range(len(rows))), f"in dialogue {quoted(dialogue_id)}"
    if source.trusts("order") and not source.sort_turns or len(rows) < 2:
        return order
    numbers = {name: found for name in NUMBERS if (found := _numbers(rows, name))}
    times = _times(rows)
    if source.sort_turns:
        keys = [each for each in (*numbers.values(), times) if len(each) == len(rows)]
        if not keys:
            raise InputError(
                f"{rows[0].where}: {place}, not every turn has a number or a time to sort by. "
                "Name that column with --column turn=HEADER or --column time=HEADER."
            )
        if keys[0][0] > keys[0][len(rows) - 1]:
            order.reverse()  # So that turns of the same minute are turned round too.
        order.sort(key=lambda index: [each[index] for each in keys])
    if source.trusts("order"):
        return order
    for name, found in numbers.items():
        for before, at in pairwise(index for index in order if index in found):
            if found[at] <= found[before]:
                fault = f"comes after turn {rows[before].text(name)}"
                fault = "repeats" if found[at] == found[before] else fault
                raise InputError(
                    f"{rows[at].where}: {place}, turn {rows[at].text(name)} {fault}. If an id "
                    f"serves several dialogues or annotators, {_OWN_ID}. If the rows are shuffled, "
                    f"give --sort-turns. {_AS_WRITTEN}"
                )
    _check_annotators(rows, place)
    steps = [(a, b) for a, b in pairwise(times) if times[a] != times[b]]
    back = [b for a, b in steps if times[b] < times[a]]
    # Clocks differ and speakers overlap, so a few steps back prove nothing.
    if 4 * len(back) > len(steps) and not numbers and not source.sort_turns:
        row = rows[back[0]]
        header = row.headers.get("time") or row.headers["date"]
        raise InputError(
            f"{row.where}: {place}, the times in {quoted(header)} run backwards. "
            f"Give --sort-turns to read the oldest turn first. {_AS_WRITTEN}"
        )
    return order


def _check_annotators(rows: Sequence[Row], place: str) -> None:
    first: dict[str, object] = {}  # The annotator of each text.
    for row in (row for row in rows if not is_blank(row.value("annotator"))):
        text = str(row.value("text") or row.value("content"))
        if first.setdefault(text, row.value("annotator")) != row.value("annotator"):
            raise InputError(
                f"{row.where}: {place}, the turn {quoted(text)} repeats under another "
                f"{quoted(row.headers['annotator'])}. Keep one annotator's rows, or {_OWN_ID}. "
                "If it was said twice, give --as-written order."
            )


def _numbers(rows: Sequence[Row], name: str) -> dict[int, float]:
    found = ((i, str(row.value(name)).strip()) for i, row in enumerate(rows) if row.has(name))
    return {i: int(n[1]) for i, text in found if (n := re.fullmatch(r"(\d{1,18})(\.0+)?", text))}


def _times(rows: Sequence[Row]) -> dict[int, float]:
    """In seconds or the file's own unit. 3/4/24 is read in the way that makes the span shortest."""
    texts = {index: text for index, row in enumerate(rows) if (text := _time(row))}
    readings = []
    for day_first in (False, True):
        times = {}
        for index, text in texts.items():
            with contextlib.suppress(ValueError, OverflowError):  # Such as "unknown".
                times[index] = _seconds(text, day_first)
        if 2 * len(times) > len(texts):
            readings.append(times)
    return min(readings, key=lambda times: max(times.values()) - min(times.values()), default={})


def _time(row: Row) -> str:
    """With its date, where that has a column of its own."""
    if row.has("annotator") and row.headers.get("time") == "created_at":  # Of the annotation.
        return ""
    date, time = (
        str(value).strip() if isinstance(value, str | int | float) else ""
        for value in (row.value("date"), row.value("time"))
    )
    if date and re.fullmatch(r"\d\d?:\d\d(:[\d.]+)?\s*([AaPp][Mm])?", time):
        return f"{date} {time}"
    return time if row.has("time") else date


def _seconds(text: str, day_first: bool) -> float:
    if re.fullmatch(r"[\d:]{1,30}([.,]\d+)?", text := text.strip()):
        parts = reversed(text.replace(",", ".").split(":"))
        return sum(float(part) * 60**power for power, part in enumerate(parts))
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        from dateutil.parser import parse

        with warnings.catch_warnings(action="ignore"):  # Of zones that it does not know.
            time = parse(re.sub("[年月]", "-", text[:60]).replace("日", " "), dayfirst=day_first)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
