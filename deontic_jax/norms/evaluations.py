"""Frames that call a behavior something: "It's rude to stare", "Staring is rude"."""

from dataclasses import replace

from deontic_jax.norms.acts import (
    head_noun,
    infinitive_position,
    restricted,
    state,
    state_clause,
    state_infinitive,
)
from deontic_jax.norms.lexicon import RULINGS, WORDS
from deontic_jax.norms.morphology import is_gerund, is_noun
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import Predicate, read_predicate, skip_modifiers
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_phrases import starts_with_gerund, starts_with_verb, verb_position

_LINKING_MODALS = {
    "can",
    "could",
    "may",
    "might",
    "would",
    "had",
    "will",
    "should",
    "must",
    "shall",
}
_CONDUCT_SUFFIXES = ("ism", "tion", "sion", "ty", "ness", "ment", "ence", "ance", "ship", "ing")
_POINTERS = WORDS["subject pronouns"] | {"this", "that", "these", "those", "there", "my", "his"}
_INNER_SUBJECTS = WORDS["subject pronouns"] - {"it", "you"} | {"who", "that", "which", "what"}
_CIRCUMSTANCES = WORDS["prepositions"] | WORDS["subordinators"] | WORDS["places and times"]


def _copula_end(sentence: Phrase, at: int) -> tuple[int, int] | None:
    """The position after "is" or "would never be" at `at`, and the negations passed."""
    if sentence.key(at) in _LINKING_MODALS:
        be, negations = skip_modifiers(sentence, at + 1)
        if sentence.key(be) == "be":
            return be + 1, negations
    length = sentence.match(WORDS["copulas"] - {"be"}, at)
    if not length:
        return None
    to, negations = skip_modifiers(sentence, at + length)
    return (to + 2, negations) if sentence.match({"to be"}, to) else (at + length, 0)


def it_is(sentence: Phrase, settle: Settle | None) -> Statement | None:
    """ "It's rude to stare", "It is wrong for you to stare", "It's vital that you listen"."""
    at = int(sentence.key(0) in ("it", "its"))
    at, negations = skip_modifiers(sentence, at) if at else (0, 0)
    copula = _copula_end(sentence, at)
    after, more = copula or (at, 0)  # People drop either word: "Is wrong to", "It wrong to".
    predicate = read_predicate(sentence, after, negations + more)
    if predicate is None:
        return None
    complete = sentence.key(0) == "its" or (sentence.key(0) == "it" and copula is not None)
    judgment, rest = sentence[: predicate.end], sentence[predicate.end :]
    if not complete and not (predicate.force and rest.key(verb_position(rest)) == "to"):
        return None
    if after == 0 and starts_with_verb(sentence):
        return None
    # The stance is filled in last, so that only a sentence with a norm's frame is settled.
    statement = _complement(judgment, rest, predicate)
    if statement is None:
        return None
    statement = replace(statement, stance=predicate.stance(settle))
    if judgment.has({"only"}) and statement.stance is Operator.PERMISSIBLE:
        if rest.has(WORDS["subordinators"] | WORDS["prepositions"] - {"to"}):
            return restricted(replace(statement, act=f"only {statement.act}"))
    return restricted(statement) if "only" in statement.act.split() else statement


def _complement(judgment: Phrase, rest: Phrase, predicate: Predicate) -> Statement | None:
    stance = Operator.OPTIONAL
    rest = rest.trimmed()
    rest = rest[rest.match({"whether or not", "whether"}) :]
    if statement := state_infinitive(judgment, stance, rest):
        return statement
    if rest.key(0) == "that" and (predicate.force or rest.key(1) in WORDS["anyone"]):
        past = rest.has({"was", "were", "did"})
        return None if past else state_clause(judgment, stance, rest[1:])
    if not predicate.force:
        if rest.key(0) in ("when", "if") and rest.key(1) in WORDS["anyone"]:
            return state_clause(judgment, stance, rest[1:])
        return None
    to = infinitive_position(rest, 1)
    if rest.key(0) in WORDS["prepositions"] and to < len(rest):  # "It's rude in Japan to tip."
        statement = state_infinitive(judgment, stance, rest[to:])
        place = "" if rest.key(0) in ("to", "of") else str(rest[:to].trimmed())
        return statement and replace(statement, condition=place)
    if rest.key(0) in ("when", "if"):
        return state_clause(judgment, stance, rest[1:])
    rest = rest[rest.key(0) in ("from", "to") :]
    if starts_with_gerund(rest):
        return state(judgment, stance, rest, Form.GERUND)
    if rest.key(0) in WORDS["anyone"]:
        return state_clause(judgment, stance, rest)
    if starts_with_verb(rest) and len(rest) > 1:
        return state(judgment, stance, rest, Form.VERB)
    return None


def topic_is(sentence: Phrase, settle: Settle | None) -> Statement | None:
    """ "Staring is rude", "Theft is wrong", "Dogs are not allowed in the lobby"."""
    found = []
    for at in range(1, len(sentence)):
        copula = _copula_end(sentence, at)
        if copula is None or _is_inner_verb(sentence, at):
            continue
        predicate = read_predicate(sentence, *copula)
        if predicate is None or _copula_end(sentence, predicate.end):
            continue
        if sentence.key(at) in ("should", "must", "shall") and predicate.core not in RULINGS:
            continue  # "Parking should be safe" asks for something, and judges nothing.
        if _can_be_judged(sentence[:at], predicate):
            found.append((at, predicate))
    if not found:
        return None
    at, predicate = next((pair for pair in found if pair[1].force), found[-1])
    topic, judgment, tail = sentence[:at], sentence[at : predicate.end], sentence[predicate.end :]
    topic = topic.trimmed()
    if topic.keys[-1:] and topic.keys[-1] in WORDS["intensifiers"]:
        topic = topic[: -1 if len(topic) > 1 else None]
    if topic.key(0) == "no":
        topic, predicate = topic[1:], replace(predicate, negations=predicate.negations + 1)
    condition = _condition(tail.trimmed(), predicate)
    if judgment.has({"only"}) and condition:
        condition = Phrase.of("only") + condition
    stance = predicate.stance(settle)
    statement = state_infinitive(judgment, stance, topic)
    statement = statement or state(judgment, stance, topic, Form.NOUN)
    if statement is None:
        return None
    statement = replace(statement, condition=str(condition))
    return restricted(statement) if condition.has({"only"}) else statement


def _is_inner_verb(sentence: Phrase, at: int) -> bool:
    """Whether the verb at `at` belongs to a clause inside the topic: "someone who is rude"."""
    before = sentence.key(at - 1)
    if before in _INNER_SUBJECTS - {"that"} or sentence.words[at].attached:
        return True
    if before == "that":
        return any(_copula_end(sentence, later) for later in range(at + 1, len(sentence)))
    return before in ("it", "you") and sentence.key(at - 2) in WORDS["subordinators"]


def _can_be_judged(topic: Phrase, predicate: Predicate) -> bool:
    """Tells "Theft is bad" and "Dogs are banned" from "The soup is bad"."""
    if starts_with_gerund(topic) or topic.match({"to", "not to", "failure to"}):
        return True
    if topic.key(0) in _POINTERS or topic.has(WORDS["auxiliaries"]):
        return False
    if predicate.core in RULINGS:
        return True
    if predicate.force is None:
        return head_noun(topic) in WORDS["conduct"]
    if any(is_gerund(key) and topic.key(i - 1) != "the" for i, key in enumerate(topic.keys)):
        return True
    head = head_noun(topic)
    if topic.key(0) == "the":
        return head in WORDS["conduct"] and topic.has({"of"})
    permits = predicate.core in ("okay", "ok", "fine", "expected", "necessary")
    return (
        head in WORDS["conduct"] or head.endswith(_CONDUCT_SUFFIXES) or (permits and is_noun(head))
    )


def _condition(tail: Phrase, predicate: Predicate) -> Phrase:
    """What follows the judgment, if it narrows the behavior and does not explain the judgment."""
    tail = tail[tail.key(0) == "but" :]
    explains = {"because", "since", "so", "of", "than", "that", "by law", "as it", "towards"}
    if predicate.core not in RULINGS:
        explains |= {"to", "for", "toward"}
    if tail.match(explains):
        return tail[tail.find({"when", "if", "unless", "while"}) :]
    return tail if tail.key(0) in _CIRCUMSTANCES else Phrase()
