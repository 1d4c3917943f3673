"""Persuasion for Good (Wang et al. 2019): chats about a donation, labelled by sentence."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from deontic_jax.data.corpora.corpus import (
    DIALOGUE_FIELDS,
    SPLITS,
    Corpus,
    Record,
    split_of,
    to_record,
)
from deontic_jax.data.corpora.sources import CorpusFile
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.data.files import Row, read_rows
from deontic_jax.errors import InputError

_URL = (
    "https://raw.githubusercontent.com/ohyj1002/persuasionforgood/"
    "3fbc0df7bd2a081413cad6e6092e7c712efc26c4"
)
_COLUMNS = ("B2", "B4", "Unit")  # The dialogue, the role and the text.
_SPEAKERS = {"0": "persuader", "1": "persuadee"}
_LABEL_COLUMNS = {"persuader": "er_label_1", "persuadee": "ee_label_1"}

# This grouping is ours, not the corpus authors'. Every other native label is `none`.
_NORM_LABELS = {
    "greeting": "greeting",
    "thank": "thanks",
    "closing": "taking_leave",
    "proposition-of-donation": "request",
    "ask-donation-amount": "request",
    "ask-donate-more": "request",
    "logical-appeal": "persuasion",
    "emotion-appeal": "persuasion",
    "credibility-appeal": "persuasion",
    "foot-in-the-door": "persuasion",
    "self-modeling": "persuasion",
    "personal-story": "persuasion",
}

# White space after closing punctuation, unless that ends "U.S.", "e.g." or a title.
_SENTENCE_BREAK = re.compile(
    r"""(?:(?<=[.!?])|(?<=[.!?]["')”]))"""
    r"(?<!\b\w\.\w\.)(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!\bMrs\.)\s+"
)


def _speaker(row: Row) -> str:
    role = row.text("B4")
    if role not in _SPEAKERS:
        raise InputError(f"{row.where}: B4 is {role!r}. It must be 0 (persuader) or 1 (persuadee).")
    return _SPEAKERS[role]


def _labelled(path: Path, relabel: Callable[[str], str]) -> dict[str, list[Turn]]:
    turns = defaultdict(list)
    for row in read_rows(path, (*_COLUMNS, *_LABEL_COLUMNS.values())):
        speaker = _speaker(row)
        native = row.text(_LABEL_COLUMNS[speaker])
        label = relabel(native) if native else None
        turns[row.text("B2")].append(Turn(row.text("Unit"), label, speaker))
    return turns


def _unlabelled(path: Path) -> dict[str, list[Turn]]:
    turns = defaultdict(list)
    for row in read_rows(path, _COLUMNS):
        for sentence in filter(None, _SENTENCE_BREAK.split(row.text("Unit"))):
            turns[row.text("B2")].append(Turn(sentence, None, _speaker(row)))
    return turns


def _read(relabel: Callable[[str], str], files: Sequence[Path], split: str) -> Iterator[Record]:
    labelled = _labelled(files[0], relabel)
    if split == "unlabelled":
        # The full file repeats the labelled dialogues, dev and test among them.
        chosen = {key: turns for key, turns in _unlabelled(files[1]).items() if key not in labelled}
    else:
        chosen = {key: turns for key, turns in labelled.items() if split_of(key) == split}
    return (to_record(Dialogue(key, tuple(turns))) for key, turns in chosen.items())


def _source(published: str, sha256: str) -> CorpusFile:
    patterns = (
        f"persuasion_for_good/{Path(published).name}",
        f"persuasion_for_good/{published}",
        f"persuasionforgood/{published}",  # A clone of the repository.
    )
    return CorpusFile(patterns, f"{_URL}/{published}", sha256=sha256)


def _corpus(name: str, description: str, relabel: Callable[[str], str]) -> Corpus:
    annotated = _source(
        "data/AnnotatedData/300_dialog.xlsx",
        "48e292ceb4b5574694e82581eb2a25883ce9ef75817193820dfe3c5621c62767",
    )
    full = _source(
        "data/FullData/full_dialog.csv",
        "3ecaa3e9f0577170b91c3306d2439c910150cf010b76e7637ef3bab724075a9f",
    )
    return Corpus(
        name=name,
        description=description,
        credit="Wang et al. 2019",
        licence="Apache-2.0",
        fields=DIALOGUE_FIELDS,
        splits={split: [annotated] for split in SPLITS} | {"unlabelled": [annotated, full]},
        read=functools.partial(_read, relabel),
    )


CORPORA = (
    _corpus(
        "persuasion_for_good",
        "English chats about a donation, with six norm labels",
        lambda native: _NORM_LABELS.get(native, "none"),
    ),
    _corpus(
        "persuasion_for_good/native",
        "The same chats with their authors' own labels",
        lambda native: native,
    ),
)
