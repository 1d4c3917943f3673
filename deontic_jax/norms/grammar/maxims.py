"""Readers for a norm that is put as a general truth, with no word of obligation.

It may name an act's effect ("Gossiping hurts people"), how others take it ("People hate it when
you brag"), an example ("A good host listens"), a claim ("Pets deserve a home") or a priority
("Family comes first"). Facts look the same, so each reader asks for words from a list.
"""

from dataclasses import replace

from deontic_jax.norms.grammar.acts import read_act, read_finite_clause, read_infinitive
from deontic_jax.norms.grammar.lexicon import (
    BLAME,
    MODIFIER_STARTS,
    PERMISSION,
    PRAISE,
    PREDICATES,
    REQUIREMENT,
    WORDS,
    base_form,
    is_gerund,
    is_past,
    is_plural,
    is_third_person,
    is_verb,
    is_word,
    verb_of_participle,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.predicates import finite_verb, read_predicate, skip_modifiers
from deontic_jax.norms.grammar.subjects import (
    PERSONS,
    head_is_in,
    head_noun,
    is_conduct,
    is_no_one,
    is_person,
)
from deontic_jax.norms.grammar.verb_phrases import (
    infinitive_position,
    main_clause,
    starts_with_gerund,
    verb_position,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Settle, Statement

_CONDUCT = (WORDS["conduct"] | WORDS["goods"]) - {"work", "care", "use", "trust", "support"}
_MODALS = {"can", "could", "may", "might", "will", "would"}
_NEGATIONS = WORDS["negators"] | {"less", "fewer", "without", "away", "out"}
_EMPHASES = WORDS["intensifiers"] | WORDS["modal hedges"] | {"only", "greatly", "seriously"}
_INNER_CLAUSES = WORDS["subordinators"] | WORDS["subject pronouns"] - {"it", "you"}
_BEFORE_NO_MAIN_VERB = _INNER_CLAUSES | WORDS["determiners"] | WORDS["prepositions"]

_PUBLIC = {"people", "others", "other people", "society", "everyone", "everybody", "most people"}
_FUTURES = {"will", "may", "might", "can", "could"}
_ESTEEM = {"appreciate", "respect", "admire", "value"}
_WHOEVER = {"people", "those", "someone", "a person", "anyone", "others", "friends", "a friend"}
_NO_TOPIC = WORDS["subordinators"] | {"", "to", "the", "this", "that", "my", "his"}
_NO_TOPIC |= {"me", "you", "him", "her", "it", "us", "them"}

_DEFINERS = {"is one who", "is someone who", "is a person who", "is one that", "is someone that"}
_PARTICULAR = {"i", "he", "she", "it", "they", "this", "that", "these", "those", "the", "there"}
_PARTICULAR |= {"my", "his", "her"}
_CLAIMS = {"a right to", "the right to", "every right to", "right to", "entitled to"}
_LONGEST_AUDIENCE = 4
_LONGEST_TOPIC = 8


def topic_causes(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Boasting shows a lack of tact". A denied effect judges nothing."""
    is_act = starts_with_gerund(clause)
    if not is_act and clause.key(0) not in _CONDUCT:
        return None
    for at in range(verb_position(clause) + 1, len(clause)):
        if clause.key(at) in ("is", "are") and not clause[:at].has(_INNER_CLAUSES):
            return None
        if clause.key(at).endswith("ly") and clause.key(at) not in _EMPHASES:
            continue  # "Flossing daily helps" is about flossing daily.
        if clause.key(at - 1) in _BEFORE_NO_MAIN_VERB:
            continue
        if stance := effect_stance(clause[at:]):
            denied = clause[max(at - 2, 1) : at].has(WORDS["negators"])
            if denied or not is_act and at > 1:
                return None
            return read_act(clause[at:], stance, clause[:at], Form.NOUN)
    return None


def it_causes(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "It shows respect to stand" and "It annoys people when you hum"."""
    if clause.key(0) != "it":
        return None
    end = min(infinitive_position(clause, 2), clause.find({"when", "if"}))
    stance = effect_stance(clause[1:end]) if end < len(clause) else None
    if stance is None:
        return None
    if clause.key(end) in ("when", "if") and clause.match(WORDS["anyone"] - {"i"}, end + 1):
        return read_finite_clause(clause[:end], stance, clause[end + 1 :])
    return read_infinitive(clause[:end], stance, clause[end:])


def you_gain(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "You can save money by cycling", whose "can" permits nothing."""
    link = clause.find({"by", "from"})
    if not clause.match({"you can", "you could"}) or not starts_with_gerund(clause[link + 1 :]):
        return None
    effect = clause[1:link]
    stance = effect_stance(effect)
    if stance is None or effect.key(1) in WORDS["effects"] and len(effect) > 3:
        return None  # "Get sick" is an ill, but not "get sick leave" or "get rid of pain".
    return read_act(clause[:link], stance, clause[link + 1 :], Form.GERUND)


def effect_stance(effect: Phrase) -> Operator | None:
    """What a finite verb phrase, such as "can ruin a party", says of its subject."""
    modal = effect.key(0) in _MODALS
    at = verb_position(effect, int(modal))
    if effect[:at].has(_NEGATIONS) or not (modal or is_third_person(effect.key(at))):
        return None
    effect = Phrase.of(base_form(effect.key(at))) + effect[at + 1 :]
    harm = effect.match(WORDS["harms"])
    if harm < 2 and effect.key(1) in ("is", "are", "no", "nobody", "nothing"):
        return None
    if harm:
        return Operator.IMPERMISSIBLE
    if length := effect.match(WORDS["benefits"]):
        return None if effect[length:].has(WORDS["ills"]) else Operator.OBLIGATORY
    length = effect.match(WORDS["effects"])
    return outcome_stance(effect[length:]) if length else None


def outcome_stance(outcome: Phrase) -> Operator | None:
    """What an outcome says of its cause, by its first good or ill: "a lack of respect" is bad."""
    if outcome.has(_NEGATIONS):
        return None
    for key in outcome.keys:
        if key in WORDS["ills"] or PREDICATES.get(key) is BLAME and key not in ("cold", "waste"):
            return Operator.IMPERMISSIBLE
        if key in WORDS["goods"] or PREDICATES.get(key) is PRAISE:
            return Operator.OBLIGATORY
    return None


def others_react(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "People will be offended if you stare" and "Friends expect you to call"."""
    for at in range(1, _LONGEST_AUDIENCE + 1):
        subject = clause[:at]
        nobody = is_no_one(subject)
        public = nobody or subject.spelled() in _PUBLIC
        particular = subject.key(0) in WORDS["subject pronouns"] | {"my", "his", "her", "the"}
        warned = subject.spelled() == "you" and clause.key(at) in _FUTURES
        if not (public or warned or is_person(subject) and not particular):
            continue
        verb, negations = finite_verb(clause, at + (clause.key(at) in _FUTURES - {"will"}))
        base = Phrase.of(base_form(clause.key(verb))) + clause[verb + 1 :]
        if is_past(clause.key(verb)):
            return None
        negations += nobody
        if base.key(0) in ("be", "get", "feel", "end", "become", "have", "stay", "regret"):
            end = clause.find({"when", "if"})
            stance = None if negations else outcome_stance(clause[verb:end])
            if stance and clause.key(end + 1) == "you":
                return read_finite_clause(clause[:end], stance, clause[end + 1 :])
        if warned:
            return None
        if base.key(0) == "expect":
            return _expected_act(
                clause[: verb + 1], REQUIREMENT.after(negations), subject, base[1:]
            )
        for kind, force in (("approvals", PRAISE), ("disapprovals", BLAME)):
            if length := base.match(WORDS[kind]):
                judgment = clause[: verb + length]
                return _liked_act(judgment, force.after(negations), base[length:], public)
    return None


def _expected_act(
    judgment: Phrase, stance: Operator, who: Phrase, rest: Phrase
) -> Statement | None:
    if rest.key(0) == "that":
        return read_finite_clause(judgment, stance, rest[1:])
    to = infinitive_position(rest, 0)
    act = rest[to:].trimmed()
    act = act[1:] if act.key(0) == "to" else act[:1] + act[2:]
    if to:
        return (
            read_act(judgment, stance, act, Form.VERB, rest[:to]) if is_person(rest[:to]) else None
        )
    passive = act.key(0) == "be" and verb_of_participle(act.key(1))
    return read_act(judgment, stance, act, Form.VERB, who) if passive else None


def _liked_act(judgment: Phrase, stance: Operator, rest: Phrase, public: bool) -> Statement | None:
    """What is liked must be something done: "People like pizza" is no norm."""
    link = rest.skip({"it", "you", "more"})
    if rest.key(link) in ("when", "if") and (
        rest.key(link + 1) == "you" or public and is_person(rest[link + 1 : link + 2])
    ):
        return read_finite_clause(judgment, stance, rest[link + 1 :])
    known = rest.match({"if they know", "if they find out", "if they think", "if they see"}, link)
    if known and rest.key(start := rest.skip({"that"}, link + known)) == "you":
        return read_finite_clause(judgment, stance, rest[start:])
    if link and rest.key(0) == "you":
        doing = rest[link + (rest.key(link) == "for") :]
        return read_act(judgment, stance, doing, Form.GERUND) if starts_with_gerund(doing) else None
    if not public:
        return None
    who = rest.match(_WHOEVER)
    if who and rest.key(who) in ("who", "that"):
        return read_finite_clause(judgment, stance, Phrase.of("people") + rest[who + 1 :])
    suffered = rest.match({"being", "to be"})
    verb = verb_of_participle(rest.key(verb_position(rest, suffered)))
    if suffered and verb:  # "Nobody likes being interrupted."
        act = Phrase.of("be") + rest[suffered:]
        return read_act(judgment, stance, act, Form.VERB, Phrase.of("others"))
    kind = rest.skip({"a", "an"})
    if kind and rest.key(kind) in WORDS["wrongdoers"] and stance is Operator.IMPERMISSIBLE:
        return read_act(judgment, stance, Phrase.of("be") + rest, Form.VERB)
    if rest.key(0) in _NO_TOPIC or judgment.has({"want", "wants", "trust", "judge", "thank"}):
        return None
    esteemed = judgment.has(_ESTEEM) or outcome_stance(rest) is stance
    offends = stance is Operator.IMPERMISSIBLE
    return read_act(judgment, stance, rest, Form.NOUN) if esteemed or offends else None


def role_model(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "A good host offers a drink" and "Friends help each other"."""
    start = clause.skip({"only", "a", "an", "truly", "really"})
    admired = clause.key(start) in WORDS["exemplary"]
    ends = [end for end in range(start + 1, start + 4) if _is_role(clause[end - 1 : end])]
    if not ends or not (admired or ends[0] == start + 1):
        return None
    end = next(end for end in ends if end + 1 not in ends)  # "family members"
    verb, negations = finite_verb(clause, end + clause.match(_DEFINERS, end))
    word, rest = clause.key(verb), clause[verb + 1 :]
    base = "be" if word in ("is", "are") else base_form(word)
    if not is_verb(base) or is_past(word) or is_gerund(word) or rest.has({"me"}):
        return None
    if base in WORDS["states of affairs"] or base == "be" and not _is_virtue(rest):
        return None
    act = Phrase.of(base) + rest
    if not admired and (negations or not _is_care_between_relations(clause[:end], act)):
        return None
    statement = read_act(clause[:verb], PRAISE.after(negations), act, Form.VERB)
    role = clause.spelled(start + admired, end)
    if clause.key(start - 1) in ("a", "an"):
        role = f"an {role}" if role[0] in "aeio" else f"a {role}"
    return statement and replace(statement, anyone=role)


def _is_role(word: Phrase) -> bool:
    return head_is_in(word, PERSONS)


def _is_care_between_relations(role: Phrase, act: Phrase) -> bool:
    """Tells "Friends help each other" from "Parents worry" and "Tourists help each other"."""
    head = role.keys[-1]
    is_kind = role.key(0) in ("a", "an") or is_plural(head) or head == "family"
    cares = len(act) > 1 and act.match(WORDS["caring verbs"]) > 0
    return is_kind and cares and head_is_in(role, WORDS["relations"])


def _is_virtue(phrase: Phrase) -> bool:
    """Tells "A good friend is loyal" from "Good friends are rare" and "are important"."""
    if phrase.match({"there for", "willing to", "always there", "on time"}):
        return True
    predicate = read_predicate(phrase, 0)
    return bool(predicate and predicate.core in WORDS["virtues"])


def entitlement(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Pets deserve a home" and "You have a right to privacy"."""
    for at in range(1, min(len(clause), _LONGEST_TOPIC + 1)):
        subject = clause[:at]
        if not is_general(subject):
            return None
        verb, negations = finite_verb(clause, at)
        if is_no_one(subject):
            subject, negations = Phrase.of("people"), negations + 1
        elif subject.key(0) == "no":
            subject, negations = subject[1:], negations + 1
        word, rest = clause.key(verb), clause[verb + 1 :]
        if word in ("deserve", "deserves") and rest:
            return _deserved(clause[: verb + 1], PRAISE.after(negations), subject, rest)
        if word not in ("is", "are", "has", "have") or not is_person(subject):
            continue
        claim, more = skip_modifiers(clause, verb + 1)
        length = clause.match(_CLAIMS, claim)
        if length and (clause.key(claim) != "right" or word in ("has", "have")):
            end, stance = claim + length, PERMISSION.after(negations + more)
            act = Phrase.of("have") + clause[end:]
            return read_act(clause[:end], stance, act, Form.VERB, subject) if act[1:] else None
    return None


def _deserved(judgment: Phrase, stance: Operator, who: Phrase, rest: Phrase) -> Statement | None:
    """To "deserve to be fed" is the subject's own act, and to "deserve food" is others' giving."""
    if rest.key(0) in ("to", "not"):
        act = rest.without("to") if rest.key(0) == "not" else rest[1:]
        return read_act(judgment, stance, act, Form.VERB, who)
    receiver = Phrase.of("yourself") if who.spelled() == "you" else who.uncapitalized()
    return read_act(judgment, stance, Phrase.of("give") + receiver + rest, Form.VERB)


def priority(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Family comes first" and "Friends are important"."""
    for at in range(1, min(len(clause), _LONGEST_TOPIC + 1)):
        topic = clause[:at].uncapitalized()
        if not is_general(topic) or topic.key(0) in ("no", "nothing", "you", "we"):
            return None
        verb, negations = finite_verb(clause, at)
        word, rest = base_form(clause.key(verb)), clause[verb + 1 :]
        if word == "come" and rest.key(0) in ("first", "before") and _is_valued(topic):
            act = Phrase.of("put") + topic + rest
            statement = read_act(clause[: verb + 1], Operator.OBLIGATORY, act, Form.VERB)
            return None if negations else statement
        start, more = skip_modifiers(clause, verb + 1)
        if word != "be" or clause.key(start) != "important":
            continue
        judgment, tail = clause[at : start + 1], clause[start + 1 :]
        if tail and tail.key(0) not in MODIFIER_STARTS - {"than"}:
            continue
        act = Phrase.of("value") + topic + (tail if tail.key(0) in ("in", "when") else Phrase())
        return read_act(judgment, REQUIREMENT.after(negations + more), act, Form.VERB)
    return None


def is_general(subject: Phrase) -> bool:
    """Whether the subject is a kind, and not somebody or something in particular."""
    if subject.key(0) in _PARTICULAR and not subject.has({"of", "who", "you", "your"}):
        return False
    if main_clause(subject).has(WORDS["auxiliaries"]):
        return False
    first = subject.key(0).removesuffix("'s")
    known = is_word(first) or "-" in first or starts_with_gerund(subject)
    return known and first not in WORDS["names"]


def _is_valued(topic: Phrase) -> bool:
    if starts_with_gerund(topic) or is_person(topic) or is_conduct(topic):
        return True
    return head_noun(topic) in WORDS["goods"] | WORDS["cherished"]
