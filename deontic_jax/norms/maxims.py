"""Frames that state a norm as a truth: "Family comes first", "Pets deserve a home"."""

from deontic_jax.norms import morphology
from deontic_jax.norms.acts import (
    head_noun,
    is_person,
    names,
    state,
    state_infinitive,
    uncapitalized,
)
from deontic_jax.norms.lexicon import PERMISSION, PRAISE, REQUIREMENT, WORDS
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import skip_modifiers
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_groups import finite_verb
from deontic_jax.norms.verb_phrases import starts_with_gerund

_LONGEST_SUBJECT = 8
_PARTICULAR = {"i", "he", "she", "it", "they", "this", "that", "these", "those", "the", "there"}
_PARTICULAR |= {"my", "his", "her"}
_CLAIMS = {"a right to", "the right to", "every right to", "right to", "entitled to"}
_CHARGES = {"responsible for", "accountable for"}


def due(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Pets deserve a home", "You owe them thanks" and "You have a right to privacy"."""
    for at in range(1, min(len(clause), _LONGEST_SUBJECT + 1)):
        subject = clause[:at]
        verb, negations = finite_verb(clause, at)
        word, rest = clause.key(verb), clause[verb + 1 :]
        if not _is_general(subject):
            return None
        if subject.spelled() in WORDS["no one"]:
            subject, negations = Phrase.of("people"), negations + 1
        elif subject.key(0) == "no":
            subject, negations = subject[1:], negations + 1
        if word in ("deserve", "deserves") and rest:
            return _desert(clause[: verb + 1], PRAISE.after(negations), subject, rest)
        if (
            word == "need"
            and names(subject, "dependents")
            and _is_kind(subject)
            and not negations
            and rest.key(0).isalpha()
        ):
            cared = (
                state_infinitive(clause[: verb + 1], Operator.OBLIGATORY, Phrase.of("for") + rest)
                if is_person(rest[: rest.find({"to"})])
                else None
            )
            return cared or _desert(clause[: verb + 1], Operator.OBLIGATORY, subject, rest)
        if not is_person(subject):
            continue
        everyone = subject.spelled() in ("everyone", "everybody", "people")
        everyone |= (
            len(subject) == 1
            and morphology.is_plural(subject.key(0))
            and subject.key(0) not in WORDS["subject pronouns"]
        )
        everyone |= subject.spelled() == "you" and rest[1:].has({"to"})  # "a license to drive"
        if everyone and word in ("need", "needs") and rest and not negations:
            return state(
                clause[: verb + 1],
                Operator.OBLIGATORY,
                Phrase.of("have") + rest,
                Form.VERB,
                subject,
            )
        if (
            word in ("owe", "owes")
            and len(rest) > 1
            and not rest.has({"me", "$"})
            and not any(map(str.isdigit, rest.keys))
        ):
            stance, to = REQUIREMENT.after(negations), rest.find({"to"}, 2)
            if not rest.match({"it to"}):
                return state(
                    clause[: verb + 1], stance, Phrase.of("give") + rest, Form.VERB, subject
                )
            return state(clause[: verb + 1 + to], stance, rest[to + 1 :], Form.VERB, subject)
        claim, more = skip_modifiers(clause, verb + 1)
        if word in ("is", "are") and clause.match(_CHARGES, claim) and clause[claim + 2 :]:
            act = Phrase.of("take responsibility") + clause[claim + 1 :]
            stance = REQUIREMENT.after(negations + more)
            return state(clause[: claim + 1], stance, act, Form.VERB, subject)
        if word in ("is", "are", "has", "have") and (length := clause.match(_CLAIMS, claim)):
            end, stance = claim + length, PERMISSION.after(negations + more)
            if clause.key(claim) != "right" or word in ("has", "have"):
                act = Phrase.of("have") + clause[end:]
                return state(clause[:end], stance, act, Form.VERB, subject) if act[1:] else None
    return None


def _desert(judgment: Phrase, stance: Operator, subject: Phrase, rest: Phrase) -> Statement | None:
    if rest.key(0) in ("to", "not"):
        return state(
            judgment,
            stance,
            rest.without("to") if rest.key(0) == "not" else rest[1:],
            Form.VERB,
            subject,
        )
    receiver = Phrase.of("yourself") if subject.spelled() == "you" else uncapitalized(subject)
    if len(receiver) > 3:
        return state(
            judgment, stance, Phrase.of("give") + rest + Phrase.of("to") + receiver, Form.VERB
        )
    return state(judgment, stance, Phrase.of("give") + receiver + rest, Form.VERB)


def priority(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Family comes first", "Loyalty matters" and "Friends are important"."""
    for at in range(1, min(len(clause), _LONGEST_SUBJECT + 1)):
        topic = uncapitalized(clause[:at])
        if not _is_general(topic) or topic.key(0) in ("no", "nothing", "you", "we"):
            return None
        verb, negations = finite_verb(clause, at)
        word, rest = morphology.base_form(clause.key(verb)), clause[verb + 1 :]
        valued = _is_valued(topic)
        if word == "come" and rest.key(0) in ("first", "before") and valued and not negations:
            act = Phrase.of("put") + topic + rest
            return state(clause[: verb + 1], Operator.OBLIGATORY, act, Form.VERB)
        needs = word in ("require", "take", "need") and not negations and names(topic, "bonds")
        if needs and rest.key(0) in WORDS["goods"] | WORDS["efforts"]:
            act = Phrase.of("bring") + rest + Phrase.of("to") + topic
            return state(clause[: verb + 1], Operator.OBLIGATORY, act, Form.VERB)
        start, more = skip_modifiers(clause, verb + 1)
        if word == "be" and (length := clause.match(WORDS["weighty"], start)):
            end, negations = start + length, negations + more
        elif valued and (length := clause.match(WORDS["mattering"], verb)):
            end = verb + length
        else:
            continue
        tail = clause[clause.skip({"more", "most"}, end) :]
        if tail and tail.key(0) not in WORDS["prepositions"] | WORDS["subordinators"]:
            continue
        if tail.key(0) == "than":
            act = Phrase.of("put") + topic + Phrase.of("before") + tail[1:]
            stance = PRAISE.after(negations)
            return state(clause[at:end], stance, act, Form.VERB) if valued else None
        if valued or clause.key(end - 1) == "important":
            act = Phrase.of("value") + topic + tail[: len(tail) * (tail.key(0) in ("in", "when"))]
            return state(clause[at:end], REQUIREMENT.after(negations), act, Form.VERB)
    return None


def _is_general(subject: Phrase) -> bool:
    """Whether the subject is a kind, and not somebody or something in particular."""
    if subject.key(0) in _PARTICULAR and not subject.has({"of", "who", "you", "your"}):
        return False
    if subject[: subject.find(WORDS["subordinators"])].has(WORDS["auxiliaries"]):
        return False
    first = subject.key(0).removesuffix("'s")
    known = morphology.is_word(first) or "-" in first or starts_with_gerund(subject)
    return known and first not in WORDS["names"]


def _is_valued(topic: Phrase) -> bool:
    if starts_with_gerund(topic) or is_person(topic) or names(topic, "conduct"):
        return True
    if head_noun(topic).endswith(("ness", "ship")):
        return True
    return head_noun(topic) in WORDS["goods"] | WORDS["cherished"]


def _is_kind(subject: Phrase) -> bool:
    return subject.key(0) not in ("some", "many", "most", "few")
