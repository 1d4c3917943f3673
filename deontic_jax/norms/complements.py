"""Reads what follows "It's rude": an infinitive, a clause, or what a hasty writer left of one."""

from dataclasses import replace

from deontic_jax.norms.acts import (
    conditioned,
    infinitive_position,
    is_person,
    state,
    state_clause,
    state_infinitive,
)
from deontic_jax.norms.lexicon import EXEMPTION, WORDS
from deontic_jax.norms.morphology import is_noun
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import Predicate, skip_modifiers
from deontic_jax.norms.statement import Form, Statement
from deontic_jax.norms.verb_phrases import (
    OBJECT_STARTS,
    could_start_with_verb,
    is_surely_verb,
    starts_with_gerund,
    starts_with_verb,
    verb_position,
)

_MEANT_TO = {"ot", "o", "t", "tp", "ti", "yo", "ro", "two", "so", "for", "in", "of", "the", "and"}
_LINKS = {"that", "when", "if"}
_FIGURATIVE = {
    "beyond",
    "below the",
    "above and",
    "against",
    "over the",
    "in poor",
    "in bad",
    "in good",
}
_BEFORE_INFINITIVES = WORDS["mostly verbs"] | {"want", "need", "help", "plan", "offer", "work"}
_BEFORE_INFINITIVES |= {"wish", "hope", "attempt", "promise", "desire", "love", "like", "volunteer"}
_LONGEST_IDIOM = 6
_PAST = {"was", "were", "did"}
_LONGEST_NOUN = 2  # "It's good dental care to floss."


def read_complement(
    judgment: Phrase, stance: Operator, rest: Phrase, predicate: Predicate
) -> Statement | None:
    """A malformed complement is read only under a known judgment, which vouches for the frame."""
    rest = rest.trimmed()
    rest = rest[rest.match({"whether or not", "whether"}) :]
    rest = rest[bool(rest.match({"for to", "of to"})) :]
    if predicate.force and (link := _after_affected(rest)):
        return _clause(judgment + rest[:link], stance, rest[link + 1 :])
    if statement := state_infinitive(judgment, stance, rest):
        return statement
    if rest.key(0) == "that" and (predicate.force or rest.key(1) in WORDS["anyone"]):
        return None if _is_past(rest[1:]) else _clause(judgment, stance, rest[1:])
    if rest.key(0) in ("when", "if") and (predicate.force or is_person(rest[1:2])):
        return _clause(judgment, stance, rest[1:])
    if predicate.force is EXEMPTION and rest.key(0) in ("who", "what", "how", "where", "which"):
        return state(judgment, stance, Phrase.of("decide") + rest, Form.VERB)
    if predicate.force:
        return _unusual(judgment, stance, rest) or _malformed(judgment, stance, rest)
    verb = verb_position(rest)
    if starts_with_gerund(rest) and rest.key(verb + 1) in OBJECT_STARTS:
        return state(judgment, stance, rest, Form.GERUND)
    return None


def read_idiom(clause: Phrase, at: int, negations: int) -> Predicate | None:
    """A predicate with a preposition, for `settle`: "a slap in the face", "beyond the pale"."""
    at, more = skip_modifiers(clause, at)
    end = infinitive_position(clause, at + 1)
    idiom = clause[at:end]
    link = idiom.find(WORDS["prepositions"])
    if end == len(clause) or link >= len(idiom) - 1 or len(idiom) > _LONGEST_IDIOM:
        return None
    if not link and not idiom.match(_FIGURATIVE) or idiom.has(WORDS["negators"] | _LINKS | {"to"}):
        return None
    agent = idiom.key(link) in ("for", "of") and not idiom.match({"one of", "asking for"})
    return None if link and agent else Predicate(idiom.spelled(), negations + more, end)


def as_custom(predicate: Predicate, rest: Phrase) -> Predicate:
    """How often people do a thing is a custom: "It's usual to tip". Other frequencies are facts."""
    to = infinitive_position(rest, 0)
    verb = rest.key(verb_position(rest, rest.find({"to"}, to) + 1))
    done = to == 0 or rest.key(0) == "for" and is_person(rest[1:to])
    if not done or verb in WORDS["happenings"] | {"see", "hear", "find"}:
        return predicate
    if predicate.core in ("common", "typical", "usual", "commonplace"):
        return replace(predicate, core="normal" if verb in ("feel", "get") else "customary")
    if predicate.core in ("uncommon", "unusual", "atypical"):
        return replace(predicate, core="abnormal")
    return predicate


def _after_affected(rest: Phrase) -> int:
    """Where "if" is in "for the planet if you cycle" or "to others when you hum", or else 0."""
    link = rest.find({"if", "when"})
    who = rest[1:link]
    if not 0 < len(who) < 4 or rest.key(link + 1) != "you" or who.has({"you", "to"}):
        return 0
    person = is_person(who) or who.spelled() == "others"
    affected = rest.key(0) == "for" or rest.key(0) == "to" and person
    return link if affected and not starts_with_verb(who) else 0


def _is_past(clause: Phrase) -> bool:
    return clause[: clause.find(WORDS["subordinators"])].has(_PAST)


def _clause(judgment: Phrase, stance: Operator, clause: Phrase) -> Statement | None:
    if clause.key(0) == "your" and (clause.key(1) in ("are", "the", "a", "not")):
        clause = Phrase.of("you are") + clause[1 + (clause.key(1) == "are") :]
    if clause.key(0) in ("if", "when"):  # "It's expected that if you break it, you pay."
        starts = [i for i in range(3, len(clause)) if clause.key(i) in ("you", "they", "we")]
        main = clause.find({","}) + 1 if clause.has({","}) else max(starts, default=0)
        statement = state_clause(judgment, stance, clause[main:]) if main else None
        return conditioned(statement, clause[:main].trimmed())
    if clause.key(0) == "to":  # "It's expected that to share."
        return state_infinitive(judgment, stance, clause)
    if starts_with_gerund(clause) and not clause.has(WORDS["auxiliaries"]):
        return state(judgment, stance, clause, Form.GERUND)
    return state_clause(judgment, stance, clause)


def _unusual(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    to = infinitive_position(rest, 1)
    opens = rest.key(0) in WORDS["prepositions"] | {"as", "while"}
    if opens and to < len(rest) and not _means_to(rest):  # "It's rude in Japan to tip."
        statement = state_infinitive(judgment, stance, rest[to:])
        return conditioned(statement, rest[: 0 if rest.key(0) in ("to", "of") else to].trimmed())
    rest = rest[rest.key(0) in ("from", "to") :]
    if starts_with_gerund(rest):
        return state(judgment, stance, rest, Form.GERUND)
    if rest.key(0) in WORDS["anyone"]:
        return state_clause(judgment, stance, rest)
    noun = to == 1 and is_noun(rest.key(0)) and rest.key(0) not in _BEFORE_INFINITIVES
    if starts_with_verb(rest) and len(rest) > 1 and not noun:  # "It's bad luck to whistle."
        return state(judgment, stance, rest, Form.VERB)
    return None


def _means_to(rest: Phrase) -> bool:
    """Whether the first word stands where "to" belongs: "It's kind for pay the bill"."""
    at = rest.skip({"not", "never"})
    act = rest[at + 1 :]
    if rest.key(at) not in _MEANT_TO or not starts_with_verb(act):
        return False
    if len(act) < 2:
        return rest.key(at) in ("ot", "o", "t", "tp", "ti", "yo", "ro")
    return (
        len(rest.key(at)) < 3
        and rest.key(at) not in ("in", "of")
        or (is_surely_verb(act, verb_position(act)) and not is_person(act[:1]))
    )


def _malformed(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    start = rest.skip({"not", "never"})
    if _means_to(rest):
        return state(judgment, stance, rest[:start] + rest[start + 1 :], Form.VERB)
    if rest.key(0) in ("for", "of"):
        if starts_with_gerund(rest[1:]) and rest.key(2) in OBJECT_STARTS:
            return state(judgment, stance, rest[1:], Form.GERUND)
        link = rest.find(_LINKS)
        person = any(is_person(rest[1:end]) for end in (2, 3, 4))
        if (
            link == len(rest) or person and link > 3 and rest.key(link + 1) != "you"
        ):  # "It's good for couples have hobbies."
            return state_clause(judgment, stance, rest[1:]) if person else None
    if rest.key(0) in WORDS["prepositions"]:  # "It's vital in a team that you listen."
        links = [i for i in range(2, len(rest)) if rest.key(i) in _LINKS]
        if not links or _is_past(rest[links[-1] + 1 :]) or rest.key(0) == "to":
            return None
        statement = state_clause(judgment, stance, rest[links[-1] + 1 :])
        return conditioned(statement, rest[: 0 if rest.key(0) in ("for", "of") else links[0]])
    person = any(is_person(rest[:end]) for end in (1, 2, 3)) and not _is_past(rest)
    if person and (statement := state_clause(judgment, stance, rest)):
        return statement  # "It's expected your kids will visit."
    for end in range(1, _LONGEST_NOUN + 1):
        plain = not rest[:end].has(OBJECT_STARTS | WORDS["negators"] | {"weather", "time", "news"})
        if plain and end == infinitive_position(rest, end) < len(rest):
            return state_infinitive(judgment + rest[:end], stance, rest[end:])
    if could_start_with_verb(rest) and rest.key(verb_position(rest) + 1) in OBJECT_STARTS:
        return state(judgment, stance, rest, Form.VERB)  # "It's good helps your friends."
    return None
