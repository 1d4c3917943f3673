"""Readers for signs and other shorthand: "No smoking", "Staff only", "One bag per person"."""

from deontic_jax.norms.grammar.acts import read_act, under_one_no, without_asides
from deontic_jax.norms.grammar.conditions import clauses_of, split_clauses, with_condition
from deontic_jax.norms.grammar.lexicon import (
    FINITE_BE,
    OBJECT_STARTS,
    PREDICATES,
    REQUIREMENT,
    RULINGS,
    WORDS,
    is_gerund,
    is_noun,
    is_number,
    is_past,
    is_plural,
    is_third_person,
    is_time,
    is_word,
    verb_of_participle,
)
from deontic_jax.norms.grammar.phrase import DASHES, Phrase
from deontic_jax.norms.grammar.predicates import read_predicate, skip_modifiers
from deontic_jax.norms.grammar.subjects import (
    affirmed_subject,
    head_noun,
    is_conduct,
    is_person,
    names_people,
    with_article,
)
from deontic_jax.norms.grammar.verb_phrases import (
    is_surely_verb,
    main_clause,
    starts_with_gerund,
    starts_with_verb,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Settle, Statement

LIMIT = "Limit"  # The judgment of a sign that gives only an amount.

_OPENERS = {"please", "kindly", ",", "absolutely", "strictly"}
_CONDITIONS = WORDS["prepositions"] - {"to"} | WORDS["places and times"] | {"up to"}
_CONDITIONS |= WORDS["occasions"] | WORDS["provisos"] | WORDS["exceptions"] | {"until"}
_VERDICTS = {*RULINGS, "fine", "ok", "okay"}
_LISTED = {"items", "activities", "behavior", "behaviour", "conduct", "content", "actions", "uses"}
_RESERVED = {
    "only for",
    "reserved for",
    "reserved to",
    "restricted to",
    "limited to",
    "exclusively for",
}
_RESERVED |= {"strictly for", "solely for", "only open to", "open only to", "only available to"}
_RATES = {"per", "each", "at a time", "at once", "a day", "a week", "maximum", "max", "only"}
_AIMS = {"to", "before", "for"}
_BELONGING = {"belong", "belongs", "go", "goes"}
_ALL = {"every", "each", "everyone", "anything", "everything"}
_FLOORS = {"minimum", "min"}
_PARTICULAR = WORDS["subject pronouns"] | {"the", "this", "that", "there", "our", "my"}


def ruling_label(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads a ruling that comes first: "Prohibited: phones", "Not allowed - running"."""
    at, negations = skip_modifiers(clause, 0)
    end = at + clause.match(_VERDICTS, at)
    mark = clause.skip(_LISTED, end)
    mark = clause.find({":"}, mark) if clause.key(mark) in WORDS["prepositions"] else mark
    if end == at or clause.key(mark) not in DASHES | {":"} or clause.key(at) == "welcome":
        return None
    act = clause[mark + 1 :].trimmed()
    if act.match(WORDS["negators"]) or main_clause(act).has(WORDS["auxiliaries"]):
        return None  # It has a force of its own: "Forbidden: no phones".
    is_verb = starts_with_verb(act) and len(act) > 1 and act.key(1) not in (",", "and", "or")
    stance = PREDICATES[clause.spelled(at, end)].after(negations)
    statement = read_act(clause[:end], stance, act, Form.VERB if is_verb else Form.NOUN)
    return with_condition(statement, clause[clause.skip(_LISTED, end) : mark])


def ruling_sign(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads a ruling without its "is": "No dogs allowed", "Helmets required"."""
    if not _is_shorthand(clause) or clause.key(0) in WORDS["subject pronouns"] | {"the"}:
        return None
    start = clause.skip(_OPENERS)
    for at in range(start + 1, len(main_clause(clause))):
        topic, negations = affirmed_subject(clause[start:at])
        predicate = read_predicate(clause, at, negations)
        if not topic or predicate is None or predicate.core not in _VERDICTS:
            continue
        if not clause.match(_VERDICTS, skip_modifiers(clause, at)[0]):
            continue
        tail = clause[predicate.end :].trimmed()
        if tail and not tail.match(_CONDITIONS) or topic.keys[-1] in WORDS["determiners"]:
            continue
        judgment = clause[start : start + negations] + clause[at : predicate.end]
        if judgment.has({"only"}) and tail:
            tail = Phrase.of("only") + tail
        statement = read_act(judgment, predicate.stance(settle), topic, Form.NOUN)
        return with_condition(statement, tail)
    return None


def no_sign(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "No smoking" and "No phones at the table"."""
    no = clause.skip(_OPENERS)
    if clause.key(no) != "no" or not _is_shorthand(clause):
        return None
    rest = clause[no + 1 + (clause.key(no + 1) == "more" and clause.key(no + 2) != "than") :]
    english = any(is_noun(key) or is_gerund(key) for key in rest.keys) or len(rest) == 1
    english |= any(word.text[:2].isupper() and len(word.text) > 2 for word in rest.words[:1])
    english |= bool(rest) and names_people(rest)
    words = [word for word in rest.words if word.key.isalpha()]
    english &= len(words) < 3 or 3 * sum(
        is_word(w.key) or w.text[:2].isupper() for w in words
    ) > len(words)
    narrates = is_past(rest.key(1)) and not is_noun(rest.key(2))  # "No letters came."
    if narrates and is_plural(rest.key(0)) and len(rest) < 4 or not english:
        return None
    if clause.match(WORDS["no one"], no):
        rest = affirmed_subject(clause[no:])[0]
        if rest.key(1) not in WORDS["prepositions"] | {"but"}:
            return None
    return read_act(clause[no : no + 1], Operator.IMPERMISSIBLE, under_one_no(rest), Form.NOUN)


def only_sign(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Staff only" and "Food in the garden only"."""
    is_thing = names_people(clause[:1]) or clause.key(0) in WORDS["sole choices"]
    is_placed = clause.key(1) == "only" and clause.key(2) in WORDS["prepositions"]
    if is_placed and starts_with_verb(clause) and not is_thing:
        return None  # "Park only in the bays" is a command.
    at = clause.find({"only"})
    if at == len(clause) or not _is_shorthand(clause) or clause.key(0) in _PARTICULAR:
        return None
    before, after = clause[:at].trimmed(), without_asides(clause[at + 1 :])
    if not after and is_gerund(before.key(len(before) - 1)) and is_person(before[:-1]):
        before, after = before[:-1], before[-1:]  # "Customer parking only"
    if names_people(before) and len(after) == 1 and starts_with_gerund(after):
        statement = read_act(clause[at : at + 1], Operator.IMPERMISSIBLE, after, Form.GERUND)
        return with_condition(
            statement, Phrase.of("except for") + with_article(before.uncapitalized())
        )
    if not before or after and not after.match(_CONDITIONS) or is_surely_verb(before, 0):
        return None
    if is_past(before.key(1)) and not is_word(before.key(0)):
        return None  # "Ann came only on Sundays."
    if names_people(before) and not before.has(WORDS["prepositions"]):
        others = Phrase.of("anyone but") + before.uncapitalized()
        return with_condition(
            read_act(clause[at : at + 1], Operator.IMPERMISSIBLE, others, Form.NOUN), after
        )
    if len(before) > 1 and before.key(0) in WORDS["mostly verbs"] or before.has(_BELONGING):
        return None
    return read_act(clause[at : at + 1], Operator.OBLIGATORY, clause, Form.NOUN)


def limit_sign(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "One bag per person", "Limit of three loans" and "Minimum age 12"."""
    clause = clause[clause.skip({"there is", "the", "strictly", "only"}) :]
    number = next((i for i, key in enumerate(clause.keys) if is_number(key)), len(clause))
    named, amount = clause[:number].trimmed(), clause[number:]
    named = named[: len(named) - (named.key(len(named) - 1) in (*FINITE_BE, "of"))]
    if not amount or not _is_shorthand(named + amount) or len(amount) == 1 and not named:
        return None
    if is_surely_verb(named, 0) and named.key(0) != "limit":
        return None
    bounds = named.has(WORDS["ceilings"] | _FLOORS)
    rated = any(amount.match(_RATES, at) for at in range(1, len(amount)))
    rated &= not starts_with_verb(amount[amount.find({"per"}) + 2 :])  # "Two buses per hour stop."
    if not bounds and (named or not (rated or amount.has(_FLOORS)) or amount.key(0) in "£$€"):
        return None
    if not bounds and any(is_third_person(k) and not is_noun(k) or is_past(k) for k in amount.keys):
        return None  # "One bus per hour arrives."
    marks = WORDS["ceilings"] | _FLOORS | {"only"}
    topic, amount = (Phrase(w for w in p.words if w.key not in marks) for p in (named, amount))
    topic = topic[topic.key(0) == "a" :]
    words = ("under", "less than") if clause.has(_FLOORS) else ("over", "more than")
    excess = topic + Phrase.of(words[not topic]) + amount.uncapitalized()
    return read_act(Phrase.of(LIMIT), Operator.IMPERMISSIBLE, excess, Form.NOUN)


def limit_on(label: Phrase, excess: Phrase) -> str:
    """Puts "guests" into "more than two per member", which does not say what it counts."""
    rate = next((at for at in range(len(excess)) if excess.match(_RATES, at)), len(excess))
    if is_number(excess.key(rate - 1)):
        return str(excess[:rate] + label + excess[rate:])
    return f"{excess} for {label}"


def is_to_be(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Gates to be kept shut" and "Tools stay in the shed"."""
    if not _is_shorthand(clause) or clause.key(0) in _PARTICULAR or is_surely_verb(clause, 0):
        return None
    at = clause.find({"to", "not", "stay", "stays", "remain", "come"})
    subject, denied = clause[:at], clause.key(at) == "not"
    if not 0 < at < 5 or not is_plural(subject.keys[-1]) and starts_with_verb(subject):
        return None
    if clause.match({"to be"}, at + denied) and verb_of_participle(clause.key(at + denied + 2)):
        subject, negations = affirmed_subject(subject)
        stance = Operator.IMPERMISSIBLE if denied or negations else Operator.OBLIGATORY
        return read_act(
            clause[at : at + denied + 1], stance, clause[at + denied + 1 :], Form.VERB, subject
        )
    if clause.match({"come off"}, at) and not names_people(subject):
        return state_sign(subject + clause[at + 1 :], settle)
    stays = clause.key(at) in ("stay", "remain") and (
        is_plural(subject.keys[-1]) or subject.has({"and"})
    )
    if stays and clause.key(at + 1) in ("in", "on", "at", "inside", "outside", "off", "out"):
        act = clause[at:] if names_people(subject) else Phrase.of("be kept") + clause[at + 1 :]
        return read_act(clause[at : at + 1], Operator.OBLIGATORY, act, Form.VERB, subject)
    return None


def state_sign(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Shoes off at the door" and "Dogs on leads, please", but not "Toilets on the left"."""
    at = clause.find({"off", "out", "away", "on", "in", "closed", "shut"})
    things, state = clause[:at].uncapitalized(), clause[at:]
    if not 0 < at < 3 or not is_plural(things.keys[-1]) or not _is_shorthand(clause):
        return None
    if things.key(0) in _PARTICULAR | WORDS["mostly verbs"] or at == 2 and starts_with_verb(things):
        return None
    if things.match(WORDS["anyone"] | WORDS["no one"]):
        return None  # "Nobody goes out alone."
    is_asked = state.has({"please", "silent"}) or "at all times" in state.spelled()
    if not is_asked and (state.key(0) not in ("off", "out", "away") or state.key(1) == "of"):
        return None
    return read_act(Phrase(), Operator.OBLIGATORY, Phrase.of("keep") + things + state, Form.VERB)


def reserved_for(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "The lift is only for staff" and "Loans are limited to three books"."""
    at = clause.find(FINITE_BE)
    topic, rest = clause[:at].uncapitalized(), without_asides(clause[at + 1 :])
    length = rest.match(_RESERVED)
    if not length and rest.key(0) == "for" and rest.keys[-1] == "only":
        length, rest = 1, rest[:-1]
    whom = rest[length:]
    if not (topic and length and whom) or topic.spelled() in _PARTICULAR:
        return None
    judgment, is_act = clause[at : at + 1 + length], starts_with_gerund(topic)
    if is_number(whom.key(0)) and names_people(topic) and not is_act:
        excess = Phrase.of("have more than") + whom
        return read_act(judgment, Operator.IMPERMISSIBLE, excess, Form.VERB, topic)
    if is_number(whom.key(0)):
        excess = topic + Phrase.of("for more than" if is_act else "of more than") + whom
        return read_act(judgment, Operator.IMPERMISSIBLE, excess, Form.NOUN)
    if names_people(topic) and not is_act:
        return None
    is_act |= (
        is_time(whom.key(0))
        and is_conduct(topic)
        or head_noun(topic) in ("access", "entry", "admission", "use")
    )
    act = topic if is_act else Phrase.of("use") + topic
    statement = read_act(judgment, Operator.IMPERMISSIBLE, act, Form.NOUN if is_act else Form.VERB)
    is_place = judgment.has({"to"}) and not judgment.has({"reserved"}) and not names_people(whom)
    link = "except in" if is_place else "except for"
    return with_condition(
        statement, Phrase.of("except on" if is_time(whom.key(0)) else link) + whom
    )


def allowance(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Each team is allowed three substitutes"."""
    copula = clause.find(FINITE_BE)
    end = clause.skip({"only"}, copula + 1) + 1
    subject, amount = clause[:copula], clause[clause.skip({"only", "up to"}, end) :]
    if clause.key(end - 1) not in ("allowed", "permitted") or not is_number(amount.key(0)):
        return None
    if not subject or not names_people(subject) or amount.key(1) in ("", "a", "per"):
        return None  # "Guests are allowed once a week" counts the guests' visits.
    excess = Phrase.of("have more than") + amount
    return read_act(clause[:end], Operator.IMPERMISSIBLE, excess, Form.VERB, subject)


def leave_required(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "A permit is required to fish" as "You need a permit to fish"."""
    copula = clause.find(FINITE_BE)
    leave, purpose = clause[:copula].uncapitalized(), clause[copula + 2 :]
    if clause.key(copula + 1) not in ("required", "needed") or not leave.has(WORDS["leave"]):
        return None
    if names_people(leave) or purpose.key(0) == "for" and names_people(purpose[1:]):
        return None
    return needs(Phrase.of("You need") + leave + purpose, settle) if purpose.match(_AIMS) else None


def needs(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Surveys need approval", "You need a permit to fish" and "Cyclists need lights"."""
    at = clause.find({"need", "needs", "require", "requires"})
    topic, (rest, _) = clause[:at], split_clauses(clause[at + 1 :])
    end = rest.find(_AIMS)
    judgment, leave, purpose = clause[at : at + 1], rest[:end], rest[end + 1 :]
    if not (topic and leave) or topic.has(WORDS["negators"] | WORDS["auxiliaries"] | {"do"}):
        return None
    if leave.key(0) in WORDS["negators"] or topic.spelled() in _PARTICULAR - {"you"}:
        return None
    is_plain = main_clause(topic).keys == topic.keys or "such as" in topic.spelled()
    if not is_plain or main_clause(leave).has(WORDS["auxiliaries"]):
        return None
    is_leave = any(key.removesuffix("s") in WORDS["leave"] for key in leave.keys)
    if topic.has(OBJECT_STARTS - {"you", "everyone"}) and is_surely_verb(topic, 0):
        return None  # "Take what you need."
    if is_leave and not names_people(topic):
        statement = read_act(judgment, Operator.IMPERMISSIBLE, topic, Form.NOUN)
    elif is_leave and purpose:
        purpose = purpose[purpose.skip({"you", "they", "can", "may"}) :]
        form = Form.NOUN if rest.key(end) == "for" else Form.VERB
        statement = read_act(judgment, Operator.IMPERMISSIBLE, purpose, form, topic)
    elif _can_need(topic, leave) and judgment.has({"need", "needs"}):
        act = Phrase.of("have") + clause[at + 1 :]
        return read_act(judgment, Operator.OBLIGATORY, act, Form.VERB, topic)
    else:
        return None
    return with_condition(statement, Phrase.of("without") + leave + clauses_of(clause[at + 1 :]))


def answers_for(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "Parents are responsible for their children", which names no act."""
    copula = clause.find(FINITE_BE)
    at, negations = skip_modifiers(clause, copula + 1)
    subject, charge = clause[:copula], clause[at + 2 :]
    if not clause.match({"responsible for", "accountable for", "liable for"}, at):
        return None
    if starts_with_gerund(charge) or not subject or not names_people(subject):
        return None
    act = Phrase.of("take responsibility for") + charge
    return read_act(clause[: at + 1], REQUIREMENT.after(negations), act, Form.VERB, subject)


def _can_need(topic: Phrase, needed: Phrase) -> bool:
    """Tells "Cyclists need lights" and "Posts need a title" from "Plants need water"."""
    is_general = is_plural(head_noun(topic)) or topic.key(0) in _ALL
    return (
        topic.spelled() == "you"
        or is_general
        and (names_people(topic) or needed.key(0) in ("a", "an"))
    )


def _is_shorthand(clause: Phrase) -> bool:
    main = main_clause(split_clauses(without_asides(clause))[0])
    main = main[: main.find(WORDS["subject pronouns"] - {"it"}, 2)]  # "No photos you did not take"
    idle = clause.match(WORDS["idle noes"]) or clause.spelled() in WORDS["no one"]
    return bool(main) and not idle and not main.has(WORDS["auxiliaries"])
