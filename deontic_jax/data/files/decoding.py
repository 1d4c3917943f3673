"""From bytes to text and lines, a chunk at a time."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain

from deontic_jax.data.files import encodings, limits
from deontic_jax.data.files.source import Source, peek
from deontic_jax.errors import InputError

_SAMPLE_BYTES = 1 << 18
_REMEDY = (
    "Save the file as UTF-8, or name its encoding, as in --encoding cp1252, gb18030 or mac_roman."
)


def decode(chunks: Iterator[bytes], source: Source) -> Iterator[str]:
    """The text in chunks, with every kind of line ending turned into a line feed."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        for chunk in _decoded(chunks, source):
            # Joined files have byte-order marks in the middle, and DOS ends a file with Ctrl-Z.
            text = newlines.decode(chunk).replace("\ufeff", "").replace("\x1a", "")
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise InputError(
                    f"{source.name}, line {line}: a zero byte, so this is not text. "
                    "Save the file as CSV, JSON Lines or xlsx."
                )
            line += text.count("\n")
            yield text
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(error.encoding, "replace").count("\n")
        cause = f"is not {source.encoding}" if source.encoding else "leaves the encoding in doubt"
        raise InputError(
            f"{source.name}, line {line}: byte 0x{error.object[error.start]:02X} {cause}. {_REMEDY}"
        ) from None
    except UnicodeError as error:
        raise InputError(f"{source.name}: {error}. {_REMEDY}") from None


def split_lines(chunks: Iterator[str], name: str) -> Iterator[str]:
    """Lines, each ending in a line feed. Unlike `str.splitlines`, nothing else ends one."""
    unfinished, count = "", 0
    for chunk in chunks:
        *finished, rest = chunk.split("\n")
        for line in finished:
            yield f"{unfinished}{line}\n"
            unfinished = ""
        unfinished += rest
        count += len(finished)
        if len(unfinished) > limits.LINE_CHARACTERS:
            raise InputError(
                f"{name}, line {count + 1}: longer than the limit of "
                f"{limits.LINE_CHARACTERS:,} characters. Put each row on a line of its own."
            )
    if unfinished:
        yield f"{unfinished}\n"


def _decoded(chunks: Iterator[bytes], source: Source) -> Iterator[str]:
    head, chunks = peek(chunks, 1024)
    encoding = encodings.marked_encoding(head) or _as_named(source, head)
    encoding = encoding or encodings.unmarked_utf16(head[:1024])
    if encoding is None:
        # ASCII reads the same in every candidate, so the choice waits for the first other byte.
        for chunk in chunks:
            if not chunk.isascii():
                break
            yield chunk.decode("ascii")
        else:
            return
        sample, chunks = peek(chain([chunk], chunks), _SAMPLE_BYTES)
        encoding = _detect(sample)
        if encoding == "cp1252":
            chunks = map(_without_utf8, chunks)
    decoder = codecs.getincrementaldecoder(encoding)()
    yield from map(decoder.decode, chunks)
    yield decoder.decode(b"", final=True)


def _as_named(source: Source, head: bytes) -> str | None:
    """The user's encoding, for a file without a byte-order mark."""
    if not source.encoding:
        return None
    try:
        "a".encode(source.encoding)  # Unlike a look-up, this also refuses codecs such as zip.
    except (LookupError, ValueError):
        raise InputError(
            f"Unknown encoding {source.encoding!r}. Try utf-8, utf-16, cp1252 or gb18030."
        ) from None
    encoding = codecs.lookup(source.encoding).name
    if encoding == "utf-16":  # Python's decoder insists on a mark.
        return encodings.unmarked_utf16(head[:1024]) or "utf-16-le"
    # One flag serves all the files of a command, and may be right for only one of them.
    if not encoding.startswith(("utf-8", "utf-16", "utf-32")) and encodings.utf8_share(head) > 0.9:
        raise InputError(
            f"{source.name}: it looks like UTF-8, and would be garbled as {source.encoding}. Name "
            "no encoding or, if another file needs one, save that file as UTF-8 too."
        )
    return encoding


def _detect(sample: bytes) -> str:
    """Falls back to UTF-8, whose decoder then reports the first byte that does not fit."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample, final=len(sample) < _SAMPLE_BYTES)
    except UnicodeDecodeError:
        return encodings.legacy_encoding(sample) or "utf-8"
    return "utf-8"


def _without_utf8(chunk: bytes) -> bytes:
    """Windows-1252 would decode UTF-8 too, into nonsense."""
    if encodings.utf8_share(chunk):
        raise UnicodeError("part of the file is in Windows-1252 and part in UTF-8")
    return chunk
