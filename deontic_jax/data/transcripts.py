"""The turns of subtitles, and of chats that were saved as text with a stamp on each message."""

import html
import io
import re
from collections.abc import Iterator
from typing import Any

from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError

Messages = list[tuple[str, dict[str, Any]]]  # Each with its place.

_CUE = re.compile(r"^[ \t]*[\d:.,]+[ \t]*-+>[ \t]*[\d:.,]+", re.MULTILINE)
# The library's own plain text lacks whatever lies between the signs in "I <3 you, as 5 > 4".
_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_CLOCK = r"\d{1,2}[:.]\d\d(?:[:.,]\d+){0,2}(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_DAY = r"\d{1,4}[./-]\s?\d{1,2}"
_DATE = rf"{_DAY}[./-]\s?\d{{1,4}}\.?"
_AT = rf",?[\sT](?:[^\W\d]{{2}}\s?)?{_CLOCK}"  # The letters are AM or PM in Chinese or Korean.
_STAMP = re.compile(
    rf"""\u200e?
    (?: \[ ( (?:{_DATE}|{_DAY}){_AT} | {_CLOCK}(?:,\ {_DATE})? ) (?:\ -->\ {_CLOCK})? \]
      | ( {_DATE}{_AT} | \d\d:\d\d:\d\d ) (?:\s[-–—])?
    ) (?:\s+|$) (.*)""",
    re.VERBOSE,
)
# Other programs put a bare time before a name or after one, or give it a line of its own.
_OTHER_STAMP = re.compile(
    rf"(?=.*\d:\d\d)(?:{_CLOCK}\s+(?:<[^<>]{{1,60}}>|[^:]{{1,60}}:)\s.*"
    rf"|(?:[^.!?]{{1,60}}[\s,(\[])?{_CLOCK}(?:,{_CLOCK})?[)\]]?:?\s*)",
    re.DOTALL,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # In a log that was copied from a terminal.
_CELLS = re.compile(r"[^:][\t|].*[^:][\t|]")  # A row of a table may start with a time too.
_NAMED = re.compile(
    r"""(?: <(?P<irc>[^<>\s]{1,60})>
          | From\ {1,2}(?P<zoom>[^:\n]{1,60}?)(?:\ {1,2}to\ [^:\n]{1,80})?\ ?:
          | (?P<plain>[^:\n"“]{1,60}):
        )(?:\s+|$)""",
    re.VERBOSE,
)


def is_transcript(head: list[str]) -> bool:
    """Whether a text with these first lines has cues or stamps."""
    lines = [_COLOUR.sub("", line[:200]) for line in head if line.strip()]
    if any(line.startswith("WEBVTT") or _CUE.match(line) for line in lines[:2]):
        return True
    stamps = [None if _CELLS.search(line) else _STAMP.match(line) for line in lines]
    count = sum(map(bool, stamps))
    if stamps and stamps[0] and (count > 1 or _NAMED.match(stamps[0][3])):
        return True
    others = sum(bool(_OTHER_STAMP.fullmatch(line)) for line in lines)
    is_stamped_otherwise = others > max(1, len(lines) // 3) and _OTHER_STAMP.fullmatch(lines[0])
    return count > max(1, len(lines) // 4) or bool(is_stamped_otherwise)


def read_transcript(text: str, name: str) -> Messages:
    """Each message has `time`, `speaker` and `text`."""
    has_cues = text.lstrip().startswith("WEBVTT") or _CUE.search(text[:200])
    messages = list(_cues(text.lstrip(), name) if has_cues else _stamped(text, name))
    if not messages:
        raise InputError(f"{name}: no cues, so it is empty. Give a file with text in it.")
    unvoiced = (cells for _, cells in messages if not cells["speaker"])
    named = [(cells, match) for cells in unvoiced if (match := _NAMED.match(cells["text"]))]
    if has_cues or " --> " in text.lstrip()[:30]:
        # One colon proves nothing, as in "Listen: go". A writer that names speakers does so mostly.
        if len(named) <= max(1, len(messages) // 2):
            return messages
    elif not named:
        raise _unclear(messages[0][0])
    for cells, match in named:
        cells["speaker"] = match["irc"] or match["zoom"] or match["plain"]
        cells["text"] = cells["text"][match.end() :]
    return messages


def _cues(text: str, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    kind = "vtt" if text.startswith("WEBVTT") else "srt"
    try:
        cues = webvtt.from_buffer(io.StringIO(text), format=kind).captions
    except (MalformedCaptionError, MalformedFileError) as error:
        raise InputError(f"{name}: not valid WebVTT or SRT ({error}). Export it again.") from None
    # The library passes over a cue whose timing is broken, or takes it for text.
    if len(cues) < (timings := len(_CUE.findall(text))):
        raise InputError(
            f"{name}: only {len(cues)} of its {timings} cues are valid. Mend the rest."
        )
    blocks = re.split(r"\n\s*\n", text.strip())[1:] if kind == "vtt" else []
    for block in blocks:
        if "-->" not in block and not block.startswith(("NOTE", "STYLE", "REGION")):
            raise InputError(f"{name}: a blank line parts {quoted(block)} from its cue. Remove it.")
    for number, cue in enumerate(cues, 1):
        where = f"{name}, cue {number}"
        if len(set(re.findall(r"<v[ .][^>]{0,200}>", cue.raw_text))) > 1:
            raise InputError(f"{where}: it has several voices. Give each a cue of its own.")
        words = " ".join(html.unescape(_MARKUP.sub("", cue.raw_text)).split())
        yield where, {"time": cue.start, "speaker": cue.voice, "text": words}


def _stamped(text: str, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """A line without a stamp goes on with the message before it."""
    messages: list[tuple[str, str, list[str]]] = []
    for number, line in enumerate(_COLOUR.sub("", text).split("\n"), 1):
        time = (stamp[1] or stamp[2]) if (stamp := _STAMP.match(line)) else ""
        # Where stamps have dates, a bare time is part of what was said.
        is_said = messages and re.search(_DATE, messages[0][1]) and not re.search(_DAY, time)
        if stamp and not is_said:
            messages.append((f"{name}, line {number}", time, [stamp[3]]))
        elif messages:
            messages[-1][2].append(line)
        elif line.strip():
            raise _unclear(f"{name}, line {number}")
    for where, time, lines in messages:
        words = "\n".join(map(str.rstrip, lines)).replace("\u200e", "").strip()
        yield where, {"time": time, "speaker": None, "text": words}


def _unclear(where: str) -> InputError:
    return InputError(
        f"{where}: the lines have time stamps, but not in the form STAMP Name: text. Export the "
        "chat as JSON or CSV, or give --as-written lines if each line is a turn."
    )
