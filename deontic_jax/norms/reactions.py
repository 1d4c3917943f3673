"""Frames that judge a behavior by how others take it: "People hate it when you brag"."""

from deontic_jax.norms import morphology
from deontic_jax.norms.acts import infinitive_position, is_person, state, state_clause
from deontic_jax.norms.consequences import worth_of_outcome
from deontic_jax.norms.lexicon import BLAME, PRAISE, REQUIREMENT, WORDS
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_groups import finite_verb
from deontic_jax.norms.verb_phrases import starts_with_gerund, verb_position

_LONGEST_SUBJECT = 4
_PUBLIC = {"people", "others", "other people", "society", "everyone", "everybody", "most people"}
_FUTURES = {"will", "may", "might", "can", "could"}
_ESTEEM = {"appreciate", "respect", "admire", "value"}
_NO_TOPIC = {
    "",
    "to",
    "the",
    "this",
    "that",
    "my",
    "his",
    "me",
    "you",
    "him",
    "her",
    "it",
    "us",
    "them",
}
_NO_TOPIC |= WORDS["subordinators"]
_WHOEVER = {"people", "those", "someone", "a person", "anyone", "others", "friends", "a friend"}


def others_react(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "People will be offended if you stare" and "Friends expect you to call"."""
    for at in range(1, _LONGEST_SUBJECT + 1):
        subject = clause[:at]
        nobody = subject.spelled() in WORDS["no one"]
        public = nobody or subject.spelled() in _PUBLIC
        particular = subject.key(0) in WORDS["subject pronouns"] | {"my", "his", "her", "the"}
        warned = subject.spelled() == "you" and clause.key(at) in _FUTURES
        if not (public or warned or is_person(subject) and not particular):
            continue
        verb, negations = finite_verb(clause, at + (clause.key(at) in _FUTURES - {"will"}))
        base = Phrase.of(morphology.base_form(clause.key(verb))) + clause[verb + 1 :]
        if morphology.is_past(clause.key(verb)):
            return None
        negations += nobody
        if base.key(0) in ("be", "get", "feel", "end", "become", "have", "stay", "regret"):
            end = clause.find({"when", "if"})
            stance = None if negations else worth_of_outcome(clause[verb:end])
            if stance and clause.key(end + 1) == "you":
                return state_clause(clause[:end], stance, clause[end + 1 :])
        if warned:
            return None
        if base.key(0) == "expect":
            return _expected(clause[: verb + 1], REQUIREMENT.after(negations), subject, base[1:])
        for kind, force in (("approvals", PRAISE), ("disapprovals", BLAME)):
            if length := base.match(WORDS[kind]):
                judgment = clause[: verb + length]
                return _taken(judgment, force.after(negations), base[length:], public)
    return None


def _expected(judgment: Phrase, stance: Operator, who: Phrase, rest: Phrase) -> Statement | None:
    if rest.key(0) == "that":
        return state_clause(judgment, stance, rest[1:])
    to = infinitive_position(rest, 0)
    act = rest[to:].trimmed()
    act = act[1:] if act.key(0) == "to" else act[:1] + act[2:]
    if to:
        return state(judgment, stance, act, Form.VERB, rest[:to]) if is_person(rest[:to]) else None
    passive = act.key(0) == "be" and morphology.verb_of_participle(act.key(1))
    return state(judgment, stance, act, Form.VERB, who) if passive else None


def _taken(judgment: Phrase, stance: Operator, rest: Phrase, public: bool) -> Statement | None:
    """What is liked must be something done: "People like pizza" is no norm."""
    link = rest.skip({"it", "you", "more"})
    if rest.key(link) in ("when", "if") and (
        rest.key(link + 1) == "you" or public and is_person(rest[link + 1 : link + 2])
    ):
        return state_clause(judgment, stance, rest[link + 1 :])
    known = rest.match({"if they know", "if they find out", "if they think", "if they see"}, link)
    if known and rest.key(start := rest.skip({"that"}, link + known)) == "you":
        return state_clause(judgment, stance, rest[start:])
    if link and rest.key(0) == "you":
        doing = rest[link + (rest.key(link) == "for") :]
        return state(judgment, stance, doing, Form.GERUND) if starts_with_gerund(doing) else None
    if not public:
        return None
    who = rest.match(_WHOEVER)
    if who and rest.key(who) in ("who", "that"):
        return state_clause(judgment, stance, Phrase.of("people") + rest[who + 1 :])
    suffered = rest.match({"being", "to be"})
    verb = morphology.verb_of_participle(rest.key(verb_position(rest, suffered)))
    if suffered and verb:  # "Nobody likes being interrupted."
        return state(
            judgment, stance, Phrase.of("be") + rest[suffered:], Form.VERB, Phrase.of("others")
        )
    if len(rest) == 1 and rest.key(0) in WORDS["goods"] - {"love", "happy", "meaning"}:
        return state(judgment, stance, rest, Form.NOUN)  # "People appreciate honesty."
    kind = rest.skip({"a", "an"})
    if kind and rest.key(kind) in WORDS["wrongdoers"] and stance is Operator.IMPERMISSIBLE:
        return state(judgment, stance, Phrase.of("be") + rest, Form.VERB)
    if rest.key(0) in _NO_TOPIC or judgment.has({"want", "wants", "trust", "judge", "thank"}):
        return None
    esteemed = judgment.has(_ESTEEM) or worth_of_outcome(rest) is stance
    offends = stance is Operator.IMPERMISSIBLE
    return state(judgment, stance, rest, Form.NOUN) if esteemed or offends else None
