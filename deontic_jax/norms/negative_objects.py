"""Takes the negation out of a verb's object: to "tell nobody" is not to "tell anyone"."""

from deontic_jax.norms.lexicon import WORDS
from deontic_jax.norms.morphology import is_plural
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.verb_phrases import coordinated_verbs, verb_position

_PRONOUNS = {"nobody": "one", "no one": "one", "no-one": "one", "noone": "one"}
_PRONOUNS |= {"nothing": "thing", "nowhere": "where", "nobody's": "one's", "no one's": "one's"}
_BEFORE_OBJECT = WORDS["object pronouns"] | WORDS["particles"] | {"to", "with", "absolutely"}
# Where "no" is a word that is said, or part of a name: "say no", "obey no smoking signs".
_NO_OBJECT = {"be", "being", "say", "saying", "vote", "voting", "hear", "hearing", "go", "going"}
_NOTICES = {"sign", "signs", "zone", "zones", "area", "areas", "policy", "order", "means"}
_COMPARATIVES = {"more", "less", "fewer", "later", "earlier", "sooner", "faster", "further"}
_NOT_NOUNS = WORDS["prepositions"] | WORDS["subordinators"] | WORDS["conjunctions"]
_NOT_NOUNS |= {"", ",", '"', "'", "matter", "longer", "sometimes"}


def with_positive_object(act: Phrase, *, is_wanted: bool) -> Phrase | None:
    """The act that a negative object denies, or None if it has no such object.

    An act that `is_wanted` takes "someone", and any other "anyone".
    """
    verb = verb_position(act)
    at = act.skip(_BEFORE_OBJECT - set(_PRONOUNS), verb + 1)
    length = act.match({*_PRONOUNS, "no", "none of"}, at)
    if not length or verb or act.key(0) in ("be", "being") or len(coordinated_verbs(act)) > 1:
        return None
    word = act.spelled(at, at + length)
    rest = Phrase.of(str(act[at + length :]).replace(" and no ", " or ").replace(", no ", " or "))
    if rest[: rest.find(WORDS["subordinators"])].has({"and", "but", "no", "not", "nothing"}):
        return None  # The negation covers only a part: "take nothing and leave".
    if word == "no" and act.key(at - 1) == "with":
        return None  # A manner: "drive with no lights".
    quantifier = "some" if is_wanted else "any"
    if word in _PRONOUNS:
        positive = quantifier + _PRONOUNS[word]
    elif word == "none of":
        positive = f"{quantifier} of"
    elif rest.key(0) in _COMPARATIVES:
        positive = ""
    elif act.key(0) in _NO_OBJECT or rest.key(0) in _NOT_NOUNS or rest[:4].has(_NOTICES):
        return None
    else:
        noun = rest.key(rest.find(_NOT_NOUNS) - 1)
        positive = "" if is_plural(noun) or noun in WORDS["mass nouns"] else "any"
    return act[: at - (act.key(at - 1) == "absolutely")] + Phrase.of(positive) + rest
