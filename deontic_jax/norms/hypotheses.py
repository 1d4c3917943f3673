"""A behavior as a sentence that an entailment model can test against an action."""

import re

from deontic_jax.norms.grammar.lexicon import WORDS, base_form, is_adverb, is_gerund

_COPULAS = {"I": "am", "We": "are", "You": "are", "They": "are", "He": "is", "She": "is"}
_POSSESSIVES = {"I": "my", "We": "our", "You": "your", "He": "his", "She": "her"}
_FUNCTION_WORDS = frozenset({"it", "there", "not", "today", "tonight", "yesterday", "last"}).union(
    *(WORDS[kind] for kind in ("determiners", "prepositions", "subordinators", "conjunctions")),
    *(WORDS[kind] for kind in ("adverbs", "no one", "auxiliaries")),
)


def hypothesis(action: str, behavior: str, denied: bool = False) -> str:
    """ "Sam orders a steak." and "eating meat" give "Sam is eating meat.", or its denial."""
    actor = _actor(action)
    if denied and behavior.startswith("not "):
        behavior, denied = behavior.removeprefix("not "), False
    negation = "not " if denied else ""
    if actor is None or not _begins_with_gerund(behavior):
        return f"This is {negation}an example of {behavior}."
    behavior = re.sub(r"\byour\b", _POSSESSIVES.get(actor, "their"), behavior)
    return f"{actor} {_COPULAS.get(actor, 'is')} {negation}{behavior}."


def _actor(action: str) -> str | None:
    """The name or pronoun that the action begins with, if it plainly does."""
    # A longer word is no name, and would crowd the behavior out of the hypothesis.
    match = re.match(r"\s*([^\W\d_]{1,30}) (\w+)", action)
    if match is None or not match[1].istitle():
        return None
    first, second = match[1], match[2]
    if first in _COPULAS:
        return first
    word = first.lower()
    is_name = (
        word not in _FUNCTION_WORDS
        and not is_gerund(word)
        and base_form(word) == word  # Not "Eats meat".
        and second not in WORDS["determiners"]  # Not "Walk the dog".
    )
    return first if is_name else None


def _begins_with_gerund(behavior: str) -> bool:
    for word in behavior.split()[:3]:
        if word != "not" and not is_adverb(word):
            return is_gerund(word.rstrip(","))
    return False
