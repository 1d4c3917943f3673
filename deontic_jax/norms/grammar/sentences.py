"""Cuts a user's text into sentences, and refuses what cannot hold an English norm."""

import html
import re

from deontic_jax.norms.grammar.idioms import in_plain_words, without_brackets
from deontic_jax.norms.grammar.lexicon import WORDS, is_third_person, is_verb
from deontic_jax.norms.grammar.phrase import DASHES, Phrase
from deontic_jax.norms.script import is_latin
from deontic_jax.norms.statement import NoJudgment, Unreadable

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
_ATTACHMENTS = (
    *("except", "unless", "only if", "only when", "but only", "even if", "even when"),
    *("as long as", "provided that", "so long as"),
)
_BOUNDARY = re.compile(r"[()]|(?<![.!])(?!(?<=\b[Mm](?:ax|in))\. \d)[.!]++[\"'”’]*+\s++")
_ABBREVIATION = re.compile(r"\b(?:[a-z]\.[a-z]|mrs?|ms|dr|st|vs|etc|approx)\.$", re.IGNORECASE)
_ASKING = WORDS["auxiliaries"] | {"do", "why", "what", "how", "who", "where", "when", "which"}
_SEQUELS = {"this includes", "that includes", "this means", "this does not", "this applies"}
_LONGEST_QUESTION = 8  # Words in one that stands for a condition.


def split_sentences(text: str) -> list[Phrase]:
    """The text's statements. Questions are left out, and "Except guide dogs." joins the last."""
    phrase = Phrase.of(_plain_text(text))
    if len(phrase) > MAX_WORDS:
        raise Unreadable(f"longer than {MAX_WORDS} words: give one norm at a time")
    phrase = without_brackets(phrase)
    sentences: list[Phrase] = []
    start, quoted, occasion = 0, False, Phrase()
    for i, key in enumerate((*phrase.keys, ".")):
        quoted ^= key == '"' and (quoted or _opens_quotation(phrase, i, start))
        goes_on = key in DASHES | {":", "|", ",", "and"} and phrase.match(_SEQUELS, i + 1)
        if i < len(phrase) and (quoted or key not in ".!?;" and not goes_on):
            continue
        if key == ";" and i < len(phrase) and phrase[start:i].has({":"}):
            continue  # It only parts the items of a list.
        if key == ";" and phrase[i:].trimmed().spelled(-2) in ("is not", "are not"):
            continue  # "Water is allowed; food is not."
        sentence = in_plain_words(_unwrapped(phrase[start:i]), mark=phrase.key(start))
        start = i + 1
        if occasion and sentence:
            sentence, occasion = occasion + sentence.uncapitalized(), Phrase()
        if (
            key == "?"
            and sentence
            and not sentence.has(_ASKING)
            and len(sentence) <= _LONGEST_QUESTION
        ):
            subject = (
                "you" if is_verb(sentence.key(0)) and not is_third_person(sentence.key(1)) else ""
            )
            occasion = Phrase.of(f"If {subject} {sentence.uncapitalized()},")  # "Cold? Shut it."
        if key == "." and i < len(phrase) and sentence.match({"is it"}):
            sentence = Phrase.of("It is") + sentence[2:]  # With a full stop, it asks nothing.
        if sentences and sentence.match(_ATTACHMENTS) and not sentence.has({","}):
            sentences[-1] += Phrase.of(sentence.key(0)) + sentence[1:]
        elif sentence and key != "?":
            sentences.append(sentence)
    if not sentences and phrase.has({"?"}):
        raise NoJudgment("states no norm: it is a question")
    return sentences


def _opens_quotation(text: Phrase, at: int, start: int) -> bool:
    """Whether the mark opens words within a sentence, and does not enclose whole sentences."""
    end = text.find({'"'}, at + 1)
    goes_on = end + 1 < len(text) and text.words[end + 1].text.islower()
    return end < len(text) and (at > start or goes_on)


def sentences_as_written(passage: str) -> list[str]:
    """Cuts a passage of any length. A question keeps its answer, and a rule its "Except"."""
    cuts, depth = [0], 0
    for mark in _BOUNDARY.finditer(passage):
        if mark[0] in "()":
            depth = int(mark[0] == "(")
            continue
        before, after = (
            passage[max(mark.start() - 12, 0) : mark.start() + 1],
            passage[mark.end() : mark.end() + 40],
        )
        is_short = mark.start() - cuts[-1] < 12 and _NUMBERING.fullmatch(
            passage[cuts[-1] : mark.end()].strip() + " "
        )
        is_clock = before.lower().endswith(("a.m.", "p.m.", "etc.")) and after[:1].isupper()
        if is_short or _ABBREVIATION.search(before) and not is_clock or depth and ")" in after:
            continue
        if not after.lower().startswith(_ATTACHMENTS) or "," in after:
            cuts.append(mark.end())
    pieces = (passage[a:b].strip() for a, b in zip(cuts, [*cuts[1:], len(passage)], strict=True))
    return [piece for piece in pieces if piece]


def _plain_text(text: str) -> str:
    """The text on one line, without styling, list markers or the capitals of a title."""
    if len(text) > MAX_CHARACTERS:
        raise Unreadable(f"longer than {MAX_CHARACTERS:,} characters: give one norm at a time")
    text = _without_markup(text)
    if not any(character.isalpha() for character in text):
        raise NoJudgment("states no norm: it has no words")
    if not is_latin(text):
        raise Unreadable(NOT_ENGLISH)
    if cell := _CSV_CELL.fullmatch(text.strip()):
        text = cell[1].replace('""', '"')
    return _joined_lines(
        text.lower() if text.partition("(")[0].isupper() or _is_title_case(text) else text
    )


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
    words = [i for i, key in enumerate(sentence.keys) if key[0].isalnum() or key in "£$€"]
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
