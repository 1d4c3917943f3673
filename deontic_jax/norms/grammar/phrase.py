"""Text as a run of words that is matched in a normal form and printed as it was written."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Iterable
from typing import NamedTuple

DASHES = frozenset("-–—")

_LONGEST_ENTRY = 8  # Words in the longest phrase of the lexicon.
_PUNCTUATION = str.maketrans("‘’‛ʼ`´“”„«»‐‑", "''''''\"\"\"\"\"--")
_TOKEN = re.compile(
    r"""(?:[a-z]\.){2,6} | (?:mrs?|ms|dr|st|vs|etc|approx)\.  # Abbreviations end no sentence.
    | m(?:ax|in)\.(?=\ \d) | tl;dr
    | \w++ (?: [-'&.:@]\w++ | ,\d{3} )*+
    | \S""",
    re.IGNORECASE | re.VERBOSE,
)
_CONTRACTION = re.compile(
    r"(is|are|was|were|do|does|did|has|have|had|should|would|could|must|need|ought|might|may"
    r"|ca|wo|sha|ai)(?:n'?t|'nt|(?<=ld)'t)|(can)not"
)
# Another key, or a space, where the apostrophe belongs would hide a negation: "shouldn;t", "don t".
_LOST_APOSTROPHE = re.compile(r'(?<=ldn|don|isn|stn)[;" ](?=t )|(?<=\bit);(?=s )', re.IGNORECASE)
# A key or a word too many: "shouldn't' go" and "it's is".
_STUTTER = re.compile(r"(?<=ldn't)'(?= \w)|(?<=\bit's) is\b", re.IGNORECASE)
_STEMS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_CLITICS = {"s": "is", "re": "are", "m": "am", "ve": "have", "d": "had", "ll": "will"}
_HOSTS = {"it", "there", "that", "he", "she", "you", "we", "they", "i", "who", "what"}
_SPELLINGS = {"&": "and", "okey": "okay", "shalt": "shall", "sometime's": "sometimes"}
_SPELLINGS |= {"max.": "max", "min.": "min", "pls": "please", "plz": "please", "u": "you"}


class Word(NamedTuple):
    """One word or mark. "Can't" is two: "Ca" with the key "can", then "n't" with the key "not"."""

    text: str
    key: str
    attached: bool = False  # No space came before it.


class Phrase:
    """An immutable run of words."""

    def __init__(self, words: Iterable[Word] = ()) -> None:
        self.words = tuple(words)
        self.keys = tuple(word.key for word in self.words)

    @classmethod
    def of(cls, text: str) -> Phrase:
        text = unicodedata.normalize("NFKC", text.translate(_PUNCTUATION).replace("''", "'"))
        text = _STUTTER.sub("", _LOST_APOSTROPHE.sub("'", text))
        text = "".join(c for c in text if c.isspace() or unicodedata.category(c)[0] != "C")
        words: list[Word] = []
        end = -1
        for token in _TOKEN.finditer(text):
            words += _split_contraction(token[0], attached=token.start() == end)
            end = token.end()
        return cls(words)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, span: slice) -> Phrase:
        return Phrase(self.words[span])

    def __add__(self, other: Phrase) -> Phrase:
        first = [word._replace(attached=word.key == ",") for word in other.words[:1]]
        return Phrase([*self.words, *first, *other.words[1:]])

    def __str__(self) -> str:
        return "".join(w.text if w.attached else f" {w.text}" for w in self.words).strip()

    def key(self, index: int) -> str:
        """The key at `index`, or "" outside the phrase."""
        return self.keys[index] if 0 <= index < len(self.keys) else ""

    def spelled(self, start: int = 0, stop: int | None = None) -> str:
        """The keys of a span, written as the lexicon writes them."""
        return " ".join(self.keys[start:stop])

    def match(self, entries: Container[str], at: int = 0) -> int:
        """The length of the longest of `entries` that starts at `at`, or 0."""
        keys = self.keys
        for length in range(min(_LONGEST_ENTRY, len(keys) - at), 0, -1):  # The parser's hot loop.
            if " ".join(keys[at : at + length]) in entries:
                return length
        return 0

    def skip(self, entries: Container[str], at: int = 0) -> int:
        """The position after any run of `entries` that starts at `at`."""
        while length := self.match(entries, at):
            at += length
        return at

    def find(self, keys: Container[str], at: int = 0) -> int:
        """The position of the first of `keys` from `at` on, or the phrase's length."""
        return next((i for i in range(at, len(self)) if self.keys[i] in keys), len(self))

    def has(self, keys: Container[str]) -> bool:
        return self.find(keys) < len(self)

    def is_dash(self, index: int) -> bool:
        """Tells a dash from a hyphen, which has a word against it on both sides."""
        is_tight = all(word.attached for word in self.words[index : index + 2])
        return self.key(index) in DASHES and not (is_tight and self.key(index) == "-")

    def without(self, key: str) -> Phrase:
        return Phrase(word for word in self.words if word.key != key)

    def uncapitalized(self) -> Phrase:
        """Without the capital that starts a sentence, but with that of "I" or "ID"."""
        first = self.words[0].text if self.words else ""
        if first == "I" or not (first.istitle() or first[1:].islower()):
            return self
        return Phrase([self.words[0]._replace(text=first.lower()), *self.words[1:]])

    def trimmed(self) -> Phrase:
        """Without commas, dashes and stops at either end."""
        kept = [i for i, key in enumerate(self.keys) if key not in ",.;:!-–—"]
        return self[kept[0] : kept[-1] + 1] if kept else Phrase()


def _split_contraction(text: str, attached: bool) -> list[Word]:
    key = text.lower()
    if contraction := _CONTRACTION.fullmatch(key):
        stem = contraction[1] or contraction[2]
        cut = len(stem)
        return [Word(text[:cut], _STEMS.get(stem, stem), attached), Word(text[cut:], "not", True)]
    host, _, clitic = {"youre": "you're", "theres": "there's"}.get(key, key).partition("'")
    if host in _HOSTS and clitic in _CLITICS:
        cut = len(host)
        return [Word(text[:cut], host, attached), Word(text[cut:], _CLITICS[clitic], True)]
    return [Word(text, _SPELLINGS.get(key, key), attached)]
