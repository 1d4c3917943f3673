"""Recognizes the grammar's own words through a slip of the keyboard: "importnat", "msut"."""

from functools import lru_cache
from itertools import groupby

from deontic_jax.norms.lexicon import PREDICATES, WORDS
from deontic_jax.norms.morphology import is_gerund, is_verb, is_word
from deontic_jax.norms.phrase import Phrase

_LONG = 6  # Shorter words lie so close together that a wrong letter may make another real one.
_LONGEST = 30
_FRAME_LENGTH = 8  # Past this many words, a misspelling is taken to be the behavior's own.
_REAL_WORD_SLIPS = {"god": "good", "goo": "good", "rue": "rude", "wring": "wrong", "ba": "bad"}
_REAL_WORD_SLIPS |= {"goof": "good", "food": "good", "hood": "good", "wong": "wrong", "bas": "bad"}
_REAL_WORD_SLIPS |= {"bd": "bad", "excepted": "expected", "aloud": "allowed"}
_HOMOPHONES = {"where": "wear", "by": "buy", "no": "know", "due": "do", "bee": "be"}
_AFTER_THE_REAL_WORD = WORDS["subject pronouns"] - {"it"} | {
    "all",
    "no",
    "any",
    "now",
    "then",
    "law",
}
_AFTER_THE_REAL_WORD |= {"default", "possible", "necessary", "needed", "appropriate", "process"}


@lru_cache(maxsize=4096)
def intended_judgment(word: str) -> str | None:
    """The judgment that a word misspells, unless judgments of different force are as close."""
    for participle in (f"{word}d", f"{word}ed"):  # "You are suppose to"
        if participle in WORDS["clipped participles"]:
            return participle
    close = sorted(
        known for known in PREDICATES if _is_slip(word, known) or _is_redoubled(word, known)
    )
    if len({PREDICATES[known] for known in close}) != 1 or is_word(word):
        return None
    return close[0]


def respelled(sentence: Phrase) -> Phrase:
    """The sentence with the modals, negations and pronouns of its frame spelled right."""
    mended = Phrase()
    start = 0
    for at, word in enumerate(sentence.words[:_FRAME_LENGTH]):
        named = at and word.text[0].isupper()
        if named or word.key != word.text.lower():
            continue
        if meant := _in_context(sentence, at) or _frame_words(word.key):
            mended += sentence[start:at]
            mended += Phrase.of(meant.capitalize() if word.text[0].isupper() else meant)
            start = at + 1
    return mended + sentence[start:] if start else sentence


def _in_context(sentence: Phrase, at: int) -> str | None:
    """For a slip that is too short, or too like a real word, to be known without its neighbors."""
    before, word, after = (sentence.key(i) for i in (at - 1, at, at + 1))
    if word in ("nt", "ot") and (before in ("should", "must", "is") or after == "to"):
        return "not"
    if word == "nt" and before == "to":
        return "not"
    if at == 1 and before == "it" and word in ("i", "s", "si", "iis", "iss", "id", "os"):
        return "is"
    if at == 0 and (word == "t's" or word in ("t", "ti", "itt") and after == "is"):
        return "it's" if word == "t's" else "it"
    if at == 0 and word in ("is't", "its's", "it'ss"):
        return "it's"
    if word in _HOMOPHONES and after not in _AFTER_THE_REAL_WORD and _calls_for_verb(sentence, at):
        return (
            _HOMOPHONES[word] if word != "no" or after in ("your", "how", "what", "when") else None
        )
    if word == "tto":
        return "to"
    if before in ("is", "its", "not", "always") and after in ("to", "for", "not", "when"):
        return None if (word, after) == ("food", "for") else _REAL_WORD_SLIPS.get(word)
    return None


def _calls_for_verb(sentence: Phrase, at: int) -> bool:
    at -= sentence.key(at - 1) in ("not", "never", "always")
    judged = sentence.key(at - 1) == "to" and sentence.key(at - 2) in PREDICATES
    return judged or sentence.key(at - 1) in ("should", "must")


@lru_cache(maxsize=65536)
def _frame_words(word: str) -> str | None:
    """Gives "must" for "msut", and "good to" for "goodto"."""
    frame = WORDS["frame words"]
    if word in frame or word in PREDICATES or not 2 < len(word) < _LONGEST:
        return None
    close = [known for known in frame if _is_slip(word, known)]
    if len({"n't" in known for known in close}) == 2:  # "shouldn" has lost its "'t".
        close = [known for known in close if "n't" in known]
    close = close or [
        f"{word[:cut]} {word[cut:]}"
        for cut in range(2, len(word) - 1)
        if _run_together(word[:cut], word[cut:])
    ]
    return close[0] if len(close) == 1 and not is_word(word) else None


def _run_together(first: str, second: str) -> bool:
    if first in ("to", "not", "should", "shouldn't") and (is_verb(second) or second == "not"):
        return True
    if first in ("is", "it's", "its", "not", "never", "very", "always"):
        return (
            second in PREDICATES
            or second == "not"
            or (first == "not" and is_gerund(second) and is_word(second))
        )
    if first in PREDICATES:
        return len(first) > 2 and second in ("to", "that", "for", "not")
    return (first, second) in (("it", "is"), ("you", "should"), ("should", "never"))


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one letter is missing, doubled or swapped, or in a long word wrong or added."""
    if abs(len(typed) - len(meant)) > 1 or typed == meant or not 2 < len(typed) < _LONGEST:
        return False
    at = next((i for i, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    at = min(len(typed), len(meant)) if at is None else at
    left, right = typed[at:], meant[at:]
    if len(left) > 1 and left[1] + left[0] + left[2:] == right:
        return True
    if not at:
        return left == right[1:]  # Another first letter can reverse a word: "amoral".
    if left == right[1:] or (left[1:] == right and left[0] == typed[at - 1]):
        return True
    return len(meant) >= _LONG and left[1:] in (right, right[1:])


def _is_redoubled(typed: str, meant: str) -> bool:
    """Whether two long words differ only in which letters are double: "innapropriate"."""
    if len(meant) < _LONG or typed[:1] != meant[0] or typed == meant:
        return False
    return [letter for letter, _ in groupby(typed)] == [letter for letter, _ in groupby(meant)]
