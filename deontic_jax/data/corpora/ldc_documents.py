"""The words of an annotated segment, from an LDC text document or a Whisper transcript."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from deontic_jax.data.files import read_rows
from deontic_jax.errors import InputError


class Span(NamedTuple):
    """Characters of a text, both ends inclusive, or seconds of a recording."""

    start: float
    end: float

    def overlap(self, other: "Span") -> float:
        """Zero if the two only touch, and negative if they are apart."""
        return min(self.end, other.end) - max(self.start, other.start)


def written_texts(ltf: Path, segments: Sequence[Span]) -> list[str]:
    """For each segment, all the `SEG`s of the document that share a character with it."""
    try:
        pieces = [
            (
                Span(int(seg.attrib["start_char"]), int(seg.attrib["end_char"])),
                seg.findtext("ORIGINAL_TEXT", ""),
            )
            for seg in ElementTree.parse(ltf).iterfind("DOC/TEXT/SEG")
        ]
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise InputError(
            f"{ltf} is not an LTF document ({error!r}). Unpack the source release again."
        ) from error
    return [
        _join([text for span, text in pieces if span.overlap(segment) >= 0]) for segment in segments
    ]


def spoken_texts(transcript: Path, segments: Sequence[Span]) -> list[str]:
    """Whisper's cuts are not the annotators': each piece goes to the segment it overlaps most."""
    texts: list[list[str]] = [[] for _ in segments]
    for span, text in _whisper_pieces(transcript):
        overlaps = [span.overlap(segment) for segment in segments]
        longest = max(overlaps)
        if longest > 0 or (longest == 0 and span.start == span.end):
            texts[overlaps.index(longest)].append(text)
    return [_join(pieces) for pieces in texts]


def _whisper_pieces(transcript: Path) -> list[tuple[Span, str]]:
    rows = list(read_rows(transcript, ("segments",)))
    try:
        return sorted(
            (Span(float(piece["start"]), float(piece["end"])), piece["text"].strip())
            for row in rows
            for piece in row.cells["segments"]
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{transcript} is not Whisper's JSON ({error!r}). Each of its segments needs start, "
            "end and text: transcribe with --output_format json."
        ) from error


def _join(pieces: Sequence[str]) -> str:
    return " ".join(filter(None, map(str.strip, pieces)))
