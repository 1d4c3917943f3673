"""A user's file: what its owner says about it, and its bytes and text as streams."""

import contextlib
import gzip
import io
import logging
import math
import sys
import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deontic_jax.data.files import limits
from deontic_jax.errors import InputError

log = logging.getLogger(__name__)

AS_WRITTEN = ("commas", "quotes", "headers", "labels", "order", "lines", "speakers", "all")
DIALOGUE_PER = ("file", "row")
# The fields of a Source that a config holds under `data`.
SETTINGS = (
    "encoding",
    "as_written",
    "missing_labels",
    "dialogue_per",
    "sort_turns",
    "skip_extra_headers",
)
_LEGACY = ("gb2312", "cp1252", "gb18030")  # GB2312 is the everyday part of GB18030.
_WIDE = ("utf_16", "utf_16_le", "utf_16_be", "utf_32")
_REMEDY = "Save it as UTF-8, or name its encoding, as in --encoding cp1252 or shift_jis."


@dataclass(frozen=True)
class Source:
    """A file to read, or "-" for standard input. The other fields are the flags of those names.

    Attributes:
        columns: Our name for a column, mapped to its header or its dotted path in the file.
        encoding: That of a file which is not UTF-8 and has no byte-order mark. None detects it.
        as_written: What to take as it stands, where it would be refused or interpreted.
        missing_labels: The labels that mean unlabelled.
        dialogue_per: "file" or "row", for a table of turns that has no ids.
    """

    path: str | Path
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    encoding: str | None = None
    as_written: Collection[str] = field(default=(), hash=False)
    missing_labels: Collection[str] = field(default=(), hash=False)
    dialogue_per: str | None = None
    sort_turns: bool = False
    skip_extra_headers: bool = False

    def __post_init__(self) -> None:
        for name in ("as_written", "missing_labels"):  # A config holds each as one text.
            given = getattr(self, name)
            words = given.split(",") if isinstance(given, str) else map(str, given)
            object.__setattr__(self, name, tuple(word.strip() for word in words if word.strip()))
        if not set(self.as_written) <= set(AS_WRITTEN):
            raise InputError(f"as_written takes any of: {', '.join(AS_WRITTEN)}.")
        if self.dialogue_per and self.dialogue_per not in DIALOGUE_PER:
            raise InputError(f"dialogue_per takes one of: {', '.join(DIALOGUE_PER)}.")

    @classmethod
    def of(cls, source: "Source | str | Path") -> "Source":
        return source if isinstance(source, Source) else cls(source)

    @property
    def name(self) -> str:
        """What messages call the file."""
        return "standard input" if str(self.path) == "-" else str(self.path)

    @property
    def suffix(self) -> str:
        """The extension in lower case, without a final `.gz`."""
        return Path(str(self.path).lower().removesuffix(".gz")).suffix

    def trusts(self, what: str) -> bool:
        return what in self.as_written or "all" in self.as_written


class Content(io.RawIOBase):
    """A stream of bytes whose `head` can be looked at first, even on a pipe."""

    def __init__(self, file: Any, source: Source, packed: "Content | None" = None) -> None:
        self._size = limits.PIPE_HEAD_BYTES if str(source.path) == "-" else limits.HEAD_BYTES
        self.file, self.head, self.count = file, file.read(self._size), 0
        self._unread, self._source, self._packed = io.BytesIO(self.head), source, packed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.count += (count := self._unread.readinto(buffer) or self.file.readinto(buffer))
        if self._packed:
            limits.check_expansion(self._source.name, self._packed.count, self.count)
        return count

    def text(self) -> io.TextIOWrapper:
        head, named, name = self.head, self._source.encoding, self._source.name
        if len(head) == self._size:  # In each encoding, a character ends at such a byte.
            ends = range(len(head), 0, -4 if b"\0" in head else -1)
            head = head[: next((n for n in ends if head[n - 1] < 0x30), None)]
        encoding, is_evident = _encoding_of(head)
        if named and not is_evident:  # One flag serves all the files of a command.
            encoding = named
        elif encoding is None:
            raise InputError(f"{name}: not text in a usual encoding. {_REMEDY}")
        elif "utf" not in encoding:
            log.info("%s is read as %s. If letters look wrong, give --encoding.", name, encoding)
        try:
            return io.TextIOWrapper(io.BufferedReader(self), encoding)
        except (LookupError, ValueError):
            raise InputError(f"Unknown encoding {named!r}. Try cp1252 or gb18030.") from None


def _encoding_of(head: bytes) -> tuple[str | None, bool]:
    """The first of our encodings that the library finds plausible, and whether it is past doubt.

    The library's own favourite may garble valid UTF-8, and its samples may miss a lone ’.
    """
    from charset_normalizer import from_bytes

    matches = from_bytes(
        head,
        steps=1,
        chunk_size=len(head) + 1,
        threshold=math.inf,
        cp_isolation=["utf_8", *_WIDE, *_LEGACY, "euc_kr"],
        preemptive_behaviour=False,
    )
    if (best := matches.best()) and (best.bom or b"\0" in head):
        return best.encoding, best.bom
    chaos = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    if "utf_8" in chaos:
        return "utf_8", not head.isascii()
    name = next((name for name in _LEGACY if chaos.get(name, 1) < 0.2), None)
    if name == "gb2312":  # Korean has the same bytes.
        name = "gb18030" if chaos[name] <= chaos.get("euc_kr", 1) else None
    return name, False


@contextlib.contextmanager
def opened(source: Source) -> Iterator[Content]:
    """The content, with any gzip undone. What goes wrong in reading it becomes a message."""
    name, is_pipe = source.name, str(source.path) == "-"
    try:
        with (
            contextlib.nullcontext(sys.stdin.buffer) if is_pipe else Path(source.path).open("rb")
        ) as file:
            content = Content(file, source)
            is_packed = content.head.startswith(b"\x1f\x8b")
            yield Content(gzip.GzipFile(fileobj=content), source, content) if is_packed else content
    except UnicodeError as error:
        raise InputError(f"{name}: {error}. {_REMEDY}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{name}: the gzip data is damaged or cut off. Copy it again.") from None
    except FileNotFoundError:
        raise InputError(f"{name}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{name}: this is a folder. Name a file in it.") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror}). Check the path.") from None
