"""Puts brackets, marks and set turns of phrase into the plain words that the readers know."""

import re

from deontic_jax.norms.grammar.lexicon import WORDS, is_time
from deontic_jax.norms.grammar.phrase import Phrase

_CROSSES = set("❌🚫⛔✗✘❎✖")
_WAIVERS = {"optional", "not required", "not compulsory", "not mandatory", "voluntary"}
_PERMITTED = {"allowed", "welcome", "fine", "ok", "okay", "permitted"}
_NARROWING = WORDS["exceptions"] | WORDS["provisos"] | WORDS["occasions"] | WORDS["ceilings"]
_NARROWING |= WORDS["prepositions"] - {"to", "about", "per", "via", "of"}
_NARROWING |= {"until", "or", "and", "but"}
_EXAMPLES = {"for example", "for instance", "e.g.", "i.e.", "such as", "see", "in other words"}
_CLAUSE_WORDS = WORDS["auxiliaries"] | WORDS["subject pronouns"] | {"do"}

_ALLOWED = "(allowed|permitted|tolerated|welcome|fine|okay)"
_IDIOMS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        # "Do not: smoke; drink"
        (r":\s*;", ":"),
        (r";(?: (?:and|or)\b)?", ","),
        (r"(\b(?:must|shall|should|may|not|never|to|always|please|cannot|no)|n't):", r"\1"),
        (r"^(we [\w' ]{0,16}(?:allow|forbid|prohibit|permit|tolerate|accept)):", r"\1"),
        (r"^don'?ts:", "Don't"),
        # "Do not smoke, nor may you vape." "Dogs are not allowed, nor are cats."
        (
            r",? nor (do|does|may|shall|should|must|can|will) (you|we|they|the \w+|\w+s) ",
            r", and \2 \1 not ",
        ),
        (rf"\b{_ALLOWED}\b([^,]*?),? (?:nor|and neither) (is|are) (.+)", r"\1\2, and \4 \3 not \1"),
        # "Cats are allowed, dogs are not."
        (rf"\b{_ALLOWED}((?:,| but|, but) [\w ]{{1,40}} (?:is|are)(?: not|n't))$", r"\1\2 \1"),
        # "Nothing in this lease shall prevent the tenant from hanging pictures."
        (
            r"^nothing (?:in|herein)\b.{0,60}? (?:prevent|prohibit|preclude)s? (.+?) from ",
            r"\1 is not prohibited from ",
        ),
        # "Should you break it, tell us." "Whoever breaks it must tell us."
        (r"^should (you|any\w*|the|an?) (?=.*,)", r"If \1 "),
        (r"^whoever ", "Anyone who "),
        # "Painting happens in the yard and nowhere else."
        (r"\b(?:happens|takes place|is done) (?=.* nowhere else$)", "is allowed "),
        (r",? and no(?:where|body| one) else$", " only"),
        # "No dogs, guide dogs excepted."
        (r", (\w+(?: \w+){0,2}) excepted$", r", except for \1"),
        # "No shirt, no service."
        (r"^no (.+), no (?:service|entry|admission)$", r"Do not enter without \1"),
        (r"(?<=without )(\w+), no ", r"\1 or "),
        # "Quiet hours are from ten to seven." "Silence in the hall."
        (r"^quiet (?:hours|time)(?: are| is| run|:)? (?=from |between )", "Do not make noise "),
        (r"^quiet (?:hours|time)(?: are| is|:)? (?=\d)", "Do not make noise from "),
        (r"^(?:silence|quiet)(?=,? please| in | during | after |$)", "Keep quiet"),
    )
]


def in_plain_words(sentence: Phrase, mark: str) -> Phrase:
    """The sentence without its idioms. `mark` came before it, and forbids it if it is a cross."""
    text = original = str(sentence)
    if mark in _CROSSES and not sentence.has(WORDS["negators"] | WORDS["auxiliaries"]):
        text = f"Forbidden: {sentence.uncapitalized()}"
    for pattern, replacement in _IDIOMS:
        text = pattern.sub(replacement, text)
    return sentence if text == original else Phrase.of(text)


def without_brackets(text: Phrase) -> Phrase:
    """Keeps a bracket that narrows a norm, as plain words, and drops one that is an aside."""
    kept, start = Phrase(), 0
    while (end := text.find({")"}, opening := text.find({"("}, start))) < len(text):
        inner, is_last = text[opening + 1 : end].trimmed(), text.key(end + 1) in ("", ".")
        kept += text[start:opening]
        is_sentence = is_last and kept.key(len(kept) - 1) in ("", ".", "!")
        kept += inner + Phrase.of(".") if is_sentence else _unbracketed(inner, is_last)
        start = end + 1
    return Phrase([*kept.words, *text.words[start:]])


def _unbracketed(inner: Phrase, is_last: bool) -> Phrase:
    last = inner.key(len(inner) - 1)
    if inner.spelled() in _WAIVERS:
        return Phrase.of(f". It is {inner}") if is_last else Phrase()
    if last in ("excepted", "exempt", "excluded"):
        return Phrase.of(f", except for {inner[:-1].without('are').without('is')},")
    if inner.match(_EXAMPLES):
        return Phrase()
    if inner.match(WORDS["exceptions"]):
        return Phrase.of(f", {inner},")
    if inner.match(_NARROWING):
        return inner
    if inner.has(_CLAUSE_WORDS) or last in _PERMITTED:  # It may be a norm, or an exception.
        is_about_it = inner.has(_PERMITTED | {"apply", "applies", "exception", "must", "may"})
        return Phrase.of(f". {inner}") if is_last and is_about_it else Phrase()
    return inner if inner.has({"only", "not"}) or any(map(is_time, inner.keys)) else Phrase()
