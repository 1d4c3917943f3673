"""Frames in which a group states its own rules: "We ask guests to wait", "We don't shout"."""

from dataclasses import replace

from deontic_jax.norms import lexicon
from deontic_jax.norms.acts import infinitive_position, names, state, state_clause, state_infinitive
from deontic_jax.norms.lexicon import ATTITUDES, REQUESTS, WORDS
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import skip_modifiers
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_phrases import starts_with_gerund, starts_with_verb, verb_position

_LONGEST_SPEAKER = 4  # "our code of conduct"
_NOT_DEEDS = (
    WORDS["happenings"]
    | WORDS["feelings"]
    | WORDS["states of affairs"]
    | {"look", "owe", "own", "find"}
)


def authority_says(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "We ask guests to wait" and "The policy does not allow smoking"."""
    for at in range(1, _LONGEST_SPEAKER + 1):
        verb, negations = skip_modifiers(clause, at)
        if clause.key(verb) in ("do", "does", "will", "can"):
            verb, more = skip_modifiers(clause, verb + 1)
            negations += more
        if not names(clause[:at], "authorities"):
            continue
        if force := REQUESTS.get(clause.key(verb)):
            judgment, rest = clause[: verb + 1], clause[verb + 1 :]
            if statement := _request(judgment, force.after(negations), rest):
                return statement
        if length := clause.match(ATTITUDES, verb):
            force, end = ATTITUDES[clause.spelled(verb, verb + length)], verb + length
            if clause.key(end) == "no":
                end, negations = end + 1, negations + 1
            return _attitude(clause[:end], force.after(negations), clause[end:])
    return None


def _request(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    if rest.key(0) == "that":
        return state_clause(judgment, stance, rest[1:])
    if starts_with_gerund(rest):
        return None
    if 0 < infinitive_position(rest, 0) < len(rest):
        return state_infinitive(judgment, stance, Phrase.of("for") + rest)
    link = rest.find({"from"})
    if starts_with_gerund(rest[link + 1 :]):
        return state(judgment, stance, rest[link + 1 :], Form.GERUND, rest[:link])
    return None


def _attitude(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    rest = rest[rest.key(0) == "it" :]
    if rest.key(0) in ("if", "when"):
        return state_clause(judgment, stance, rest[1:])
    # "We expect rain" and "I appreciate your help" are no rules.
    mild = judgment.keys[-1].removesuffix("s") in ("expect", "appreciate")
    if rest.key(0) == "to" or (mild and not starts_with_gerund(rest)):
        return None
    return state(judgment, stance, rest, Form.NOUN)


def one_never(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "You don't hit a child". Only the indefinite object makes it more than a complaint."""
    end = clause.match({"you do not", "you never", "you just do not", "you do not ever"})
    advises = end and clause.match({"want to"}, end)
    act = clause[end + advises :]
    if not end or not starts_with_verb(act) or act.key(0) in _NOT_DEEDS:
        return None
    if act.key(1) not in ("a", "an", "someone", "someone's", "people", "others", "another"):
        return None
    return state(clause[: end + advises], Operator.IMPERMISSIBLE, act, Form.VERB)


def custom(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "We don't eat meat in this house" and "Good friends never gossip"."""
    exemplar = clause.skip({"a"})
    if clause.key(exemplar) in WORDS["exemplary"] and names(clause[: exemplar + 2], "people"):
        subject = exemplar + 2
    else:
        subject = clause.match({"we", "one", "friends"})
    end = subject + clause.match({"do not", "does not", "never", "always", "will never"}, subject)
    act = clause[end:]
    verb = act.key(verb_position(act))
    if not subject or not starts_with_verb(act) or verb in WORDS["happenings"] | WORDS["feelings"]:
        return None
    at_home = act.has(WORDS["households"]) and act.has({"this", "our", "here"})
    if not at_home and (end == subject or verb == "have"):
        return None
    stance = lexicon.PRAISE.after(clause[:end].has({"not", "never"}))
    statement = state(clause[:end], stance, act, Form.VERB)
    anyone = " ".join(key for key in clause.keys[:subject] if key not in WORDS["exemplary"])
    return statement and replace(statement, anyone=anyone)
