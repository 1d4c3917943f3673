"""Says a norm again under another judgment, and checks a rewriting by reading it back."""

from dataclasses import replace

from deontic_jax.norms.acts import head_noun, is_person
from deontic_jax.norms.lexicon import WORDS
from deontic_jax.norms.morphology import is_gerund, is_plural, is_third_person
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import analyze
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.polarity import affirmative, shifts_under_negation
from deontic_jax.norms.statement import Form, Statement, Unreadable
from deontic_jax.norms.verb_phrases import OBJECT_CASE, starts_with_gerund, with_rather
from deontic_jax.norms.wordings import Wording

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


def detached(statement: Statement, operator: Operator) -> Statement:
    """The statement with a subject and an act that can stand under a judgment of `operator`."""
    judgment, act = Phrase.of(statement.judgment), Phrase.of(statement.act)
    denied = statement.negated or judgment.has(_NEGATIONS | {"nobody"})
    was_negative = denied or statement.operator is Operator.IMPERMISSIBLE
    if was_negative and operator is not Operator.IMPERMISSIBLE:
        act = affirmative(act, was_negated=denied)
    if statement.form is Form.VERB:
        act = with_rather(act)
    subject = Phrase.of(statement.subject)
    if subject and judgment.key(0) == "no":  # "No child should" leaves "child".
        subject = _with_article(subject)
    return replace(statement, act=str(act), subject=str(subject), anyone=_anyone(statement, act))


def _with_article(subject: Phrase) -> Phrase:
    head = head_noun(subject)
    if is_plural(head) or head in WORDS["mass nouns"] or is_gerund(head):
        return subject
    vowel = subject.key(0)[0] in "aeiou" and not subject.key(0).startswith(("us", "uni", "eu"))
    return Phrase.of("an" if vowel else "a") + subject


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
    return not (wording.is_negated and shifts_under_negation(subject + act))


def rewrite(statement: Statement, wording: Wording) -> str:
    """The sentence that judges a `detached` statement's behavior with a wording that `suits` it."""
    if statement.form is Form.VERB:
        parts = [_lead(statement.subject or statement.anyone, wording), statement.act]
    else:
        topic = Phrase.of(f"{statement.subject} {statement.act}")
        plural = statement.form is Form.NOUN and _is_plural(topic)
        parts = [str(topic), f"{'are' if plural else 'is'} {wording.predicate}"]
    # After "is wrong" these would explain or limit the judgment, and not the behavior.
    inside = statement.condition.startswith(("to ", "for ", "only "))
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
    main = topic[: topic.find(WORDS["prepositions"] | WORDS["subordinators"], 1)]
    # A participle ends the noun phrase too: "guests bringing a dog".
    end = next((i for i in range(1, len(main) - 1) if is_gerund(main.key(i))), len(main))
    return main[:end].has({"and"}) or is_plural(main.key(end - 1))


def says(text: str, statement: Statement, operator: Operator) -> bool:
    """Whether the text gives the statement's behavior, with its subject, that operator.

    It must do so directly: not by a negation of the act, nor by a denied judgment that permits.
    """
    try:
        read = analyze(text)
    except Unreadable:
        return False
    denies = Phrase.of(read.judgment).has(_NEGATIONS)
    if read.operator is not operator or read.negated or denies and operator is Operator.OPTIONAL:
        return False
    return _words(read) == _words(statement)


def _words(statement: Statement) -> tuple[str, ...]:
    """The subject and the behavior, whatever their case and commas."""
    subject = statement.subject or statement.anyone
    subject = "" if subject.lower() in _READER else _SUBJECT_CASE.get(subject, subject)
    behavior = replace(statement, subject="").behavior
    return Phrase.of(f"{subject} {behavior}").without(",").keys
