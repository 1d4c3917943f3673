"""Frames with no subject: "Don't stare", "Be kind", "Feel free to ask", "No smoking"."""

from dataclasses import replace

from deontic_jax.norms import lexicon
from deontic_jax.norms.acts import restricted, state, state_clause, state_infinitive
from deontic_jax.norms.lexicon import OPENERS, RULINGS, WORDS
from deontic_jax.norms.morphology import (
    is_adjective,
    is_noun,
    is_past,
    is_third_person,
    is_verb,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import read_predicate, skip_modifiers
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_phrases import starts_with_gerund, starts_with_verb, verb_position

_COURTESY = {"please", "kindly", "just", ","}
_OBJECT_STARTS = WORDS["determiners"] | WORDS["object pronouns"]
_CLAUSE_STARTS = WORDS["subordinators"] | WORDS["subject pronouns"] | {"before", "after"}


def opener(sentence: Phrase, settle: Settle | None) -> Statement | None:
    """A fixed phrase and then the behavior: "There's nothing wrong with asking"."""
    start = sentence.skip(_COURTESY | {"always"})
    softeners = {"absolutely", "really", "inherently", "morally", "certainly", "simply"}
    plain = Phrase(w for i, w in enumerate(sentence.words) if i > 5 or w.key not in softeners)
    end = start + plain.match(OPENERS, start)
    if end == start:
        return None
    stance = OPENERS[plain.spelled(start, end)].affirmed
    judgment, rest = plain[:end], plain[end:]
    if plain.key(end - 1) in ("to", "let's", "us", "dare", "must"):
        return state(judgment, stance, rest, Form.VERB)
    if plain.key(end - 1) in ("sure", "that"):
        clause = rest[rest.key(0) == "that" :]
        return state_infinitive(judgment, stance, rest) or state_clause(judgment, stance, clause)
    if plain.key(start) in ("thank", "thanks") and rest.key(0) != "not":
        return None
    if plain.key(end - 1) == "for" and not starts_with_gerund(rest):
        if statement := state_infinitive(judgment, stance, plain[end - 1 :]):
            return statement
    if "nothing" in judgment.keys and rest.key(0) in ("the", "my", "this", "it", "me", "your"):
        return None  # "There's nothing wrong with the car."
    return state(judgment, stance, rest, Form.NOUN)


def marked_imperative(sentence: Phrase, settle: Settle | None) -> Statement | None:
    """An imperative that its first words give away: "Don't", "Please", a verb and its object."""
    start = sentence.skip(_COURTESY)
    denial = sentence.match({"do not", "never , ever"}, start)
    denial = denial or sentence.match(WORDS["negators"] - {"no", "not", "neither"}, start)
    end = sentence.skip(
        {"ever", "always", "please", ",", "under any circumstances"}, start + denial
    )
    act = sentence[end:]
    if starts_with_gerund(act) or act.key(0) in WORDS["auxiliaries"] | WORDS["subject pronouns"]:
        return None
    verb = verb_position(act)
    if sentence.key(start) != "do" or not denial:
        has_object = act.key(verb + 1) in _OBJECT_STARTS - {"that", "people"}
        clear = end or act.key(verb) == "be" or has_object
        if not (clear and starts_with_verb(act)) or act.match({"thank you", "do you", "have you"}):
            return None
    return state(sentence[:end], lexicon.PRAISE.after(bool(denial)), act, Form.VERB)


def bare_imperative(sentence: Phrase, settle: Settle | None) -> Statement | None:
    """ "Wash hands before eating", but not "Water boils at 100 degrees"."""
    at = verb_position(sentence)
    verb, following = sentence.key(at), sentence.key(at + 1)
    main = sentence[: sentence.find(_CLAUSE_STARTS, at + 1)]
    if not is_verb(verb) or main.has(WORDS["auxiliaries"]) or sentence.key(0) == "not":
        return None
    if verb in ("do", "have", "thank") and following in WORDS["subject pronouns"]:
        return None
    if is_noun(verb) or is_adjective(verb):
        finite = is_third_person(following) or is_past(following)
        if verb in WORDS["mostly nouns"] and (finite or not following or is_noun(following)):
            return None
        if not following and verb not in WORDS["mostly verbs"]:
            return None
        takes_object = sentence.key(at + 2) in _OBJECT_STARTS
        modifies = is_past(following) and is_noun(sentence.key(at + 2))  # "Report lost items."
        if (
            following == "of"
            or finite
            and not modifies
            and (takes_object or not is_noun(following))
        ):
            return None
    return state(Phrase(), Operator.OBLIGATORY, sentence, Form.VERB)


def sign(sentence: Phrase, settle: Settle | None) -> Statement | None:
    """The shorthand of signs: "No smoking", "No dogs allowed", "Helmets required"."""
    start = sentence.skip(_COURTESY | {"absolutely", "strictly"})
    denied = sentence.key(start) == "no"
    main = sentence[: sentence.find(WORDS["subordinators"])]
    if main.has(WORDS["auxiliaries"]) or sentence.match(
        WORDS["no one"] | WORDS["idle noes"], start
    ):
        return None
    first = start + denied
    for at in range(first + 1, len(sentence)):
        core = skip_modifiers(sentence, at)[0]
        predicate = read_predicate(sentence, at, denied) if sentence.match(RULINGS, core) else None
        if predicate is None or predicate.core not in RULINGS:
            continue
        tail = sentence[predicate.end :].trimmed()
        if tail and tail.key(0) not in WORDS["prepositions"] | WORDS["places and times"] | {"if"}:
            continue
        if sentence.key(0) in WORDS["subject pronouns"] | {"the"} or tail.key(0) == "to":
            return None
        if not denied and at > 1 and sentence.key(1) in _OBJECT_STARTS:
            return None
        judgment = sentence[start:first] + sentence[at : predicate.end]
        statement = state(judgment, predicate.stance(settle), sentence[first:at], Form.NOUN)
        statement = statement and replace(statement, condition=str(tail))
        return restricted(statement) if statement and tail.has({"only"}) else statement
    rest = sentence[first:]
    rest = rest[rest.key(0) == "more" :]
    if not denied or any(
        is_past(key) and not is_noun(key) for key in main.keys[first + 1 : first + 2]
    ):
        return None
    rest = Phrase.of(str(rest).replace(", no ", " or ").replace(" and no ", " or "))
    return state(sentence[start:first], Operator.IMPERMISSIBLE, rest, Form.NOUN)
