"""Readers for commands, which have no subject: "Don't stare", "Feel free to ask"."""

from deontic_jax.norms.grammar.acts import (
    read_act,
    read_finite_clause,
    read_infinitive,
)
from deontic_jax.norms.grammar.lexicon import (
    OBJECT_STARTS,
    OPENERS,
    PRAISE,
    WORDS,
    is_adjective,
    is_noun,
    is_past,
    is_plural,
    is_third_person,
    is_verb,
    is_word,
    verb_of_participle,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.verb_phrases import (
    could_start_with_verb,
    starts_with_gerund,
    starts_with_verb,
    verb_position,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Settle, Statement

_COURTESY = {"please", "kindly", ","}
_EFFECTS = WORDS["harms"] | WORDS["benefits"] | {"cause", "prevent"}
_CLAUSE_STARTS = WORDS["subordinators"] | WORDS["subject pronouns"] | {"before", "after"}
_PLACING = {"go", "stay", "belong"}
_SOFTENERS = {"absolutely", "really", "inherently", "morally", "certainly", "simply"}
_DENIALS = WORDS["negators"] - {"no", "not", "neither"} | {"do not", "never , ever"}


def fixed_opener(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads a listed phrase and then the behavior: "There's nothing wrong with asking"."""
    start = clause.skip(_COURTESY | {"always"})
    plain = Phrase(w for i, w in enumerate(clause.words) if i > 5 or w.key not in _SOFTENERS)
    end = start + plain.match(OPENERS, start)
    if end == start:
        return None
    stance = OPENERS[plain.spelled(start, end)].affirmed
    judgment, rest = plain[:end], plain[end:]
    if plain.key(start) == "help":
        return read_act(judgment, stance, Phrase.of("take") + rest, Form.VERB)
    if plain.key(end - 1) in ("to", "let's", "us", "dare", "must", "who"):
        return read_act(judgment, stance, rest, Form.VERB)
    if plain.key(end - 1) in ("sure", "that"):
        clause = rest[rest.key(0) == "that" :]
        return read_infinitive(judgment, stance, rest) or read_finite_clause(
            judgment, stance, clause
        )
    if plain.key(start) in ("thank", "thanks") and rest.key(0) != "not":
        return None
    statement = read_infinitive(judgment, stance, plain[end - 1 :])
    if statement and not starts_with_gerund(rest):
        return statement  # "There's no need for you to stay."
    if "nothing" in judgment.keys and rest.key(0) in ("the", "my", "this", "it", "me", "your"):
        return None  # "There's nothing wrong with the car."
    return read_act(judgment, stance, rest, Form.NOUN)


def marked_imperative(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads an imperative that its first words give away: "Don't", "Please", "Wash your"."""
    start = clause.skip(_COURTESY, int(clause.match({"just do not", "just never"}) > 0))
    denial = clause.match(_DENIALS, start)
    end = clause.skip({"ever", "always", "please", ",", "under any circumstances"}, start + denial)
    act = clause[end:]
    if starts_with_gerund(act) or act.key(0) in WORDS["auxiliaries"] | WORDS["subject pronouns"]:
        return None
    if not clause.match({"do not"}, start):  # After "don't", any word is a verb.
        verb = verb_position(act)
        has_object = act.key(verb + 1) in OBJECT_STARTS - {"that", "people"}
        marked = end or act.key(verb) == "be" or has_object
        is_rare_verb = bool(denial) and not is_word(act.key(0))
        is_rare_verb |= act.key(1) == "your" and is_noun(act.key(0)) and not is_plural(act.key(0))
        is_rare_verb &= could_start_with_verb(act) and not act.has(WORDS["auxiliaries"])
        if (
            not marked
            or not (starts_with_verb(act) or is_rare_verb and len(act) > 1)
            or act.match({"thank you", "do you", "have you"})
        ):
            return None
    return read_act(clause[:end], PRAISE.after(bool(denial)), act, Form.VERB)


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
        act = clause[at + 1 :].without("immediately")
        return read_act(clause[: at + 1], Operator.IMPERMISSIBLE, act, Form.GERUND)
    if verb == "do" and following in WORDS["mostly verbs"]:
        return read_act(clause[: at + 1], Operator.OBLIGATORY, clause[at + 1 :], Form.VERB)
    if following == "by" and verb_of_participle(verb) or clause.match({"welcome to", "welcome !"}):
        return None  # "Run by volunteers."
    if _is_title(clause) or clause.match(WORDS["amenities"]) or _is_subject(clause, at):
        return None
    return read_act(Phrase(), Operator.OBLIGATORY, clause, Form.VERB)


def _is_subject(clause: Phrase, at: int) -> bool:
    """Whether the word at `at`, though it can be a verb, begins the subject of a plain fact."""
    word, second, third = (clause.key(at + i) for i in range(3))
    if not (is_noun(word) or is_adjective(word)):
        return False
    causes = word in WORDS["mostly verbs"] | {"help", "watch", "teach"}
    finite = is_third_person(second) or is_past(second) or second.endswith("ed") and not third
    if word in WORDS["mostly nouns"] and (finite or not second or is_noun(second)):
        return True  # "Water boils."
    if second in ("", ",") and not clause.has({"and", "or"}) and word not in WORDS["mostly verbs"]:
        return True  # A lone noun.
    if second in (":", "of", "goes", "belongs", "comes", "takes", "makes", "gets", "keeps"):
        return True  # "Trash goes in the bin."
    if third == ":" and is_noun(second) and word not in WORDS["mostly verbs"]:
        return True  # "Second offence: ban"
    if is_noun(second) and is_third_person(third) and not is_noun(third) and not causes:
        return True  # "Vote manipulation violates the rules."
    if word == "staff" and is_verb(second):
        return True
    if is_plural(second) and (third in ("need", "require") or third in _PLACING and not causes):
        return True  # "Pull requests need a review."
    if is_plural(second) and not causes and clause.match(_EFFECTS, at + 2):
        return True  # "Seat belts save lives."
    modifies = is_past(second) and is_noun(third)  # "Report lost items" is a command.
    return finite and not modifies and (third in OBJECT_STARTS or not is_noun(second))


def _is_title(clause: Phrase) -> bool:
    """As "House rules" and "Page 2" are, and "Respect rules" is not."""
    first, last = clause.keys[0], clause.keys[-1]
    if len(clause) > 3 or not all(map(is_noun, clause.keys[:-1])):
        return False
    if first in WORDS["numbered parts"] and last[:1].isdecimal():
        return True
    return last in WORDS["titles"] and first not in WORDS["mostly verbs"] | WORDS["done to titles"]
