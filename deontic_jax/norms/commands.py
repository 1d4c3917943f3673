"""Frames with no subject: "Don't stare", "Be kind", "Feel free to ask", "No smoking"."""

from deontic_jax.norms import lexicon
from deontic_jax.norms.acts import (
    conditioned,
    is_person,
    state,
    state_clause,
    state_infinitive,
    uncapitalized,
)
from deontic_jax.norms.lexicon import OPENERS, RULINGS, WORDS
from deontic_jax.norms.morphology import (
    is_adjective,
    is_gerund,
    is_noun,
    is_past,
    is_plural,
    is_third_person,
    is_verb,
    is_word,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import read_predicate, skip_modifiers
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_phrases import (
    OBJECT_STARTS,
    starts_with_gerund,
    starts_with_verb,
    verb_position,
)

_COURTESY = {"please", "kindly", ","}
_SIGN_OPENERS = _COURTESY | {"absolutely", "strictly"}
_SIGN_CONDITIONS = WORDS["prepositions"] - {"to"} | WORDS["places and times"] | {"if", "unless"}
_EFFECTS = WORDS["harms"] | WORDS["benefits"] | {"cause", "prevent"}
_CLAUSE_STARTS = WORDS["subordinators"] | WORDS["subject pronouns"] | {"before", "after"}


def opener(clause: Phrase, settle: Settle | None) -> Statement | None:
    """A fixed phrase and then the behavior: "There's nothing wrong with asking"."""
    start = clause.skip(_COURTESY | {"always"})
    softeners = {"absolutely", "really", "inherently", "morally", "certainly", "simply"}
    plain = Phrase(w for i, w in enumerate(clause.words) if i > 5 or w.key not in softeners)
    end = start + plain.match(OPENERS, start)
    if end == start:
        return None
    stance = OPENERS[plain.spelled(start, end)].affirmed
    judgment, rest = plain[:end], plain[end:]
    if plain.key(end - 1) in ("to", "let's", "us", "dare", "must", "who"):
        return state(judgment, stance, rest, Form.VERB)
    if plain.key(end - 1) in ("sure", "that"):
        clause = rest[rest.key(0) == "that" :]
        return state_infinitive(judgment, stance, rest) or state_clause(judgment, stance, clause)
    if plain.key(start) in ("thank", "thanks") and rest.key(0) != "not":
        return None
    statement = state_infinitive(judgment, stance, plain[end - 1 :])
    if statement and not starts_with_gerund(rest):
        return statement  # "There's no need for you to stay."
    if "nothing" in judgment.keys and rest.key(0) in ("the", "my", "this", "it", "me", "your"):
        return None  # "There's nothing wrong with the car."
    return state(judgment, stance, rest, Form.NOUN)


def marked_imperative(clause: Phrase, settle: Settle | None) -> Statement | None:
    """An imperative that its first words give away: "Don't", "Please", a verb and its object."""
    start = clause.skip(_COURTESY, int(clause.match({"just do not", "just never"}) > 0))
    denial = clause.match({"do not", "never , ever"}, start)
    denial = denial or clause.match(WORDS["negators"] - {"no", "not", "neither"}, start)
    end = clause.skip({"ever", "always", "please", ",", "under any circumstances"}, start + denial)
    act = clause[end:]
    if starts_with_gerund(act) or act.key(0) in WORDS["auxiliaries"] | WORDS["subject pronouns"]:
        return None
    verb = verb_position(act)
    if clause.key(start) != "do" or not denial:
        has_object = act.key(verb + 1) in OBJECT_STARTS - {"that", "people"}
        clear = end or act.key(verb) == "be" or has_object
        coined = act.key(verb + 1) == "your" and _is_coinage(act.key(verb))  # "Declutter your"
        if not (clear and (starts_with_verb(act) or coined)) or act.match(
            {"thank you", "do you", "have you"}
        ):
            return None
    return state(clause[:end], lexicon.PRAISE.after(bool(denial)), act, Form.VERB)


def _is_coinage(word: str) -> bool:
    """Whether a word that the tables lack is built like a verb."""
    built = word.startswith(("de", "re", "un", "dis", "over")) or word.endswith(("ize", "ify"))
    return built and not is_word(word) and not word.endswith(("s", "ed", "ing"))


def bare_imperative(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Wash hands before eating", but not "Water boils at 100 degrees"."""
    at = verb_position(clause)
    verb, following = clause.key(at), clause.key(at + 1)
    main = clause[: clause.find(_CLAUSE_STARTS, at + 1)]
    if not is_verb(verb) or main.has(WORDS["auxiliaries"]) or clause.key(0) == "not":
        return None
    if verb in ("do", "have", "thank") and following in WORDS["subject pronouns"]:
        return None
    if verb in ("stop", "quit") and starts_with_gerund(clause[at + 1 :]):
        return state(clause[: at + 1], Operator.IMPERMISSIBLE, clause[at + 1 :], Form.GERUND)
    if verb == "do" and following in WORDS["mostly verbs"]:
        return state(clause[: at + 1], Operator.OBLIGATORY, clause[at + 1 :], Form.VERB)
    if _is_title(clause):
        return None
    if is_noun(verb) or is_adjective(verb):
        finite = is_third_person(following) or is_past(following)
        if verb in WORDS["mostly nouns"] and (finite or not following or is_noun(following)):
            return None
        if (
            following in ("", ",")
            and not clause.has({"and", "or"})
            and verb not in WORDS["mostly verbs"]
        ):
            return None
        if following in ("goes", "belongs", "comes", "takes", "makes", "gets", "keeps"):
            return None  # "Trash goes in the bin."
        causes = verb in WORDS["mostly verbs"] | {"help", "watch", "teach"}
        if is_plural(following) and not causes and clause.match(_EFFECTS, at + 2):
            return None  # "Seat belts save lives."
        takes_object = clause.key(at + 2) in OBJECT_STARTS
        modifies = is_past(following) and is_noun(clause.key(at + 2))  # "Report lost items."
        if (
            following == "of"
            or finite
            and not modifies
            and (takes_object or not is_noun(following))
        ):
            return None
    return state(Phrase(), Operator.OBLIGATORY, clause, Form.VERB)


def _is_title(clause: Phrase) -> bool:
    """As "House rules" and "Page 2" are, and "Respect rules" is not."""
    first, last = clause.keys[0], clause.keys[-1]
    if len(clause) > 3 or not all(map(is_noun, clause.keys[:-1])):
        return False
    if first in WORDS["numbered parts"] and last[:1].isdecimal():
        return True
    return last in WORDS["titles"] and first not in WORDS["mostly verbs"] | WORDS["done to titles"]


def ruling_sign(clause: Phrase, settle: Settle | None) -> Statement | None:
    """A ruling without its "is": "No dogs allowed", "Helmets required", "Staff only"."""
    if not _is_shorthand(clause) or clause.key(0) in WORDS["subject pronouns"] | {"the"}:
        return None
    if clause.keys[-1] == "only" and is_person(clause[:-1]):
        others = Phrase.of("anyone but") + uncapitalized(clause[:-1])
        return state(clause[-1:], Operator.IMPERMISSIBLE, others, Form.NOUN)
    start = clause.skip(_SIGN_OPENERS)
    denied = clause.key(start) == "no"
    topic = start + denied
    for at in range(topic + 1, len(clause)):
        predicate = read_predicate(clause, at, denied)
        if predicate is None or predicate.core not in RULINGS:
            continue
        if not clause.match(RULINGS, skip_modifiers(clause, at)[0]):
            continue
        tail = clause[predicate.end :].trimmed()
        if tail and tail.key(0) not in _SIGN_CONDITIONS:
            continue
        judgment = clause[start:topic] + clause[at : predicate.end]
        statement = state(judgment, predicate.stance(settle), clause[topic:at], Form.NOUN)
        return conditioned(statement, tail)
    return None


def no_sign(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "No smoking" and "No phones at the table"."""
    no = clause.skip(_SIGN_OPENERS)
    if clause.key(no) != "no" or not _is_shorthand(clause):
        return None
    rest = clause[clause.skip({"more"}, no + 1) :]
    english = any(is_noun(key) or is_gerund(key) for key in rest.keys) or len(rest) == 1
    narrates = is_past(rest.key(1)) and not is_noun(rest.key(2))  # "No letters came."
    if narrates or not english:
        return None
    rest = Phrase.of(str(rest).replace(", no ", " or ").replace(" and no ", " or "))
    return state(clause[no : no + 1], Operator.IMPERMISSIBLE, rest, Form.NOUN)


def _is_shorthand(clause: Phrase) -> bool:
    main = clause[: clause.find(WORDS["subordinators"])]
    idle = clause.match(WORDS["no one"] | WORDS["idle noes"])
    return bool(main) and not idle and not main.has(WORDS["auxiliaries"])
