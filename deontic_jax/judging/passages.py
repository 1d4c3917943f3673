"""A report cut into passages that are short enough for a model to miss nothing in them."""

import itertools
import re
import textwrap
from collections import defaultdict

from deontic_jax.norms.grammar.lexicon import base_form
from deontic_jax.norms.hypotheses import FUNCTION_WORDS, SENTENCE_END

Span = tuple[int, int]  # A range of a report's sentences.

_SENTENCES = 3  # In a passage. Neighbouring passages share one.
_CHARACTERS = 400  # A longer sentence counts as several.
_SHORTEST = 60  # Characters. A passage that short is not halved.
_LINKED = 2  # Sentences from elsewhere in the report that are read with a passage.


def sentences(text: str) -> list[str]:
    """They keep their spaces, so that they join to the text."""
    ends = [0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)]
    found = [""]
    for start, end in itertools.pairwise(ends):
        if found[-1].strip() and text[start:end].strip():
            found.append("")
        found[-1] += text[start:end]
    return found


class Report:
    """An action of any length. Each passage is a run of its sentences."""

    def __init__(self, text: str):
        self._pieces = [piece for sentence in sentences(text) for piece in _pieces(sentence)]
        count = len(self._pieces)
        starts = range(0, max(count - 1, 1), _SENTENCES - 1)
        self.spans: list[Span] = [(start, min(start + _SENTENCES, count)) for start in starts]
        self._with_word: dict[str, list[int]] = defaultdict(list)
        for i, piece in enumerate(self._pieces if len(self.spans) > 1 else ()):
            for word in _content_words(piece):
                self._with_word[word].append(i)

    def passage(self, span: Span) -> str:
        return "".join(self._pieces[slice(*span)]).strip()

    def in_context(self, span: Span, norm: str) -> str:
        """The passage with what may undo or excuse it.

        That is the next sentence, and the others that share most words with the norm.
        """
        read = set(range(span[0], min(span[1] + 1, len(self._pieces))))
        shared: dict[int, int] = defaultdict(int)
        for word in _content_words(norm):
            # The first and last mentions are enough, and keep the time linear.
            mentions = self._with_word.get(word, [])
            for i in {*mentions[:_LINKED], *mentions[-_LINKED:]} - read:
                shared[i] += 1
        linked = sorted(shared, key=lambda i: (shared[i], i))[-_LINKED:]
        return " ".join(self._pieces[i].strip() for i in sorted(read.union(linked)))


def halves(passage: str) -> list[str]:
    """Two overlapping parts of a passage that a model has no room for, or none if it is short."""
    if len(passage) <= _SHORTEST:
        return []
    middle, overlap = len(passage) // 2, len(passage) // 10
    end = passage.find(" ", middle + overlap // 2, middle + 2 * overlap)
    start = passage.rfind(" ", middle - 2 * overlap, middle - overlap // 2)
    return [passage[: max(end, middle)], passage[middle if start < 0 else start + 1 :]]


def _pieces(sentence: str) -> list[str]:
    if len(sentence) <= _CHARACTERS:
        return [sentence]
    return textwrap.wrap(
        sentence, _CHARACTERS // 3, drop_whitespace=False, replace_whitespace=False
    )


def _content_words(text: str) -> set[str]:
    words = set(re.findall(r"[a-z]{3,}", text.lower())) - FUNCTION_WORDS
    return {base_form(word).removesuffix("s") for word in words}
