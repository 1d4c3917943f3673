"""Finds the word that takes the ending in a verb of two words: "hand wash", "workout"."""

from deontic_jax.norms.lexicon import WORDS
from deontic_jax.norms.morphology import gerund, is_adjective, is_noun, is_verb
from deontic_jax.norms.phrase import Phrase

_SMALL_WORDS = WORDS["prepositions"] | WORDS["particles"]
_PREFIXES = {"self", "re", "co", "pre", "mis", "un", "de", "dis", "over", "under", "multi", "micro"}
_QUANTITIES = WORDS["determiners"] | {"more", "less", "much"}
_CLOSED_PARTICLES = ("out", "up", "in", "off", "down", "over", "away", "back", "on")


def is_compound(phrase: Phrase, at: int) -> bool:
    """Whether a listed verb of two words is at `at`, or a verb after a loose prefix: "pre heat"."""
    second = phrase.key(at + 1)
    prefixed = phrase.key(at) in _PREFIXES and (is_verb(second) or second in ("home", "gender"))
    return prefixed or phrase.spelled(at, at + 2) in WORDS["compound verbs"]


def head_position(phrase: Phrase, at: int) -> int:
    """The position of "wash" if "hand wash" is at `at`, and else `at`."""
    first, second = phrase.key(at), phrase.key(at + 1)
    if is_compound(phrase, at):
        return at + 1
    if not is_verb(second) or second in _SMALL_WORDS or first in _QUANTITIES:
        return at
    head = second in WORDS["compound heads"] or first == "hand" and not is_noun(second)
    if head and is_noun(first) and first not in WORDS["mostly verbs"]:
        return at + (first not in ("help", "bring", "feel", "cause", "show", "avoid", "stop"))
    # A noun or an adjective that is never a verb can only modify one: "karate chop".
    modifier = is_noun(first) or is_adjective(first) or first in ("down", "up")
    return at + (modifier and not is_verb(first) and not _halves(first))


def compound_gerund(verb: str) -> str:
    """Gives "working out" for "workout", and the plain gerund for any other verb."""
    halves = _halves(verb)
    return f"{gerund(halves[0])} {halves[1]}" if halves else gerund(verb)


def _halves(word: str) -> tuple[str, str] | None:
    if is_verb(word) and "-" not in gerund(word):  # The tables give "logging-in" for "login".
        return None
    for particle in _CLOSED_PARTICLES:
        stem = word.removesuffix(particle)
        if stem != word and "-" not in stem and len(stem) > 2 and (is_verb(stem) or stem == "back"):
            return stem, particle
    return None
