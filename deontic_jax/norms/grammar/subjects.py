"""Noun phrases, above all a sentence's subject: whether it is a person, anyone, or conduct."""

import re
from collections.abc import Container

from deontic_jax.norms.grammar.lexicon import (
    MODIFIER_STARTS,
    OBJECT_STARTS,
    WORDS,
    is_gerund,
    is_noun,
    is_past,
    is_plural,
    is_third_person,
    is_verb,
    is_word,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.verb_phrases import starts_with_gerund, verb_position

_CONDUCT_NOUN = re.compile(r".*(ism|[st]ion|ty|ness|ment|[ae]nce|ship|ing|phobia)s?")
_ANYONE = WORDS["anyone"] | WORDS["no one"]
PERSONS = WORDS["addressees"] | WORDS["people"] | WORDS["relations"] | WORDS["roles"]
_DOER = re.compile(
    r"(?:.{2,}(?:er|[st]or|ist|m[ae]n|smith|person|ician|[^r]ee)|(?:under|over)-\d+)s?"
)
_AGE = re.compile(r"\d\d?s?$")  # "under 16s"
_LINKING = {"involving", "containing", "featuring", "including", "regarding", "concerning"}
_LINKING |= {"depicting", "showing", "targeting", "attacking", "mocking", "naming"}
_BEFORE_ADDRESSEE = {"all", "the", "a", "an", "every", "each", "any", "our"}
_AFTER_A_VERB = OBJECT_STARTS | WORDS["particles"] - {"on", "in"} | {"himself", "herself"}
_NORMATIVE_VERBS = WORDS["auxiliaries"] | {"needs", "ought", "prohibits", "forbids", "allows"}


def head_noun(phrase: Phrase) -> str:
    """Gives "guests" for "guests of the hotel"."""
    return phrase.key(phrase.find(MODIFIER_STARTS, 1) - 1)


def head_is_in(phrase: Phrase, nouns: Container[str]) -> bool:
    """Whether the phrase's head is one of the nouns, or its plural."""
    head = head_noun(phrase)
    return any(noun in nouns for noun in (head, head.removesuffix("s"), head.removesuffix("es")))


def is_anyone(subject: Phrase) -> bool:
    """Whether the subject stands for whoever acts: "you", "people", "no one"."""
    return subject.spelled() in _ANYONE


def is_no_one(subject: Phrase) -> bool:
    return subject.spelled() in WORDS["no one"]


def affirmed_subject(subject: Phrase) -> tuple[Phrase, int]:
    """The subject without its negation, and how many it had: "no one under 18" has one."""
    if is_no_one(subject):
        return subject, 1
    if length := subject.match(WORDS["no one"] | {"no person", "no persons"}):
        return Phrase.of("anyone") + subject[length:], 1
    if subject.match({"none of"}):
        return Phrase.of("any") + subject[1:], 1
    if subject.key(0) == "nothing":
        return Phrase.of("anything") + subject[1:], 1
    if subject.key(0) in ("no", "neither"):
        return Phrase.of(str(subject[1:]).replace(" nor ", " or ")), 1
    return subject, 0


def is_person(subject: Phrase) -> bool:
    return is_anyone(subject) or head_is_in(subject, PERSONS)


def names_people(phrase: Phrase) -> bool:
    """Whether a noun phrase names people, by a listed noun or by an ending such as "-er"."""
    noun = phrase[: modifier_position(phrase)]
    if phrase.key(len(noun)) == "than" and len(noun) > 1 and noun.keys[-1] != "other":
        noun = noun[:-1]  # "anything louder than"
    head = noun.key(len(noun) - 1)
    if starts_with_gerund(noun) and (len(noun) == 1 or noun.key(1) in OBJECT_STARTS):
        return False
    if noun.key(0) in WORDS["prepositions"]:
        return noun.key(0) in ("under", "over") and bool(_AGE.match(noun.key(1)))
    is_doer = bool(_DOER.fullmatch(head)) and head.removesuffix("s") not in WORDS["instruments"]
    return is_doer or is_person(noun) or is_person(Phrase.of(head.removeprefix("non-")))


def modifier_position(phrase: Phrase) -> int:
    """Where a noun's own words end: before "who", "under 18", "caught" or "working"."""
    for at in range(1, len(phrase)):
        key, before = phrase.key(at), phrase[at - 1 : at]
        participle = is_gerund(key) or is_past(key) or key in ("found", "seen", "left")
        follows_noun = is_plural(before.key(0)) or is_person(before) and before.key(0) != "all"
        if key in MODIFIER_STARTS | _LINKING | {",", "but"} or (participle and follows_noun):
            return at
    return len(phrase)


def with_article(subject: Phrase) -> Phrase:
    """Gives "a child" for what "no child" or "each child" leaves."""
    if subject.key(0) in WORDS["determiners"] - {"other"} | WORDS["anyone"] - {"person"}:
        return subject
    head = head_noun(subject)
    if is_plural(head) or head in WORDS["mass nouns"] or is_gerund(head):
        return subject
    vowel = subject.key(0)[0] in "aeiou" and not subject.key(0).startswith(("us", "uni", "eu"))
    return Phrase.of("an" if vowel else "a") + subject


def is_addressee(subject: Phrase) -> bool:
    """Whether the subject only names a rule's readers: "all employees", but not "new employees"."""
    noun = subject.spelled(subject.skip(_BEFORE_ADDRESSEE))
    return noun.removesuffix("s") in WORDS["addressees"]


def is_conduct(topic: Phrase) -> bool:
    return head_is_in(topic, WORDS["conduct"]) or bool(_CONDUCT_NOUN.fullmatch(head_noun(topic)))


def is_narration(clause: Phrase) -> bool:
    """Whether the clause says what a named person does.

    "Rob calls his boss" is no order to rob, while "Ann must pay" is still a norm.
    """
    first, at = clause.key(0), verb_position(clause, 1)
    verb, following = clause.key(at), clause.key(at + 1)
    if verb in _NORMATIVE_VERBS:
        return False
    if not (is_third_person(verb) or is_past(verb)) or starts_with_gerund(clause):
        return False
    if first in WORDS["names"] | {"he", "she"}:
        # "Grant requests promptly" is an order, and "Grant requests his book" is not.
        return not is_verb(first) or not is_noun(verb) or _tells_of_someone(clause)
    if is_word(first) or not clause.words[0].text.istitle() or following in WORDS["auxiliaries"]:
        return False
    return not is_noun(verb) and not is_past(verb) or following in _AFTER_A_VERB


def _tells_of_someone(clause: Phrase) -> bool:
    named = any(word.text.istitle() for word in clause.words[2:4])
    return named or clause.has({"he", "she", "his", "her", "him", "himself", "herself", "and"})
