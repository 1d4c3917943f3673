"""Where a user's file is, and its bytes with any gzip undone."""

import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from deontic_jax.data.files import limits
from deontic_jax.errors import InputError

_CHUNK_BYTES = 1 << 16
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_FRAMING = 16 + zlib.MAX_WBITS


@dataclass(frozen=True)
class Source:
    """A file to read, and what its owner says about it.

    Attributes:
        path: The file, or "-" for standard input.
        columns: Our name for a column, mapped to its header in the file.
        encoding: The text encoding, or None to detect it. A byte-order mark overrides it.
    """

    path: str | Path
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    encoding: str | None = None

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


def read_bytes(source: Source) -> Iterator[bytes]:
    """The file's content in chunks."""
    head, chunks = peek(_stored_bytes(source), len(_GZIP_MAGIC))
    return _gunzip(chunks, source.name) if head.startswith(_GZIP_MAGIC) else chunks


def peek(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least `size` bytes, if there are so many, and the whole stream again."""
    head = bytearray()
    while len(head) < size and (chunk := next(chunks, None)) is not None:
        head += chunk
    return bytes(head), chain([bytes(head)], chunks)


def check_expansion(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(limits.ARCHIVE_ALLOWANCE_BYTES, limits.ARCHIVE_RATIO * packed_bytes):
        raise InputError(
            f"{name}: it unpacks to more than {limits.ARCHIVE_RATIO} times its size, which is "
            "the limit. If you trust it, give its rows as an uncompressed CSV or JSON Lines file."
        )


def _stored_bytes(source: Source) -> Iterator[bytes]:
    path = Path(source.path)
    try:
        with nullcontext(sys.stdin.buffer) if str(source.path) == "-" else path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk
    except FileNotFoundError:
        raise InputError(f"{source.name}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{source.name}: this is a folder. Name a file in it.") from None
    except OSError as error:
        raise InputError(
            f"{source.name}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None


def _gunzip(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Unpacks a chunk at a time, so that the expansion is checked before memory is spent."""
    member = zlib.decompressobj(_GZIP_FRAMING)
    packed_bytes = unpacked_bytes = 0
    for packed in chunks:
        while packed := packed.lstrip(b"\0") if member.eof else packed:  # Zeros may pad the end.
            if member.eof:  # `cat a.gz b.gz` is a gzip file too.
                member = zlib.decompressobj(_GZIP_FRAMING)
            try:
                unpacked = member.decompress(packed, _CHUNK_BYTES)
            except zlib.error:
                raise InputError(f"{name}: the gzip data is damaged. Get a fresh copy.") from None
            left = member.unused_data if member.eof else member.unconsumed_tail
            packed_bytes += len(packed) - len(left)
            unpacked_bytes += len(unpacked)
            check_expansion(name, packed_bytes, unpacked_bytes)
            packed = left
            yield unpacked
    if not member.eof:
        raise InputError(f"{name}: the gzip data is cut off. Get a fresh copy.")
