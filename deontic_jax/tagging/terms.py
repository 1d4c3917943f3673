"""A turn's wording as features, for any script. Stored runs depend on every detail here."""

import functools
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han.
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|\S")


def terms_of(text: str) -> Iterator[str]:
    """Words, pairs of words, and runs of four letters. Without spaces, a character is a word."""
    words = _WORD.findall(text.casefold())
    yield from words
    yield from map(" ".join, pairwise(["<s>", *words, "</s>"]))
    for word in words:
        yield from (f"#{f'<{word}>'[i : i + 4]}" for i in range(len(word) - 1))


def hashed_terms(texts: Sequence[str], size: int) -> np.ndarray:
    """[text, size], at about unit length. A term adds ±1 to one column, so none is ever stored."""
    rows = np.zeros((len(texts), size), np.float32)
    for row, text in zip(rows, texts, strict=True) if size else ():
        hashes = _hashes(text).astype(np.int64)
        row += np.bincount(hashes % size, 1 - 2 * (hashes >> 31), size) / len(hashes) ** 0.5
    return rows


@functools.lru_cache(maxsize=2**16)  # Training meets a turn in every epoch.
def _hashes(text: str) -> np.ndarray:
    terms = (term.encode(errors="replace") for term in set(terms_of(text)))
    return np.fromiter(map(zlib.crc32, terms), np.uint32)
