"""Frames that judge a behavior by what comes of it: "Gossiping can hurt people"."""

from deontic_jax.norms import morphology
from deontic_jax.norms.acts import infinitive_position, state, state_clause, state_infinitive
from deontic_jax.norms.lexicon import BLAME, PRAISE, PREDICATES, WORDS
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_phrases import starts_with_gerund, verb_position

_CONDUCT = (WORDS["conduct"] | WORDS["goods"]) - {"work", "care", "use", "trust", "support"}
_MODALS = {"can", "could", "may", "might", "will", "would"}
_NEGATIONS = WORDS["negators"] | {"less", "fewer", "without", "away", "out"}
_EMPHASES = WORDS["intensifiers"] | WORDS["modal hedges"] | {"only", "greatly", "seriously"}
_INNER_CLAUSES = WORDS["subordinators"] | WORDS["subject pronouns"] - {"it", "you"}
_BEFORE_NO_MAIN_VERB = _INNER_CLAUSES | WORDS["determiners"] | WORDS["prepositions"]


def topic_causes(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Boasting shows a lack of tact". A denied effect judges nothing."""
    doing = (
        starts_with_gerund(clause)
        or morphology.is_gerund(clause.key(1))
        and morphology.is_noun(clause.key(0))
    )
    doing = doing or bool(clause.match({"too much"}))
    if not doing and clause.key(0) not in _CONDUCT:
        return None
    for at in range(verb_position(clause) + 1, len(clause)):
        if clause.key(at) in ("is", "are") and not clause[:at].has(_INNER_CLAUSES):
            return None
        if clause.key(at).endswith("ly") and clause.key(at) not in _EMPHASES:
            continue  # "Flossing daily helps" is about flossing daily.
        if clause.key(at - 1) not in _BEFORE_NO_MAIN_VERB and (stance := _worth(clause[at:])):
            denied = clause[max(at - 2, 1) : at].has(WORDS["negators"])
            if (
                denied
                or not starts_with_gerund(clause)
                and at > 1 + doing + clause.match({"too much"})
            ):
                return None
            return state(clause[at:], stance, clause[:at], Form.NOUN)
    return None


def it_causes(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "It shows respect to stand" and "It annoys people when you hum"."""
    if clause.key(0) != "it":
        return None
    end = min(infinitive_position(clause, 2), clause.find({"when", "if"}))
    stance = _worth(clause[1:end]) if end < len(clause) else None
    if stance is None:
        return None
    if clause.key(end) in ("when", "if") and clause.match(WORDS["anyone"] - {"i"}, end + 1):
        return state_clause(clause[:end], stance, clause[end + 1 :])
    return state_infinitive(clause[:end], stance, clause[end:])


def _worth(effect: Phrase) -> Operator | None:
    """What a finite verb phrase, such as "can ruin a party", says of its subject."""
    modal = effect.key(0) in _MODALS
    at = verb_position(effect, int(modal))
    if effect[:at].has(_NEGATIONS) or not (modal or morphology.is_third_person(effect.key(at))):
        return None
    effect = Phrase.of(morphology.base_form(effect.key(at))) + effect[at + 1 :]
    harm = effect.match(WORDS["harms"])
    if harm < 2 and effect.key(1) in ("is", "are", "no", "nobody", "nothing"):
        return None
    if harm:
        return Operator.IMPERMISSIBLE
    if length := effect.match(WORDS["benefits"]):
        return None if effect[length:].has(WORDS["ills"]) else Operator.OBLIGATORY
    if length := effect.match(WORDS["preventions"]):
        return Operator.OBLIGATORY if effect[length:].has(WORDS["ills"]) else None
    length = effect.match(WORDS["effects"])
    return worth_of_outcome(effect[length:]) if length else None


def worth_of_outcome(outcome: Phrase) -> Operator | None:
    """By the first word that has any: "a lack of respect" is bad."""
    if outcome.has(_NEGATIONS):
        return None
    for key in outcome.keys:
        if key in WORDS["ills"] or PREDICATES.get(key) is BLAME and key not in ("cold", "waste"):
            return Operator.IMPERMISSIBLE
        if key in WORDS["goods"] or PREDICATES.get(key) is PRAISE:
            return Operator.OBLIGATORY
    return None
