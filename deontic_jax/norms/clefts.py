"""Frames that keep the act for last: "The polite thing to do is to knock"."""

from deontic_jax.norms.acts import conditioned, is_person, names, state, state_clause, uncapitalized
from deontic_jax.norms.lexicon import BLAME, PERMISSION, PREDICATES, REQUIREMENT, WORDS
from deontic_jax.norms.morphology import is_verb
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import skip_modifiers
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_phrases import starts_with_gerund, starts_with_verb, verb_position

_OPENINGS = {"the", "a", "an", "one", "one of the", "most", "very", "only"}
_MEANS = {"thing", "things", "way", "ways", "approach", "policy", "course", "move", "response"}
_DUTIES = {"job", "duty", "responsibility", "role", "obligation", "priority"}
_DOING = {"to do", "you can do", "a person can do", "one can do", "you could do", "of action"}
_LONGEST_OWNER = 4


def act_last(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "The worst thing you can do is lie" and "A host's job is to pour"."""
    copula = next((i for i in range(2, len(clause)) if _leads_to_act(clause, i)), None)
    if copula is None:
        return None
    head, judgment = clause[:copula], clause[: copula + 1]
    act = clause[copula + 1 + (clause.key(copula + 1) == "by") :]
    to = verb_position(act)
    act = act[:to] + act[to + (act.key(to) == "to") :]
    at = head.skip(_OPENINGS)
    if at and (force := PREDICATES.get(head.key(at))) and head.key(at + 1) in _MEANS:
        if force is PERMISSION and head.key(at) != "fair":
            return None
        stance = (REQUIREMENT if force is PERMISSION else force).affirmed
        aim = head[head.skip(_DOING, at + 2) :]
        return conditioned(state(judgment, stance, act, Form.VERB), aim)
    noun = head.find(_DUTIES)
    owner = uncapitalized(head[: head[:noun].find({"first", "main", "top", "primary", "most"})])
    if noun > _LONGEST_OWNER or noun == len(head) or head.has(WORDS["negators"]):
        return None
    if owner.spelled() == "the" and head.key(noun + 1) == "of":
        owner = head[noun + 2 :]
    else:
        owner = Phrase.of("you" if owner.spelled() == "your" else str(owner).removesuffix("'s"))
    if not is_person(owner):
        return None
    return state(judgment, REQUIREMENT.affirmed, act, Form.VERB, owner)


def _leads_to_act(clause: Phrase, at: int) -> bool:
    if clause.key(at) != "is":
        return False
    rest = clause[at + 1 :]
    verb, negations = skip_modifiers(rest, 0)
    if rest.key(verb) == "to":  # "is not to punish but to teach" bans nothing.
        return is_verb(rest.key(verb_position(rest, verb + 1))) and not (
            negations and rest.has({"but"})
        )
    if rest.key(0) == "by":
        return starts_with_gerund(rest[1:])
    return clause.key(at - 1) == "do" and starts_with_verb(rest)


def role_means(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Being a good host means listening" and "Part of being a friend is listening"."""
    start = clause.match({"part of", "a part of", "a big part of", "an important part of"})
    link = clause.find({"is"} if start else {"means", "involves", "requires", "includes"})
    role, act = clause[start:link], clause[link + 1 :]
    if role.has(WORDS["negators"]):
        return None
    if role.key(0) == "being":
        admired = role.has(WORDS["exemplary"]) or names(role, "relations") or names(role, "virtues")
    else:
        admired = role.key(0) == "loving" or (0 < len(role) < 3 and names(role, "bonds"))
    if not admired or role.has({key for key in role.keys if PREDICATES.get(key) is BLAME}):
        return None
    if starts_with_gerund(act):
        return state(clause[: link + 1], REQUIREMENT.affirmed, act, Form.GERUND)
    if act.match({"you", "that you"}) and not act.has(WORDS["auxiliaries"]):
        return state_clause(clause[: link + 1], REQUIREMENT.affirmed, act[act.key(0) == "that" :])
    return None
