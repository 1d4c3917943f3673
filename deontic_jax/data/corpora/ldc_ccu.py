"""LDC's CCU releases, on which NormMark was published. They are licensed: never downloaded."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from deontic_jax.data.corpora.corpus import (
    DIALOGUE_FIELDS,
    SPLITS,
    Corpus,
    Record,
    split_of,
    to_record,
)
from deontic_jax.data.corpora.ldc_norms import (
    ID_MAP,
    defined_labels,
    definition_files,
    listed_labels,
)
from deontic_jax.data.corpora.sources import CorpusFile
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.data.files import Row, read_rows
from deontic_jax.errors import InputError

_UNLABELLED = ("noann", "nospeech")
_PENDING = "EMPTY_TBD"  # The annotators have yet to decide.
_NORMS, _SEGMENTS, _LTF = "data/norms.tab", "docs/segments.tab", "data/text/ltf"

_log = logging.getLogger(__name__)


class Span(NamedTuple):
    """Characters of a text, both ends inclusive, or seconds of a recording."""

    start: float
    end: float

    def overlap(self, other: "Span") -> float:
        """Zero if the two only touch, and negative if they are apart."""
        return min(self.end, other.end) - max(self.start, other.start)


def read_ldc_ccu(
    annotations: Path,
    source: Path | None = None,
    transcripts: Path | None = None,
    norm_ids: Mapping[str, str] | None = None,
) -> list[Dialogue]:
    """One dialogue for each annotated file, and one turn for each segment that has words.

    Args:
        annotations: The release with `data/norms.tab` and `docs/segments.tab`.
        source: The release with `data/text/ltf`, if that is another.
        transcripts: A folder with Whisper's `<file_id>.json` for each recording.
        norm_ids: The label of each norm id. Several ids may share one, such as `none`.
            By default, the names in the release's `docs/norm_definitions`.
    """
    source = source or annotations
    labels = _labels(annotations, norm_ids)
    spans = _spans(annotations / _SEGMENTS)
    documents = _documents(source, transcripts)
    dialogues = []
    for file_id, label_of in labels.items():
        if unplaced := label_of.keys() - spans[file_id].keys():
            raise InputError(
                f"{annotations / _SEGMENTS} lacks the segment {min(unplaced)} of {file_id}, "
                f"which {_NORMS} labels. Take both files from the same release."
            )
        if file_id in documents and (turns := _turns(documents[file_id], spans[file_id], label_of)):
            dialogues.append(Dialogue(file_id, turns))
    if len(dialogues) < len(labels):
        wordless = labels.keys() - {dialogue.id for dialogue in dialogues}
        problem = (
            f"{len(wordless)} of {len(labels)} annotated files, such as {min(wordless)}, have no "
            f"words in {source / _LTF} or in {transcripts or 'a folder of transcripts'}."
        )
        if not dialogues:
            raise InputError(f"{problem} Add the source release or Whisper's transcripts.")
        _log.warning("%s They are left out.", problem)
    return dialogues


def _labels(
    annotations: Path, norm_ids: Mapping[str, str] | None
) -> dict[str, dict[str, str | None]]:
    """By file and segment."""
    rows = list(read_rows(annotations / _NORMS, ("file_id", "segment_id", "norm"), ["status"]))
    norms = [
        _PENDING
        if _PENDING in (row.text("norm").upper(), row.text("status").upper())
        else row.text("norm")
        for row in rows
    ]
    if norm_ids is None:
        norm_ids = defined_labels(annotations, set(norms) - {"none", _PENDING, *_UNLABELLED})
    votes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row, norm in zip(rows, norms, strict=True):
        segment_votes = votes[row.text("file_id")][row.text("segment_id")]
        if norm in ("none", _PENDING):
            segment_votes.append(norm)
        elif norm in norm_ids:
            segment_votes.append(norm_ids[norm])
        elif norm not in _UNLABELLED:
            raise InputError(
                f"{row.where}: the norm id {norm!r} has no label. List every id of this release "
                f"in {ID_MAP} (columns id and label; the label may be none), or pass norm_ids."
            )
    by_id = [norm_ids[norm] for norm in sorted(norm_ids)]
    return {
        file_id: {segment: _elect(cast, by_id) for segment, cast in segments.items()}
        for file_id, segments in votes.items()
    }


def _elect(votes: Sequence[str], labels_by_id: Sequence[str]) -> str | None:
    """Any norm beats `none`; then the norm with the most rows wins, and then the lowest id."""
    counts = Counter(vote for vote in votes if vote not in ("none", _PENDING))
    if counts:
        return max(labels_by_id, key=lambda label: counts[label])
    return "none" if votes and _PENDING not in votes else None


def _spans(path: Path) -> dict[str, dict[str, Span]]:
    """By file and segment."""
    spans: dict[str, dict[str, Span]] = defaultdict(dict)
    for row in read_rows(path, ("file_id", "segment_id", "start", "end")):
        spans[row.text("file_id")][row.text("segment_id")] = _span(row)
    return spans


def _span(row: Row) -> Span:
    start, end = row.text("start"), row.text("end")
    try:
        span = Span(float(start), float(end))
    except ValueError:
        span = Span(math.nan, math.nan)
    if not span.start <= span.end:
        raise InputError(f"{row.where}: start {start!r} and end {end!r} must be numbers in order.")
    return span


def _documents(source: Path, transcripts: Path | None) -> dict[str, Path]:
    """By file id, which is a name up to its first dot."""
    spoken = sorted(transcripts.glob("*.json")) if transcripts else []
    written = sorted((source / _LTF).glob("*.ltf.xml"))
    return {path.name.partition(".")[0]: path for path in spoken + written}


def _turns(
    document: Path, spans: Mapping[str, Span], labels: Mapping[str, str | None]
) -> tuple[Turn, ...]:
    segments = sorted(spans, key=lambda segment: spans[segment])
    read = _spoken_texts if document.suffix == ".json" else _written_texts
    texts = read(document, [spans[segment] for segment in segments])
    pairs = zip(segments, texts, strict=True)
    return tuple(Turn(text, labels.get(segment)) for segment, text in pairs if text)


def _folders(root: Path) -> tuple[Path, Path, Path]:
    """Annotations, source and transcripts under `DEONTIC_DATA/ldc_ccu`."""
    annotations = root / "annotations" if (root / "annotations").exists() else root
    source = root / "source" if (root / "source").exists() else annotations
    return annotations, source, root / "transcripts"


def _inputs(files: Sequence[Path]) -> Iterator[Path]:
    annotations, source, transcripts = _folders(files[0])
    tables = (annotations / _NORMS, annotations / _SEGMENTS, files[0] / ID_MAP)
    yield from filter(Path.exists, tables)
    yield from definition_files(annotations)
    yield from _documents(source, transcripts).values()


def _written_texts(ltf: Path, segments: Sequence[Span]) -> list[str]:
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


def _spoken_texts(transcript: Path, segments: Sequence[Span]) -> list[str]:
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


def _read(files: Sequence[Path], split: str) -> Iterator[Record]:
    id_map = files[0] / ID_MAP
    norm_ids = listed_labels(id_map) if id_map.exists() else None
    dialogues = read_ldc_ccu(*_folders(files[0]), norm_ids)
    return (to_record(dialogue) for dialogue in dialogues if split_of(dialogue.id) == split)


CORPORA = (
    Corpus(
        name="ldc_ccu",
        description="Mandarin chats and recordings with NormMark's eight labels",
        credit="Linguistic Data Consortium",
        licence="LDC licence",
        fields=DIALOGUE_FIELDS,
        splits={split: [CorpusFile(("ldc_ccu",))] for split in SPLITS},
        read=_read,
        inputs=_inputs,
        revision="2",
    ),
)
