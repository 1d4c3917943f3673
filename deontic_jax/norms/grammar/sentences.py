"""Cuts a user's text into sentences, and refuses what cannot hold an English norm."""

import html
import re

from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.script import is_latin
from deontic_jax.norms.statement import Unreadable

# The readers look back and forth within a sentence. These limits keep that cost a constant.
MAX_CHARACTERS = 2000
MAX_WORDS = 120
NOT_ENGLISH = "not in English: only English norms can be read"

_NUMBERING = re.compile(
    r"(?:(?:rule|section|article|§) ?#?\d[\d.]*+[:)]?|\(?\d{1,3}(?:\.\d{1,3}){0,4}[.):]"
    r"|\d{1,3}(?:\.\d{1,3}){1,4}|\(?(?:[a-z]|[ivx]{1,4})[.)]|\[[ x]?\]|#\d{1,3}) ",
    re.IGNORECASE,
)
_CSV_CELL = re.compile(r'"((?:[^"]|"")++)"')  # Corpora hold some norms still in a cell's quotes.
_STYLE_TAG = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|mark|small|font|code|q)(?:\s[^<>]*)?>|\[/?[biu]\]", re.IGNORECASE
)
_BLOCK_TAG = re.compile(r"</?(?:p|div|li|ul|ol|h[1-6]|blockquote)(?:\s[^<>]*)?>", re.IGNORECASE)
_LINE_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)
_OTHER_TAG = re.compile(r"</?[a-z][\w:-]*+(?:\s[^<>=]*+=[^<>]*+)?/?>|~~", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,8};")
_UNDERSCORES = re.compile(r"(?<!\w)_++|(?<!_)_++(?!\w)")
_ATTACHMENTS = ("except", "unless", "only if", "only when", "but only", "even if", "even when")


def split_sentences(text: str) -> list[Phrase]:
    """The text's statements. Questions are left out, and "Except guide dogs." joins the last."""
    phrase = Phrase.of(_plain_text(text))
    if len(phrase) > MAX_WORDS:
        raise Unreadable(f"longer than {MAX_WORDS} words: give one norm at a time")
    sentences: list[Phrase] = []
    start, quoted = 0, False
    for i, key in enumerate((*phrase.keys, ".")):
        quoted ^= key == '"' and (quoted or (i > start and phrase[i + 1 :].has({'"'})))
        if i < len(phrase) and (quoted or key not in ".!?;"):
            continue
        sentence, start = _unwrapped(phrase[start:i]), i + 1
        if key == "." and i < len(phrase) and sentence.match({"is it"}):
            sentence = Phrase.of("It is") + sentence[2:]  # With a full stop, it asks nothing.
        if sentences and sentence.match(_ATTACHMENTS) and not sentence.has({","}):
            sentences[-1] += Phrase.of(sentence.key(0)) + sentence[1:]
        elif sentence and key != "?":
            sentences.append(sentence)
    if not sentences and phrase.has({"?"}):
        raise Unreadable("states no norm: it is a question")
    return sentences


def _plain_text(text: str) -> str:
    """The text on one line, without styling, list markers or the capitals of a title."""
    if len(text) > MAX_CHARACTERS:
        raise Unreadable(f"longer than {MAX_CHARACTERS:,} characters: give one norm at a time")
    text = _without_markup(text)
    if not any(character.isalpha() for character in text):
        raise Unreadable("states no norm: it has no words")
    if not is_latin(text):
        raise Unreadable(NOT_ENGLISH)
    if cell := _CSV_CELL.fullmatch(text.strip()):
        text = cell[1].replace('""', '"')
    return _joined_lines(text.lower() if text.isupper() or _is_title_case(text) else text)


def _without_markup(text: str) -> str:
    """Reads through styling. Other markup may change the sense, as striking out does."""
    text = _BLOCK_TAG.sub("\n- ", _LINE_BREAK_TAG.sub("\n", _STYLE_TAG.sub("", text)))
    if tag := _OTHER_TAG.search(text):
        raise Unreadable(f'has markup ("{tag[0]}"): give plain text')
    return _UNDERSCORES.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))


def _is_title_case(text: str) -> bool:
    long_words = [word for word in text.split() if len(word) > 3]
    return len(long_words) > 2 and all(word[0].isupper() for word in long_words)


def _joined_lines(text: str) -> str:
    """Drops list markers. A marked line starts a sentence; any other line continues one."""
    joined = []
    for line in text.splitlines():
        line = " ".join(line.split())
        bare = line.lstrip("-–—•*·▪●◦>+ ")
        if numbering := _NUMBERING.match(bare):
            bare = bare[numbering.end() :]
        joined.append(bare if bare == line else f"; {bare}")
    return " ".join(joined).replace("*", "")


def _unwrapped(sentence: Phrase) -> Phrase:
    """Without the quotes, brackets and symbols around it."""
    words = [i for i, key in enumerate(sentence.keys) if key[0].isalnum()]
    if not words:
        return Phrase()
    start, end = words[0], words[-1] + 1
    inner = sentence.keys[start:end]
    open_quote = inner.count('"') % 2 or inner.count("'") % 2
    if open_quote and sentence.key(start - 1) in ('"', "'") and sentence.key(end) not in ('"', "'"):
        start -= 1
    closers = (
        {"%", "+"} | ({")"} if "(" in inner else set()) | (set("\"'") if open_quote else set())
    )
    closer = sentence.skip(set(".!?"), end)
    kept = sentence.words[closer : closer + 1] if sentence.key(closer) in closers else ()
    return Phrase([*sentence.words[start:end], *kept])
