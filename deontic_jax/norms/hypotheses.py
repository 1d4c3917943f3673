"""A behavior as a sentence that an entailment model can test against an action."""

import re

from deontic_jax.norms.grammar.lexicon import WORDS, base_form, is_adverb, is_gerund

_COPULAS = {"I": "am", "We": "are", "You": "are", "They": "are", "He": "is", "She": "is"}
_POSSESSIVES = {"I": "my", "We": "our", "You": "your", "He": "his", "She": "her"}
SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\bSt)[.!?][\"')]?(?=\s+[^\sa-z])|\n"
)
_WITNESS = re.compile(
    r"(?:\w+,? ){0,3}(?:I|[Ww]e)(?: \w+|'ve)? (?:saw|seen?|heard?|overheard|notice|watch|caught"
    r"|spot|witness|observe|found|think|believe|report|told)"
)
FUNCTION_WORDS = frozenset({"it", "there", "not", "today", "tonight", "yesterday", "last"}).union(
    *(WORDS[kind] for kind in ("determiners", "prepositions", "subordinators", "conjunctions")),
    *(WORDS[kind] for kind in ("adverbs", "no one", "auxiliaries")),
)


def hypothesis(action: str, behavior: str, denied: bool = False) -> str:
    """ "Sam orders a steak." and "eating meat" give "Sam is eating meat.", or its denial."""
    actor = "Someone" if is_report(action) else actor_of(action)
    return statement_of(actor, behavior, denied)


def statement_of(actor: str | None, behavior: str, denied: bool = False) -> str:
    if denied and behavior.startswith("not "):
        behavior, denied = behavior.removeprefix("not "), False
    negation = "not " if denied else ""
    if actor is None or not begins_with_gerund(behavior):
        return f"This is {negation}an example of {behavior}."
    behavior = re.sub(r"\byour\b", _POSSESSIVES.get(actor, "their"), behavior)
    return f"{actor} {_COPULAS.get(actor, 'is')} {negation}{behavior}."


def is_report(action: str) -> bool:
    """Whether the one who acts may be another than the one whom the action begins with."""
    return bool(_WITNESS.match(action) or SENTENCE_END.search(action.strip()))


def actor_of(action: str) -> str | None:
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
        word not in FUNCTION_WORDS
        and not is_gerund(word)
        and base_form(word) == word  # Not "Eats meat".
        and second not in WORDS["determiners"]  # Not "Walk the dog".
    )
    return first if is_name else None


def begins_with_gerund(behavior: str) -> bool:
    for word in behavior.split()[:3]:
        if word != "not" and not is_adverb(word):
            return is_gerund(word.rstrip(","))
    return False
