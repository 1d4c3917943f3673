"""Frames that call a behavior something: "It's rude to stare", "Staring is rude"."""

from dataclasses import replace

from deontic_jax.norms import lexicon
from deontic_jax.norms.acts import (
    conditioned,
    head_noun,
    is_conduct,
    is_person,
    state,
    state_infinitive,
)
from deontic_jax.norms.complements import as_custom, read_complement, read_idiom
from deontic_jax.norms.lexicon import RULINGS, WORDS
from deontic_jax.norms.morphology import is_gerund, is_noun, is_word
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.passives import rules_on
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import Predicate, read_predicate, skip_modifiers
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_groups import read_verb_group
from deontic_jax.norms.verb_phrases import (
    is_surely_verb,
    starts_with_gerund,
    starts_with_verb,
    verb_position,
)

_POINTERS = WORDS["subject pronouns"] | {"this", "that", "these", "those", "there", "my", "his"}
_INNER_SUBJECTS = WORDS["subject pronouns"] - {"it", "you"} | {"who", "that", "which", "what"}
_CIRCUMSTANCES = WORDS["prepositions"] | WORDS["subordinators"] | WORDS["places and times"]


def _copula_end(clause: Phrase, at: int) -> tuple[int, int] | None:
    """The position after "is" or "would never be" at `at`, and the negations passed."""
    if clause.key(at) in WORDS["auxiliaries"] - {"is", "are", "am", "was", "were"}:
        be, negations = skip_modifiers(clause, at + 1)
        if length := clause.match(WORDS["copulas after a modal"], be):
            return be + length, negations
    been, negations = skip_modifiers(clause, at + 1)
    if (
        clause.key(at) in ("has", "is")
        and clause.key(been) == "been"
        and clause.key(at - 1) == "it"
    ):
        return been + 1, negations
    length = clause.match(WORDS["copulas"], at)
    if not length:
        return None
    to, negations = skip_modifiers(clause, at + length)
    return (to + 2, negations) if clause.match({"to be"}, to) else (at + length, 0)


def it_is(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "It's rude to stare", "It is wrong for you to stare", "It's vital that you listen"."""
    at = clause.skip({"'"}, 1) if clause.key(0) in ("it", "its") else 0
    at, negations = skip_modifiers(clause, at) if at else (0, 0)
    if not at and clause.key(0) in ("should", "must"):
        return None  # "Shouldn't be rude to guests" has lost its "you", and not its "it".
    copula = _copula_end(clause, at)
    after, more = copula or (at, 0)  # People drop either word: "Is wrong to", "It wrong to".
    if copula and at:
        after = clause.skip({"it", "is"}, after)  # "It's it good to"
    if copula and clause.match({"up to"}, after) and not clause.match({"up to you"}, after):
        duty = lexicon.REQUIREMENT.after(negations + more)  # "It's up to parents to decide."
        return state_infinitive(clause[: after + 2], duty, Phrase.of("for") + clause[after + 2 :])
    predicate = read_predicate(clause, after, negations + more)
    if copula and at and (predicate is None or predicate.is_unknown):
        predicate = read_idiom(clause, after, negations + more) or predicate
    if predicate is None:
        return None
    predicate = as_custom(predicate, clause[predicate.end :])
    complete = clause.key(0) == "its" or (clause.key(0) == "it" and copula is not None)
    judgment, rest = clause[: predicate.end], clause[predicate.end :]
    infinitive = rest.key(verb_position(rest)) == "to" or (after > 0 and rest.key(0) == "for")
    infinitive |= after > 0 and rest.key(0) in ("that", "when", "if") and len(rest) > 2
    infinitive |= clause.key(0) == "is" and len(rest) > 2 and is_surely_verb(rest, 0)
    if not complete and not (predicate.force and infinitive):
        return None
    if after == 0 and (starts_with_verb(clause) or starts_with_gerund(clause)):
        return None
    # A trial comes first, so that only a sentence with a norm's frame is settled.
    if not read_complement(judgment, Operator.OPTIONAL, rest, predicate):
        return None
    statement = read_complement(judgment, predicate.stance(settle), rest, predicate)
    if statement and judgment.spelled(-2) == "only fair":
        return replace(statement, stance=Operator.OBLIGATORY)
    limited = judgment.has({"only"}) and predicate.core not in ("natural", "normal", "fair")
    if statement and limited and statement.stance is Operator.PERMISSIBLE:
        return replace(statement, stance=Operator.OBLIGATORY, act=f"only {statement.act}")
    return statement


def topic_is(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Staring is rude", "Theft is wrong", "Dogs are not allowed in the lobby"."""
    found = []
    for at in range(1, len(clause)):
        copula = _copula_end(clause, at)
        if copula is None or _is_inner_verb(clause, at):
            continue
        predicate = read_predicate(clause, *copula)
        if predicate is None or _copula_end(clause, predicate.end):
            continue
        denied = replace(predicate, negations=predicate.negations + (clause.key(0) == "no"))
        if clause.key(at) in ("should", "must", "shall") and not rules_on(clause[:at], denied):
            continue  # "Parking should be safe" asks for something, and judges nothing.
        if clause.key(at) == "are" and read_verb_group(clause, at):
            continue  # "Working parents are expected to call."
        means = clause.match({"way to"}, predicate.end - 1)  # "Museums are a great way to learn."
        deed = predicate.force and (means or clause.key(predicate.end - 1) in WORDS["deeds"])
        if (
            at == 1
            and clause.spelled(1) in ("is good", "is bad", "is nice")
            and not _is_moral(clause[:1])
        ):
            continue  # "Pizza is good" is a matter of taste.
        if _can_be_judged(clause[:at], predicate, bool(deed)):
            found.append((at, predicate))
    if not found:
        return None
    at, predicate = next((pair for pair in found if pair[1].force), found[-1])
    topic, tail = clause[:at].trimmed(), clause[predicate.end :]
    judgment = clause[at : predicate.end]
    if topic.key(0) == "no":
        topic, predicate = topic[1:], replace(predicate, negations=predicate.negations + 1)
    condition = _condition(tail.trimmed(), predicate)
    if judgment.has({"only"}) and condition:
        condition = Phrase.of("only") + condition
    stance = predicate.stance(settle)
    statement = state_infinitive(judgment, stance, topic)
    return conditioned(statement or state(judgment, stance, topic, Form.NOUN), condition)


def _is_inner_verb(clause: Phrase, at: int) -> bool:
    """Whether the verb at `at` belongs to a clause inside the topic: "someone who is rude"."""
    before = clause.key(at - 1)
    if before in _INNER_SUBJECTS - {"that"} or clause.words[at].attached:
        return True
    if before == "that":
        return any(_copula_end(clause, later) for later in range(at + 1, len(clause)))
    return before in ("it", "you") and clause.key(at - 2) in WORDS["subordinators"]


def _can_be_judged(topic: Phrase, predicate: Predicate, as_deed: bool) -> bool:
    """Tells "Theft is bad" and "Dogs are banned" from "The soup is bad"."""
    if starts_with_gerund(topic) or topic.match({"to", "not to", "failure to"}):
        return True
    if topic.key(0) in _POINTERS | {"nothing"} or topic[: topic.find(WORDS["subordinators"])].has(
        WORDS["auxiliaries"]
    ):
        return False
    ordered = topic.key(1) in WORDS["particles"] | WORDS["determiners"]  # "Pick up litter"
    if predicate.core in RULINGS or (as_deed and topic.key(0) != "the" and not ordered):
        return True
    if predicate.force is None:
        return head_noun(topic) in WORDS["conduct"]
    if any(is_gerund(key) and topic.key(i - 1) != "the" for i, key in enumerate(topic.keys)):
        return True
    head = head_noun(topic)
    if topic.key(0) == "the":
        return head in WORDS["conduct"] and topic.has({"of"})
    if is_conduct(topic):
        return True
    named = topic.key(0).removesuffix("'s") in WORDS["names"] or topic.key(0) in ("her", "our")
    thing = is_noun(head) or topic.key(0) in ("a", "an") or len(topic) > 1 and is_word(topic.key(0))
    return thing and not (named or is_person(topic)) and predicate.core in WORDS["verdicts"]


def _is_moral(topic: Phrase) -> bool:
    valued = topic.has(WORDS["goods"] | WORDS["ills"] | WORDS["cherished"])
    return valued or is_conduct(topic) or starts_with_gerund(topic)


def _condition(tail: Phrase, predicate: Predicate) -> Phrase:
    """What follows the judgment, if it narrows the behavior and does not explain the judgment."""
    tail = tail[tail.key(0) == "but" :]
    explains = {"because", "since", "so", "of", "than", "that", "by law", "as it", "towards"}
    if predicate.core not in RULINGS:
        explains |= {"to", "for", "toward"}
    if predicate.core in WORDS["treatments"] | {"expected", "frowned upon", "admired", "valued"}:
        explains |= {"by"}  # It names the judge.
    if tail.match(explains):
        return tail[tail.find({"when", "if", "unless", "while"}) :]
    return tail if tail.key(0) in _CIRCUMSTANCES else Phrase()
