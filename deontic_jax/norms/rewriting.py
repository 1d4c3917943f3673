"""Says a norm again under another judgment, and checks a rewriting by reading it back."""

from dataclasses import replace

from deontic_jax.norms.grammar.lexicon import (
    MODIFIER_STARTS,
    OBJECT_CASE,
    WORDS,
    base_form,
    is_gerund,
    is_plural,
    is_third_person,
)
from deontic_jax.norms.grammar.parts import parts_of
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.subjects import is_person, modifier_position, with_article
from deontic_jax.norms.grammar.verb_phrases import starts_with_gerund, verb_position, with_rather
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import analyze
from deontic_jax.norms.pools import Wording
from deontic_jax.norms.statement import Form, Statement, Unreadable

_SUBJECT_CASE = {"me": "I", "us": "we", "him": "he", "her": "she", "them": "they"}
_READER = {"", "you", "thou", "ye", "you all"}
# "No one is free to" and "Everyone shouldn't" would change the operator.
_QUANTIFIERS = {"no", "no-one", "noone", "nobody", "none", "all", "person"} | {
    f"{kind}{noun}" for kind in ("every", "some", "any") for noun in ("one", "body")
}
# Only these can be said of a thing as well as of conduct: "Dogs are forbidden."
_RULINGS_ON_THINGS = {"encouraged", "required", "forbidden", "unacceptable", "frowned upon"}
_RULINGS_ON_THINGS |= {"allowed", "permitted", "acceptable", "optional"}
_FREQUENCIES = {"always", "never", "often", "sometimes", "occasionally", "regularly", "constantly"}
_FREQUENCIES |= {"frequently", "usually", "once", "daily"}
_NEGATIONS = {"not", "never", "no"}

# What a word that depends on a negation becomes without one.
_COUNTERPARTS = {
    "anyone": "someone",
    "anybody": "somebody",
    "anything": "something",
    "anywhere": "somewhere",
    "anyone's": "someone's",
    "anybody's": "somebody's",
    "nor": "or",
}
_EMPHASES = {"ever", "whatsoever", "under any circumstances", "under any circumstance"}
_FINAL_EMPHASES = {"at all", "either", "anymore", "any more", "any longer", "yet", ", ever"}
# After one of these, "any" is at home whatever the judgment: "leave without telling anyone".
_LICENSERS = {"not", "never", "no", "without", "if", "unless", "before", "than", "whether"}
_LICENSERS |= {"refuse", "refusing", "deny", "denying", "neither", "as", "every", "best", "first"}
_LICENSERS |= {"when", "whenever", "except"}
# "You shouldn't always wait" lets you wait, and "You shouldn't wash and dry" lets you do one.
_SCOPE_TAKERS = {"always", "only", "just", "all", "every", "everyone", "everything", "each", "both"}
_SCOPE_TAKERS |= {"and", "but", "because", "so", "until", "not", "never", "no", "nothing", "least"}
_SCOPE_TAKERS |= {"some", "also", "too", "still", "already", "sometimes", "often", "rather", "even"}


def detached(statement: Statement, operator: Operator) -> Statement:
    """The statement with a subject and an act that can stand under a judgment of `operator`."""
    judgment, act = Phrase.of(statement.judgment), Phrase.of(statement.act)
    denied = statement.negated or judgment.has(_NEGATIONS | {"nobody"})
    was_negative = denied or statement.operator is Operator.IMPERMISSIBLE
    if was_negative and operator is not Operator.IMPERMISSIBLE:
        act = _affirmative(act, was_negated=denied)
    if statement.form is Form.VERB:
        act = with_rather(act)
    subject = Phrase.of(statement.subject)
    if subject and judgment.key(0) == "no":  # "No child should" leaves "child".
        subject = with_article(subject)
    return replace(statement, act=str(act), subject=str(subject), anyone=_anyone(statement, act))


def _affirmative(act: Phrase, *, was_negated: bool) -> Phrase:
    """The act as it is said without a negation: "ever tell anyone" becomes "tell someone".

    `was_negated` says that a "not" stood before it, which "until" leans on.
    """
    end = act.find(_LICENSERS)
    words, at = [], int(act.match({"even"}) and not act.match({"even out", "even up"}))
    while at < end:
        final = act.match(_FINAL_EMPHASES, at)
        length = act.match(_EMPHASES, at) or final * (act.key(at + final) in ("", ","))
        if length and act.key(at - 1) not in ("what", "who", "how", "when", "where", "for"):
            at += length
            continue
        word = act.words[at]
        if counterpart := _counterpart(act, at, was_negated):
            word = word._replace(text=counterpart, key=counterpart)
        words.append(word)
        at += 1
    return Phrase([*words, *act.words[end:]]).trimmed() or act


def _counterpart(act: Phrase, at: int, was_negated: bool) -> str | None:
    word, following = act.key(at), act.key(at + 1)
    if word == "until" and was_negated:
        lasts = base_form(act.key(verb_position(act))) in WORDS["lasting verbs"]
        return None if lasts else "before"
    if following in ("you", "they", "but", "except", "possible"):  # "anything you like"
        return None
    if word == "any":  # Before a singular it means "whichever", and needs no negation.
        noun = act.key(act.find(MODIFIER_STARTS, at + 1) - 1)
        amount = any(is_plural(key) or key in WORDS["mass nouns"] for key in (following, noun))
        return "some" if amount or following in ("of", "more") else None
    return _COUNTERPARTS.get(word)


def _anyone(statement: Statement, act: Phrase) -> str:
    """A subject for whoever acts that "their" or "our" can refer to, under any judgment."""
    said = statement.anyone.lower()
    if said in _READER:
        return ""
    if not Phrase.of(said).has(_QUANTIFIERS):
        return _SUBJECT_CASE.get(said, statement.anyone)
    if act.has({"our", "ourselves"}):
        return "we"
    return "a person" if act.has({"his", "her", "himself", "herself"}) else "people"


def suits(statement: Statement, wording: Wording) -> bool:
    """Whether the wording makes a grammatical and unambiguous sentence of the statement."""
    if statement.form is Form.NOUN:
        return wording.predicate in _RULINGS_ON_THINGS
    if statement.form is Form.GERUND:
        return wording.is_impersonal or wording.predicate in _RULINGS_ON_THINGS
    if wording.is_impersonal:
        return True
    subject, act = Phrase.of(statement.subject or statement.anyone), Phrase.of(statement.act)
    if subject and (wording.lead.endswith(" to") or not is_person(subject)):
        return False  # "have to" and "are free to" would have to agree with it.
    of_one = act.has({"oneself", "one's"}) or is_third_person(act.key(act.find({"one"}) + 1))
    if of_one and not subject:
        return False
    if wording.lead.endswith(("always", "never")) and act.has(_FREQUENCIES):
        return False
    return not (wording.is_negated and (subject + act).has(_SCOPE_TAKERS))


def rewrite(statement: Statement, wording: Wording) -> str:
    """The sentence that judges a `detached` statement's behavior with a wording that `suits` it."""
    if statement.form is Form.VERB:
        parts = [_lead(statement.subject or statement.anyone, wording), statement.act]
    else:
        topic = Phrase.of(f"{statement.subject} {statement.act}")
        plural = statement.form is Form.NOUN and _is_plural(topic)
        parts = [str(topic), f"{'are' if plural else 'is'} {wording.predicate}"]
    # After "is wrong" these would explain or limit the judgment, and not the behavior.
    limiting = (
        ("to ", "only ", "if ") if wording.operator is Operator.OPTIONAL else ("to ", "only ")
    )
    inside = statement.condition.startswith(limiting)
    inside |= statement.condition.startswith("for ") and not parts_of(statement).who
    parts.insert(1 if inside and statement.form is not Form.VERB else 2, statement.condition)
    sentence = " ".join(filter(None, parts))
    if sentence.split()[0].islower():  # Not "iPhones".
        sentence = sentence[0].upper() + sentence[1:]
    return f"{sentence.removesuffix('.')}."


def _lead(subject: str, wording: Wording) -> str:
    if not subject:
        return wording.lead
    if wording.is_impersonal:
        return f"{wording.judgment} for {OBJECT_CASE.get(subject.lower(), subject)} to"
    return _SUBJECT_CASE.get(subject, subject) + wording.lead.removeprefix("You")


def _is_plural(topic: Phrase) -> bool:
    if starts_with_gerund(topic) or topic.key(0) in ("a", "an", "anyone", "anything"):
        return False
    main = topic[: topic.find(MODIFIER_STARTS, 1)]
    # A participle ends the noun phrase too: "guests bringing a dog".
    end = next((i for i in range(1, len(main) - 1) if is_gerund(main.key(i))), len(main))
    end = min(end, modifier_position(main))
    return main[:end].has({"and"}) or is_plural(main.key(end - 1))


def says(text: str, statement: Statement, operator: Operator) -> bool:
    """Whether the text gives the statement's behavior and its parts that operator.

    It must do so directly: not by a negation of the act, nor by a denied judgment that permits.
    """
    try:
        read = analyze(text)
    except Unreadable:
        return False
    denies = Phrase.of(read.judgment).has(_NEGATIONS)
    if read.operator is not operator or read.negated or denies and operator is Operator.OPTIONAL:
        return False
    return _words(read) == _words(statement) and _conditions(read) == _conditions(statement)


def _conditions(statement: Statement) -> list[tuple[str, ...]]:
    """Its who, when and unless. A subject for whoever acts may become a role, as "a host" does."""
    parts = parts_of(replace(statement, subject=statement.subject or statement.anyone))
    return [Phrase.of(part or "").without(",").keys for part in parts[1:]]


def _words(statement: Statement) -> tuple[str, ...]:
    """The subject and the behavior, whatever their case and commas."""
    subject = statement.subject or statement.anyone
    subject = "" if subject.lower() in _READER else _SUBJECT_CASE.get(subject, subject)
    behavior = replace(statement, subject="").behavior
    return Phrase.of(f"{subject} {behavior}").without(",").keys
