"""Builds a statement from the pieces that a frame found: the act, and whose act it is."""

import re
from dataclasses import replace

from deontic_jax.norms import morphology
from deontic_jax.norms.asides import without_asides, without_contrast
from deontic_jax.norms.lexicon import MODALS, WORDS
from deontic_jax.norms.morphology import is_gerund, is_noun, is_verb
from deontic_jax.norms.negative_objects import with_positive_object
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.statement import Form, Statement
from deontic_jax.norms.verb_phrases import (
    OBJECT_STARTS,
    could_start_with_verb,
    starts_with_gerund,
    to_active,
    verb_position,
    with_base_verb,
    without_do,
    without_negation,
)

NOBODY = Phrase()
_CONDUCT_NOUN = re.compile(r".*(ism|[st]ion|ty|ness|ment|[ae]nce|ship|ing|phobia)s?")
_AFTER_HEAD = WORDS["prepositions"] | WORDS["subordinators"]


def head_noun(phrase: Phrase) -> str:
    """Gives "guests" for "guests of the hotel"."""
    return phrase.key(phrase.find(_AFTER_HEAD, 1) - 1)


def names(subject: Phrase, kind: str) -> bool:
    """Whether the subject's head is in a section of the word list."""
    head = head_noun(subject)
    return head in WORDS[kind] or head.removesuffix("s") in WORDS[kind]


def is_person(subject: Phrase) -> bool:
    anyone = subject.spelled() in WORDS["anyone"] | WORDS["no one"]
    return anyone or any(names(subject, kind) for kind in ("addressees", "people", "relations"))


def is_conduct(topic: Phrase) -> bool:
    return names(topic, "conduct") or bool(_CONDUCT_NOUN.fullmatch(head_noun(topic)))


def uncapitalized(phrase: Phrase) -> Phrase:
    """Undoes the capital that starts a sentence, but not that of "I" or "ID"."""
    if not phrase:
        return phrase
    first = phrase.words[0]
    if first.text == "I" or not (first.text.istitle() or first.text[1:].islower()):
        return phrase
    return Phrase([first._replace(text=first.text.lower()), *phrase.words[1:]])


def conditioned(statement: Statement | None, condition: Phrase) -> Statement | None:
    """The statement with a condition that stood apart from its act."""
    if statement is None or not condition:
        return statement
    stance = restricted(statement.stance) if condition.has({"only"}) else statement.stance
    return replace(statement, stance=stance, condition=f"{statement.condition} {condition}".strip())


def state(
    judgment: Phrase,
    stance: Operator,
    act: Phrase,
    form: Form,
    subject: Phrase = NOBODY,
    *,
    needs_verb: bool = True,
) -> Statement | None:
    """The statement with the act's leading negation taken off, or None if there is no act."""
    infinitive, abstains = act[:3].has({"to"}), act.match({"refrain from", "abstain from"})
    act = without_contrast(without_asides(act), is_blamed=stance is Operator.IMPERMISSIBLE)
    act, negated = without_negation(uncapitalized(act))
    if not any(key[0].isalpha() and key not in ("not", "never", "to") for key in act.keys):
        return None
    if form is Form.VERB and act.key(0) == act.key(2) == '"':  # A verb in scare quotes.
        act = act[1:2] + act[3:]
    if judgment.has({"neither"}) and act.has({"nor"}):
        act = Phrase.of(str(act).replace(" nor ", " or "))
    if starts_with_gerund(act):
        form = Form.GERUND
    elif abstains and negated:  # "refrain from violence"
        form = Form.NOUN
    elif negated and (form is Form.GERUND or infinitive):  # "failing to yield"
        form = Form.VERB
    if form is Form.VERB:
        act = without_do(with_base_verb(act))
        if needs_verb and not could_start_with_verb(act):
            return None
    is_wanted = (stance is Operator.IMPERMISSIBLE) != negated
    if form is not Form.NOUN and (positive := with_positive_object(act, is_wanted=is_wanted)):
        act, negated = positive, not negated
        if negated and judgment.keys[-1:] == ("may",):  # "You may tell no one" is a ban.
            stance = restricted(stance)
    subject = uncapitalized(without_contrast(subject.trimmed()))
    anyone = str(subject) if subject.spelled() in WORDS["anyone"] | WORDS["no one"] else ""
    if anyone:
        subject = NOBODY
    if subject and form is Form.VERB and (active := to_active(subject, act)):
        act, subject = active, NOBODY
    plain = subject[subject.skip({"all", "the", "a", "an", "every", "each", "any", "our"}) :]
    addressed = plain.spelled().removesuffix("s") in WORDS["addressees"]
    if not negated and _restricts(act):
        stance = restricted(stance)
    said = Statement(str(judgment.trimmed()), stance, str(act), form, negated, str(subject))
    return replace(said, addressed=addressed, anyone=anyone)


def _restricts(act: Phrase) -> bool:
    """Whether "only" limits where or when the act is done."""
    only = act.find({"only"})
    limits = WORDS["prepositions"] | WORDS["places and times"] | {"if", "when", "while", "where"}
    return only < len(act) and act.key(only + 1) in limits


def restricted(stance: Operator) -> Operator:
    """A permission with "only" grants nothing: it obliges one to keep to the restriction."""
    return Operator.OBLIGATORY if stance is Operator.PERMISSIBLE else stance


def state_infinitive(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    """Reads "(for parents) (not) to listen"."""
    subject = NOBODY
    if rest.key(0) in ("for", "of"):
        to = infinitive_position(rest, 2)
        first = rest.find({"to"})
        if to == len(rest) and (is_person(rest[1:first]) or rest.key(first + 2) in OBJECT_STARTS):
            to = first  # What follows is a verb, if a rare or misspelt one.
        link = rest[:1]
        subject, rest = rest[1:to], rest[to:]
        wasted = (
            link.has({"of"}) and judgment.has(WORDS["judging nouns"]) and not is_person(subject)
        )
        if wasted or names(subject, "beneficiaries"):  # "a waste of time", "bad for your health"
            judgment, subject = judgment + link + subject, NOBODY
    to = verb_position(rest)
    if rest.key(to) != "to" and not (rest.key(to) == "too" and is_verb(rest.key(to + 1))):
        return None
    return state(judgment, stance, rest[:to] + rest[to + 1 :], Form.VERB, subject)


def infinitive_position(phrase: Phrase, at: int) -> int:
    """Where the first "(not) to" before a verb is, or the phrase's length."""
    for i in range(at, len(phrase)):
        if phrase.key(i) == "to" and is_verb(phrase.key(verb_position(phrase, i + 1))):
            return i - (phrase.key(i - 1) in ("not", "never"))
    return len(phrase)


def state_clause(judgment: Phrase, stance: Operator, clause: Phrase) -> Statement | None:
    """Reads "parents (do not) listen", as it follows "It's important that"."""
    start = clause.match(WORDS["anyone"] | WORDS["no one"] | WORDS["subject pronouns"])
    if not start or not _starts_predicate(clause, start):
        start = next((i for i in range(1, len(clause)) if _starts_predicate(clause, i)), 0)
    if not start:
        return None
    subject, rest = clause[:start], clause[start:]
    supported = rest.key(0) in ("do", "does") and rest.key(1) == "not"
    if supported or rest.key(0) in MODALS.keys() - {"need"} | {"will", "would"}:
        rest = rest[1:]
    if rest.key(0) in ("is", "are", "am"):
        negation = rest.skip({"not", "never"}, 1)
        adverbs = rest.skip({"always", "often", "sometimes"}, negation)
        be = Phrase.of(f"{'not ' * (negation - 1)}{rest.spelled(negation, adverbs)} be")
        rest = be + rest[adverbs:]
    at = verb_position(rest)
    rest = (
        Phrase.of(rest.spelled(0, at))
        + Phrase.of(morphology.base_form(rest.key(at)))
        + rest[at + 1 :]
    )
    if subject.spelled() in WORDS["no one"]:
        rest = Phrase.of("not") + rest
    return state(judgment, stance, rest, Form.VERB, subject)


def _starts_predicate(clause: Phrase, at: int) -> bool:
    before, word = clause.key(at - 1), clause.key(verb_position(clause, at))
    if before in WORDS["determiners"] | WORDS["prepositions"] or is_gerund(word):
        return False
    if word in WORDS["auxiliaries"]:
        return True
    pronoun = before in WORDS["anyone"] | WORDS["subject pronouns"] | WORDS["no one"]
    if is_verb(word):
        return pronoun or before.endswith("s") or before in WORDS["people"] or not is_noun(word)
    following = clause.key(at + 1)
    plural_noun = is_noun(word) and (is_verb(following) or following in WORDS["auxiliaries"])
    return morphology.is_third_person(word) and (pronoun or not plural_noun)
