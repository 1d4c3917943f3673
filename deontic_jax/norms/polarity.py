"""Words that depend on a negation, or that change their sense under one."""

from deontic_jax.norms.lexicon import WORDS
from deontic_jax.norms.morphology import base_form, is_plural
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.verb_phrases import verb_position

_COUNTERPARTS = {
    "anyone": "someone",
    "anybody": "somebody",
    "anything": "something",
    "anywhere": "somewhere",
    "anyone's": "someone's",
    "anybody's": "somebody's",
    "nor": "or",
}
_EMPHASES = {"ever", "whatsoever", "under any circumstances", "under any circumstance"}
_FINAL_EMPHASES = {"at all", "either", "anymore", "any more", "any longer", "yet", ", ever"}
# After one of these, "any" is at home whatever the judgment: "leave without telling anyone".
_LICENSERS = {"not", "never", "no", "without", "if", "unless", "before", "than", "whether"}
_LICENSERS |= {"refuse", "refusing", "deny", "denying", "neither", "as", "every", "best", "first"}
# "You shouldn't always wait" lets you wait, and "You shouldn't wash and dry" lets you do one.
_SCOPE_TAKERS = {"always", "only", "just", "all", "every", "everyone", "everything", "each", "both"}
_SCOPE_TAKERS |= {"and", "but", "because", "so", "until", "not", "never", "no", "nothing", "least"}
_SCOPE_TAKERS |= {"some", "also", "too", "still", "already", "sometimes", "often", "rather", "even"}


def shifts_under_negation(phrase: Phrase) -> bool:
    """Whether "should not" before the phrase could be read as less than a ban on all of it."""
    return phrase.has(_SCOPE_TAKERS)


def affirmative(act: Phrase, *, was_negated: bool) -> Phrase:
    """The act as it is said without a negation: "ever tell anyone" becomes "tell someone".

    `was_negated` says that a "not" stood before it, which "until" leans on.
    """
    end = act.find(_LICENSERS)
    words, at = [], int(act.match({"even"}) and not act.match({"even out", "even up"}))
    while at < end:
        final = act.match(_FINAL_EMPHASES, at)
        length = act.match(_EMPHASES, at) or final * (act.key(at + final) in ("", ","))
        if length and act.key(at - 1) not in ("what", "who", "how", "when", "where", "for"):
            at += length
            continue
        word = act.words[at]
        if counterpart := _counterpart(act, at, was_negated):
            word = word._replace(text=counterpart, key=counterpart)
        words.append(word)
        at += 1
    return Phrase([*words, *act.words[end:]]).trimmed() or act


def _counterpart(act: Phrase, at: int, was_negated: bool) -> str | None:
    word, following = act.key(at), act.key(at + 1)
    if word == "until" and was_negated:
        lasts = base_form(act.key(verb_position(act))) in WORDS["lasting verbs"]
        return None if lasts else "before"
    if following in ("you", "they", "but", "except", "possible"):  # "anything you like"
        return None
    if word == "any":  # Before a singular it means "whichever", and needs no negation.
        noun = act.key(act.find(WORDS["prepositions"] | WORDS["subordinators"], at + 1) - 1)
        amount = any(is_plural(key) or key in WORDS["mass nouns"] for key in (following, noun))
        return "some" if amount or following in ("of", "more") else None
    return _COUNTERPARTS.get(word)
