"""Reads a norm from the penalty for its breach: "Reposts will be removed"."""

from dataclasses import replace

from deontic_jax.norms.grammar.acts import read_act, read_finite_clause
from deontic_jax.norms.grammar.conditions import Kind, clauses_of, split_clauses, with_condition
from deontic_jax.norms.grammar.lexicon import (
    OBJECT_STARTS,
    WORDS,
    base_form,
    is_adverb,
    is_number,
    is_plural,
    is_third_person,
    is_verb,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.subjects import (
    PERSONS,
    is_anyone,
    is_person,
    modifier_position,
    names_people,
)
from deontic_jax.norms.grammar.verb_phrases import (
    is_surely_verb,
    main_clause,
    starts_with_gerund,
    starts_with_verb,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Settle, Statement

_BAN = Operator.IMPERMISSIBLE
_FUTURES = {"will", "shall", "may", "can", "could", "might", "would"}
_LEADS = _FUTURES | {"is", "are", "be", "going to", "liable to be", "likely to", "subject to being"}
_CAUGHT = {"caught", "found", "seen", "to be", "who are caught", "who is caught", "who are found"}
_CAUGHT |= {"who is found"}
_POINTERS = WORDS["subject pronouns"] | {"this", "that", "these", "those", "such", "there", "which"}
_POINTERS |= {
    "doing so",
    "failure to do so",
    "failure to comply",
    "violations",
    "offenders",
    "violators",
}
_OFFENDERS = {"offender", "offenders", "violator", "violators", "rule-breakers"}
_ENFORCING = {"remove", "delete", "ban", "tow", "confiscate", "prosecute", "expel", "eject"}
_ON_THINGS = WORDS["seizures"] | WORDS["penalties"] | {"banned"}
_COSTS = {"fee", "fees", "charge", "charges", "surcharge", "$", "£", "€"}
_TERMS = {"life", "good", "day", "week", "month", "year", "period", "rest", "while", "time", "it"}
_TERMS |= {"this", "that", "any", "each", "season", "remainder", "duration", "doing"}
_PENALTY_REACH = 6  # Words from the verb to its penalty: "result in an immediate and final ban".


def sanction(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads what is punished, whether it is the subject, a condition or a command before "and"."""
    for at in range(1, len(clause)):
        if clause.key(at - 1) in WORDS["negators"] | WORDS["auxiliaries"] | {"to", "be"}:
            continue
        if end := _threat_end(clause, at):
            return _breach(clause[:at].trimmed(), clause[at:end], clause[end:])
    return _enforced(clause)


def is_threat(clause: Phrase) -> bool:
    """Whether the clause only names a penalty, for a breach that is stated elsewhere."""
    at = clause.find(_FUTURES)
    subject = clause[:at]
    is_bare = is_anyone(subject) or subject.spelled() in _POINTERS or not subject
    is_bare |= len(subject) < 3 and (is_person(subject) or subject.has(_OFFENDERS))
    is_particular = len(subject) < 4 and subject.key(0) in ("the", "your", "their")
    is_bare |= is_particular and clause[at:].has(WORDS["punishments"] - {"removed", "reported"})
    return is_bare and bool(_threat_end(clause, at)) and sanction(clause, None) is None


def alternative_start(sentence: Phrase) -> int:
    """Where "or your car may be towed" begins after an order, or 0."""
    link = max((i for i, key in enumerate(sentence.keys) if key in ("or", "otherwise")), default=0)
    verb = sentence.find(_FUTURES, link)
    is_last = not sentence[link:].has(WORDS["subordinators"] | WORDS["exceptions"])
    is_threatened = link and verb < link + 6 and is_last and has_threat(sentence[link:])
    return link if is_threatened and _is_order_with_else(sentence[:verb]) else 0


def has_threat(clause: Phrase) -> bool:
    return any(key in _FUTURES and _threat_end(clause, at) for at, key in enumerate(clause.keys))


def _threat_end(clause: Phrase, start: int) -> int:
    """Where "will be fined" or "results in a ban" at `start` ends, or 0 if it is no threat."""
    at = start
    while length := clause.match(_LEADS, at) or int(at > start and is_adverb(clause.key(at))):
        if clause.key(at) in WORDS["negators"]:
            return 0
        at += length
    lead = clause[start:at]
    suffered = clause.match(WORDS["punishments"] | WORDS["seizures"], at)
    if suffered and lead.has(_FUTURES | {"liable", "going"}):
        is_leave = lead.has({"may", "can"}) and clause[at:].has({"only", "from", "by"})
        is_leave |= lead.has({"shall"}) and not names_people(clause[:start])  # It is a duty.
        return 0 if is_leave else at + suffered  # "Books may be removed from the shelf."
    verb = Phrase.of(base_form(clause.key(at))) + clause[at + 1 : at + 3]
    finite = bool(lead) or verb.key(0) != clause.key(at) and clause.key(at).endswith("s")
    finite |= verb.key(0) in ("face", "risk", "incur", "forfeit") or verb.match({"result in"}) > 0
    finite |= verb.key(0) in ("get", "earn", "lead", "carry") and is_plural(clause.key(0))
    link = clause.match(WORDS["incurring verbs"], at) or verb.match(WORDS["incurring verbs"])
    link = link or int(lead.has({"is", "are"}) and clause.key(at) in ("a", "an"))
    if not (finite and link):
        return 0
    if verb.key(0) == "forfeit":
        return at + link
    outcomes = WORDS["penalties"] - {"privileges", "membership", "deposit"}
    if verb.key(0) in ("incur", "charge", "result"):
        outcomes = outcomes | _COSTS
    if verb.key(0) == "have":  # "may have their posts removed"
        outcomes = WORDS["seizures"] | {"revoked", "suspended", "terminated", "cancelled"}
    elif verb.key(0) in ("lose", "cost"):
        outcomes = WORDS["penalties"] | {"rights", "spot", "place", "slot", "points", "marks"}
    elif verb.key(0) in ("get", "result", "lead"):
        outcomes = outcomes | WORDS["punishments"] | WORDS["seizures"]
    for i in range(at + link, at + link + _PENALTY_REACH):
        if clause.key(i) in WORDS["negators"] | WORDS["subordinators"]:
            break
        if length := clause.match(outcomes, i):
            return i + length
    return 0


def _breach(before: Phrase, threat: Phrase, after: Phrase) -> Statement | None:
    if before.key(len(before) - 2) in ("or", "otherwise") and before.keys[-1] in _POINTERS:
        return None  # "If you are late, call or you will be fined" is a command.
    if _is_order_with_else(before):
        return None
    if before.key(0) in ("if", "when"):  # "If you cheat, you will be expelled."
        comma = max((i for i, key in enumerate(before.keys) if key == ","), default=0)
        end = comma or max(
            i for i, key in enumerate(before.keys) if key in _POINTERS | {"if", "when", "your"}
        )
        return with_condition(_done(threat, before[1:end]), clauses_of(after))
    link = next((i for i in range(len(before)) if before.match({"and you", "and we"}, i)), 0)
    if link and starts_with_verb(before) and not before.match({"do not"}):
        return read_act(before[link:] + threat, _BAN, before[:link], Form.VERB)
    subject = main_clause(before)
    subject = subject[: subject.find({"you"}, 1)]  # "Photos you did not take"
    if subject.has(WORDS["auxiliaries"] | {":"}) or before.keys[-1] in WORDS["conjunctions"]:
        return None
    is_omission = before.key(0) == "not" and starts_with_gerund(before)
    if not is_omission and before.key(0) in WORDS["negators"] | WORDS["condition openers"] | {
        "nothing",
        "only",
        "please",
    }:
        return None
    is_object = before.key(len(before) - 2) == "to"
    is_object |= before.has({"who"}) and before.keys[-1] == "it" and is_verb(before.keys[-2])
    if len(before) > 2 and before.keys[-1] in WORDS["subject pronouns"] and not is_object:
        return None  # "Pay on time or you will be fined" is a command.
    is_leave = threat.has({"may", "can"}) and threat.key(1) == "have" and not before.has({"who"})
    if not is_leave and (statement := _offender(before, threat)):
        return with_condition(statement, clauses_of(after))
    rest, clauses = split_clauses(after, is_condition=True)
    if clauses and clauses[0].kind is Kind.OCCASION:  # "You will be fined if you litter."
        statement = _done(threat, clauses[0].body)
    elif (reason := rest[rest.find({"for"}) + 1 :]) and _is_offence(reason):
        statement = read_act(threat, _BAN, reason, Form.NOUN)
    else:
        return None
    if statement and not statement.subject and names_people(before) and not is_anyone(before):
        statement = replace(statement, subject=str(before.uncapitalized()))
    return with_condition(
        statement, Phrase.of(" ".join(str(c) for c in clauses if c.kind is Kind.EXCEPTION))
    )


def _is_order_with_else(before: Phrase) -> bool:
    """Tells "Park in the bays, or your car" from "Spam or an advert", before "will be removed"."""
    link = max((i for i, key in enumerate(before.keys) if key in ("or", "otherwise")), default=0)
    order, punished = before[:link], before[before.skip({"else", ","}, link + 1) :]
    if not link or order.keys.count(",") > 1:
        return False
    if order.match({"do not", "never", "always", "please"}) or is_surely_verb(order, 0):
        return True
    is_apart = order.keys[-1] == "," or before.key(link) != "or"
    is_apart |= punished.key(0) in ("the", "your", "their")
    return is_apart and starts_with_verb(order) and len(order) > 2


def _is_offence(phrase: Phrase) -> bool:
    """Tells "for spam" from "for a week" and "for life"."""
    return not any(is_number(key) or _TERMS & {key, key[:-1]} for key in phrase.keys[:3])


def _done(threat: Phrase, clause: Phrase) -> Statement | None:
    """Forbids what "you litter" or "you are caught littering" says."""
    if clause.key(0) in ("they", "he", "she"):
        clause = Phrase.of("you") + clause[3 if clause.key(1) == "or" else 1 :]
    if caught := clause.match({"you are caught", "you are found", "you get caught", "caught"}):
        return read_act(threat, _BAN, clause[caught:], Form.NOUN)
    return read_finite_clause(threat, _BAN, clause)


def _offender(subject: Phrase, threat: Phrase) -> Statement | None:
    """Forbids what the punished subject is or does: "spam", "drivers who speed"."""
    at = modifier_position(subject)
    noun, modifier = subject[:at], subject[at:]
    if (
        subject.spelled() in _POINTERS
        or subject.has(_OFFENDERS)
        and not modifier
        or noun.key(0) in ("this", "these", "the", "your")
        and not modifier
    ):
        return None
    if starts_with_gerund(subject) or not names_people(subject):
        if threat.has({"be"}) and not any(threat.match(_ON_THINGS, i) for i in range(len(threat))):
            return None  # "Classes will be suspended."
        form = Form.GERUND if subject.match({"failure to"}) else Form.NOUN
        return read_act(threat, _BAN, subject, form)
    noun = Phrase.of("anyone") if noun.spelled() in ("those", "any person") else noun
    doing = modifier[modifier.skip(_CAUGHT) :]
    if starts_with_gerund(doing):
        return read_act(threat, _BAN, doing, Form.GERUND, noun)
    if modifier.key(0) in ("who", "that"):
        deeds = Phrase(
            word._replace(text=base_form(word.key), key=base_form(word.key))
            if _is_second_verb(modifier, at)
            else word
            for at, word in enumerate(modifier.words)
        )
        statement = read_finite_clause(threat, _BAN, Phrase.of("you") + deeds[1:])
        named = "" if is_anyone(noun) else str(noun.uncapitalized())
        return statement and replace(statement, subject=named, anyone="")
    if doing.key(0) == "with":
        return read_act(threat, _BAN, Phrase.of("have") + doing[1:], Form.VERB, noun)
    if doing.key(0) in ("without", "under") or doing.key(0) == "in" and modifier.match(_CAUGHT):
        verb = "enter" if threat.has({"entry", "admission", "away"}) else "be"
        return read_act(threat, _BAN, Phrase.of(verb) + doing, Form.VERB, noun)
    stem = subject.spelled().removesuffix("ers")  # "Trespassers"
    verb = next(filter(is_verb, (stem, f"{stem}e", stem[:-1])), "")
    if verb and stem != subject.spelled() and f"{stem}er" not in PERSONS:
        return read_act(threat, _BAN, Phrase.of(verb), Form.VERB)
    is_kind = not (modifier or is_person(noun)) and is_plural(noun.keys[-1])  # "serial reposters"
    return read_act(threat, _BAN, noun, Form.NOUN) if is_kind else None


def _is_second_verb(clause: Phrase, at: int) -> bool:
    """Finds "fails" in "who damages a boat and fails to report it"."""
    is_followed = clause.key(at + 1) in OBJECT_STARTS | {"to"}
    is_joined = clause.key(at - 1) in ("and", "or") and is_third_person(clause.key(1))
    return is_joined and is_followed and is_third_person(clause.key(at))


def _enforced(clause: Phrase) -> Statement | None:
    """Reads "We will remove adverts" and "We reserve the right to ban anyone who spams"."""
    we = clause.find({"we"})
    if (
        clause.key(0) == "if"
        and clause.key(we + 1) in _FUTURES
        and clause.key(we + 2) in _ENFORCING
    ):
        return _done(clause[we : we + 3], clause[1:we].trimmed())
    verb = clause.skip({"will", "reserve the right to", "reserves the right to"}, 1)
    if clause.key(0) not in ("we", "moderators", "mods", "admins", "staff", "management"):
        return None
    if verb == 1 and (clause.key(0) != "we" or clause.key(2) in ("our", "the", "your", "a", "an")):
        return None  # "We remove our shoes."
    if clause.key(verb) not in _ENFORCING or verb + 1 == len(clause):
        return None
    return _offender(clause[verb + 1 :], clause[: verb + 1])
