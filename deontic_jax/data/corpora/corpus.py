"""What a corpus is: its files, its splits, and the records that it is read into."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from deontic_jax.data.cache import cache_dir
from deontic_jax.data.corpora.sources import CorpusFile
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.errors import InputError
from deontic_jax.paths import protect

VERSION = "1.0.0"  # Raise it when every reader's output changes; see `Corpus.revision`.

SPLITS = ("train", "dev", "test")

Record = dict[str, Any]

PAIR_FIELDS = {"id": str, "norm": str, "action": str, "label": bool}
# A dialogue is flat, so that TFDS can store it without TensorFlow: each list has one entry a turn.
# A sequence cannot hold None, so "" stands for it.
DIALOGUE_FIELDS = {"id": str, "texts": list[str], "labels": list[str], "speakers": list[str]}


@dataclass(frozen=True)
class Corpus:
    """A published corpus.

    Attributes:
        fields: The type of each field: `str`, `bool`, `int`, `int | None` or `list[str]`.
        splits: The files that each split is read from.
        read: From those files and the split's name to its records.
        inputs: From those files to all that `read` opens, where a source is a folder.
        revision: Changed when the output of `read` changes, so that it is prepared anew.
    """

    name: str
    description: str
    credit: str
    licence: str
    fields: Mapping[str, Any]
    splits: Mapping[str, Sequence[CorpusFile]]
    read: Callable[[Sequence[Path], str], Iterable[Record]]
    inputs: Callable[[Sequence[Path]], Iterable[Path]] = iter
    revision: str = ""

    def fetch(self, split: str) -> list[Path]:
        """The files of a split, downloaded first if need be."""
        if split not in self.splits:
            raise InputError(
                f"The corpus {self.name} has no split {split!r}. "
                f"Choose from: {', '.join(self.splits)}."
            )
        protect(path for own in self.splits.values() for source in own for path in source.find())
        return [path for source in self.splits[split] for path in source.fetch()]

    def origin(self) -> str:
        """Where it would be read from: a path, or else the publisher's host."""
        sources = [source for sources in self.splits.values() for source in sources]
        if url := sources[0].download_url():
            return urlsplit(url).netloc
        found = [path for source in sources for path in source.find()]
        return os.path.commonpath(found) if found else "not found under DEONTIC_DATA"

    def is_obtainable(self, split: str) -> bool:
        return all(source.find() or source.download_url() for source in self.splits[split])

    def is_on_disk(self, split: str) -> bool:
        return all(source.find() for source in self.splits[split])

    def is_prepared(self, split: str) -> bool:
        return self.is_on_disk(split) and self.prepared_dir(split, self.fetch(split)).exists()

    def prepared_dir(self, split: str, files: Sequence[Path]) -> Path:
        """Keyed by content: TFDS alone would reuse a folder after its sources had changed."""
        fingerprint = hashlib.sha256((VERSION + self.revision).encode())
        for path in self.inputs(files):
            with path.open("rb") as file:
                fingerprint.update(path.name.encode())
                fingerprint.update(hashlib.file_digest(file, "sha256").digest())
        return cache_dir() / "corpora" / self.name / f"{split}-{fingerprint.hexdigest()[:16]}"


def split_of(key: str) -> str:
    """The 60/20/20 split of a corpus that is published without one.

    The key's SHA-256 modulo 10 gives train (0 to 5), dev (6, 7) or test (8, 9). It depends on the
    key alone, so no item moves when others are added or reordered.
    """
    bucket = int(hashlib.sha256(key.encode()).hexdigest(), 16) % 10
    return "train" if bucket < 6 else "dev" if bucket < 8 else "test"


def to_record(dialogue: Dialogue) -> Record:
    return {
        "id": dialogue.id,
        "texts": [turn.text for turn in dialogue.turns],
        "labels": [turn.label or "" for turn in dialogue.turns],
        "speakers": [turn.speaker or "" for turn in dialogue.turns],
    }


def from_record(record: Record) -> Dialogue:
    columns = zip(record["texts"], record["labels"], record["speakers"], strict=True)
    turns = (Turn(text, label or None, speaker or None) for text, label, speaker in columns)
    return Dialogue(record["id"], tuple(turns))
