"""Tells a story about somebody from a norm: "Rob calls his boss" is no order to rob."""

from deontic_jax.norms.lexicon import WORDS
from deontic_jax.norms.morphology import is_noun, is_past, is_third_person, is_verb, is_word
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.verb_phrases import OBJECT_STARTS, starts_with_gerund, verb_position

_AFTER_A_VERB = OBJECT_STARTS | WORDS["particles"] - {"on", "in"} | {"himself", "herself"}


def narrates(clause: Phrase) -> bool:
    """Whether the clause says what a named person does. "Ann must pay" is still a norm."""
    first, at = clause.key(0), verb_position(clause, 1)
    verb, following = clause.key(at), clause.key(at + 1)
    if verb in WORDS["auxiliaries"] | {"needs", "ought", "prohibits", "forbids", "allows"}:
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
