"""A permission with a bound forbids what lies beyond it, so it is said again as that ban.

"You may park only in the bays" becomes "Do not park, except in the bays", and "You may bring up
to two bags" becomes "Do not bring more than two bags". A permission with two bounds is two bans.
"""

from dataclasses import replace

from deontic_jax.norms.grammar.conditions import Clause, Kind, split_clauses
from deontic_jax.norms.grammar.lexicon import (
    WORDS,
    is_number,
    is_past,
    is_time,
    third_person,
    verb_of_participle,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.subjects import is_anyone, names_people
from deontic_jax.norms.grammar.verb_phrases import (
    coordinated_verbs,
    infinitive_position,
    is_surely_verb,
    main_clause,
    said_of_you,
    starts_with_gerund,
    to_active,
    verb_position,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Statement

_PLACES = {"here", "there", "indoors", "outdoors", "upstairs", "downstairs", "online", "overnight"}
_PLACES |= {"inside", "outside"}
_CIRCUMSTANCES = WORDS["prepositions"] - {"of", "than", "per", "except"} | _PLACES | {"until", "as"}
_ADVICE = {"should", "ought", "is", "its", "are"}
_LEAVE = {"okay", "ok", "fine", "acceptable", "allowed", "permitted", "alright", "welcome"}
_NOT_CEILINGS = {"later", "earlier", "less", "fewer", "sooner", "other", "rather"}
_APPROVED = {"approved", "authorized", "authorised", "pre-approved"}
_CONSENTS = {"permission", "consent", "approval", "authorization", "authorisation", "permit"}
_ENTITLEMENTS = {
    "right",
    "power",
    "authority",
    "duty",
    "ability",
    "responsibility",
    "able",
    "ready",
}
_DURATIONS = {"minute", "hour", "day", "night", "week", "month", "year"}
_OTHERS = {"anyone but", "anything but", "anyone except", "anyone other than", "everyone but"}


def as_bans(statement: Statement, *, is_rule: bool) -> list[Statement]:
    """The bans that a bounded permission amounts to. Any other statement comes back alone.

    Advice such as "You should only buy what you need" is a bound only if it `is_rule`.
    """
    statement = _with_others_excepted(statement)
    judgment, stance = Phrase.of(statement.judgment), statement.stance
    if statement.negated or stance is Operator.IMPERMISSIBLE:
        return [_active(statement)]
    is_advice = judgment.has(_ADVICE) and not judgment.has(_LEAVE) and not is_rule
    # "It's okay to nap if you are tired" is an opinion on one case, and is silent on the rest.
    is_granted = not judgment.has({"it", "its", "there", "feel", "nothing", "wrong", "optional"})
    bans = []
    act = Phrase.of(statement.act)
    if is_rule and stance is Operator.OBLIGATORY and act.key(0) == "avoid" and act[1:]:
        if len(coordinated_verbs(act)) == 1:
            bans = [_ban(replace(statement, form=Form.NOUN), act[1:], statement.condition)]
    elif stance is Operator.OBLIGATORY and not is_advice:
        bans = _beyond_only(statement) or _beyond_amounts(statement, is_granted=False)
        bans = bans or _without_qualification(statement)
    elif stance is Operator.PERMISSIBLE:
        bans = _beyond_only(statement) if is_granted else []
        bans = bans or _beyond_permission(statement, is_granted)
    elif stance is Operator.OMISSIBLE and is_granted and not is_advice:
        bans = _in_exceptions(statement, Operator.OBLIGATORY)
    return [_active(ban) for ban in bans or [statement]]


def _ban(statement: Statement, act: Phrase, *conditions: object) -> Statement:
    condition = ", ".join(filter(None, map(str, conditions)))
    return replace(statement, stance=Operator.IMPERMISSIBLE, act=str(act), condition=condition)


def _with_others_excepted(statement: Statement) -> Statement:
    """Turns "anyone but staff entering" into "entering, except for staff"."""
    subject, act = Phrase.of(statement.subject), Phrase.of(statement.act)
    if length := subject.match(_OTHERS):
        if subject.key(0) == "anything" or is_number(subject.key(length)):
            others = "more than" if is_number(subject.key(length)) else "anything other than"
            return replace(statement, subject=f"{others} {subject[length:]}")
        statement, excepted = replace(statement, subject=""), subject[length:]
    elif statement.form is Form.NOUN and (length := act.match(_OTHERS)):
        statement, excepted = replace(statement, act="enter", form=Form.VERB), act[length:]
    elif statement.form is Form.NOUN and act.match({"anyone under", "anyone over"}):
        return replace(statement, subject=statement.act, act="enter", form=Form.VERB)
    else:
        return statement
    return replace(statement, condition=f"{statement.condition} except for {excepted}".strip())


def _active(statement: Statement) -> Statement:
    """Turns "the van being driven by learners" into "learners driving the van"."""
    subject, act = Phrase.of(statement.subject), Phrase.of(statement.act)
    if statement.form is not Form.VERB or not subject:
        return statement
    if active := to_active(subject, act):
        return replace(statement, subject="", act=str(active), addressed=False)
    core, clauses = split_clauses(act)
    by = core.find({"by"})
    agent = core[by + 1 :]
    if names_people(subject) or not agent or not names_people(agent):
        return statement
    end = agent.find(_CIRCUMSTANCES - {"under", "over", "with", "without"}, 1)
    end = len(agent) if agent.has({"who", "last", "first"}) else end
    if active := to_active(subject, core[:by] + agent[end:]):
        named = "" if is_anyone(agent[:end]) else str(agent[:end])
        act = Phrase.of(" ".join(map(str, [active, *clauses])))
        return _with_others_excepted(replace(statement, subject=named, act=str(act)))
    return statement


def _beyond_only(statement: Statement) -> list[Statement]:
    act, condition = Phrase.of(statement.act), Phrase.of(statement.condition)
    in_act = _only_position(act) is not None
    phrase = act if in_act else condition
    at = _only_position(phrase)
    if at is None:
        return []
    before, after = phrase[: at - (phrase.key(at - 1) == "but")].trimmed(), phrase[at + 1 :]
    if second := next((i for i in range(len(after)) if after.match({"and only"}, i)), 0):
        halves = (phrase[: at + 1 + second].trimmed(), before + after[second + 1 :])
        if not in_act:  # "It is allowed only in the yard, and only if it is dry."
            return [b for h in halves for b in _beyond_only(replace(statement, condition=str(h)))]
        if before:
            return [b for h in halves for b in _beyond_only(replace(statement, act=str(h)))]
    rest, clauses = split_clauses(after, is_condition=True)
    limiting = [clause for clause in clauses if clause.kind in (Kind.OCCASION, Kind.PROVISO)]
    precedes_verb = in_act and not before
    if statement.form is Form.NOUN and in_act and before.spelled() in WORDS["sole choices"]:
        kept, bound = Phrase.of("anything other than") + before + rest, ""
    elif limiting and (not rest or precedes_verb):
        clauses.remove(limiting[0])
        kept, bound = before + rest, _unmet(limiting[0])
    elif before and rest.key(0) in _CIRCUMSTANCES or not in_act and rest:
        kept, bound = before, _outside(rest)
    else:
        kept, bound = _narrowest(before + rest, len(before) if rest else 0, statement.form, in_act)
    if in_act:
        return [_ban(statement, kept, condition, bound, *clauses)] if kept else []
    return [_ban(statement, act, kept, bound, *clauses)]


def _only_position(phrase: Phrase) -> int | None:
    core = phrase[: phrase.find(WORDS["subordinators"] - {"that"})]
    at = core.find({"only"})
    idle = core.key(at - 1) in WORDS["determiners"] | {"not", "and", "or"} and at > 0
    return None if at == len(core) or idle else at


def _narrowest(phrase: Phrase, only: int, form: Form, is_act: bool) -> tuple[Phrase, str]:
    """What a loose "only" leaves of the act, and its bound: an amount, a place or an object."""
    start = only or (verb_position(phrase) + 1 if form is not Form.NOUN else 0)
    start += form is not Form.NOUN and not only and phrase.key(0) == "be"
    number = next((i for i in range(start, start + 2) if is_number(phrase.key(i))), None)
    if number is not None and (number == start or phrase.key(start) == "for"):
        return phrase[:number] + Phrase.of("more than") + phrase[number:], ""
    starts = [
        at
        for at in range(int(is_act), len(main_clause(phrase)))
        if phrase.key(at) in _CIRCUMSTANCES
        and phrase.key(at - 1) not in ("and", "or", "up", "from")
        and not (at > start + 2 and is_past(phrase.key(at - 1)))  # "to someone named on it"
        and (phrase.key(at) in _PLACES or phrase[at + 1 :])
        and not (phrase.key(at) == "to" and phrase[:at].has({"from"}))
    ]
    if starts and not only:
        return phrase[: starts[-1]], _outside(phrase[starts[-1] :])
    if is_time(phrase.key(len(phrase) - 1)) and len(phrase) > 1:  # "Kites weekends only"
        return phrase[:-1], f"except on {phrase[-1:]}"
    if not phrase[start:]:
        return Phrase(), ""
    others = "anyone" if names_people(phrase[start:]) else "anything"
    return phrase[:start] + Phrase.of(f"{others} other than") + phrase[start:], ""


def _outside(circumstance: Phrase) -> str:
    """The exception that "only in the bays" or "only by staff" makes."""
    by_people = circumstance.key(0) in ("by", "for") and names_people(circumstance[1:])
    if by_people:
        return f"except for {circumstance[1:]}"
    return f"except {'when it is ' * (circumstance.key(0) == 'for')}{circumstance}"


def _unmet(clause: Clause) -> str:
    """The case in which a proviso fails. A negative one fails "if you drive"."""
    body = clause.body
    if body.key(0) in WORDS["prepositions"] and not clause.opener:
        return f"except {body}"
    at = main_clause(body).find({"not", "never", "no"})
    if at >= len(main_clause(body)) or body.has({"and", "or", "but"}) or not at:
        return f"unless {body}"
    before, after = body[:at], body[at + 1 :]
    if body.key(at) == "no":
        after = after if after.key(1) == "than" else Phrase.of("any") + after
    elif before.keys[-1] == "do":
        before = before[:-1]
    elif before.keys[-1] == "does" and after:
        before, after = before[:-1], Phrase.of(third_person(after.key(0))) + after[1:]
    elif body.words[at].attached:  # "Can't" leaves "ca".
        before = before[:-1] + Phrase.of(before.keys[-1])
    return f"if {before + after}"


def _without_qualification(statement: Statement) -> list[Statement]:
    """ "You must be 18 to enter" and "Overtime must be approved" forbid the unqualified case."""
    act, clauses = split_clauses(Phrase.of(statement.act))
    conditions, subject = (statement.condition, *clauses), Phrase.of(statement.subject)
    if act.key(0) == "be" and act.key(1) in _APPROVED and subject and not names_people(subject):
        thing = replace(statement, subject="", form=Form.NOUN)
        return [_ban(thing, subject, *conditions, f"unless it is {act[1:]}")]
    to = infinitive_position(act, 2)
    quality, purpose = act[1:to], act[to + 1 :]
    if not purpose or act.key(0) not in ("be", "have", "hold") or act.key(to) != "to":
        return []
    if act.key(to - 1) in _ENTITLEMENTS or quality.has({"follows"}):
        return []  # The infinitive is not what the quality is for: "with the right to vote".
    age = next((key for key in quality.keys if key.isdigit()), None)
    if act.key(0) == "be" and age and not quality.has({"under", "younger", "less"}):
        return [_ban(statement, purpose, *conditions, f"if you are under {age}")]
    if quality.has(WORDS["leave"] | WORDS["prerequisites"]) or names_people(quality):
        return [_ban(statement, purpose, *conditions, f"unless {said_of_you(act[:to])}")]
    return []


def _beyond_permission(statement: Statement, is_granted: bool) -> list[Statement]:
    act, clauses = split_clauses(Phrase.of(statement.act))
    circumstance, later = split_clauses(Phrase.of(statement.condition), is_condition=True)
    is_verdict = Phrase.of(statement.judgment).key(0) in {"is", "are", *_LEAVE}
    bounds = [clause for clause in clauses + later if clause.kind is Kind.PROVISO]
    if is_granted:
        bounds += [c for c in later if c.opener.spelled() == "if" and is_verdict]
        bounds += [c for c in clauses + later if c not in bounds and _is_prerequisite(c)]
    others = [clause for clause in clauses + later if clause not in bounds]
    whole = act + circumstance
    link = max((i for i, key in enumerate(whole.keys) if key == "with"), default=0)
    if is_granted and link and whole[link:].has(_CONSENTS):  # "with a manager's approval"
        act, circumstance = whole[:link].trimmed(), Phrase()
        bounds.append(Clause(Kind.PROVISO, Phrase(), Phrase.of("you have") + whole[link + 1 :]))
    elif is_granted and (terms := _terms_of_leave(whole)):
        act, circumstance = whole[:terms].trimmed(), Phrase()
        bounds.append(Clause(Kind.PROVISO, Phrase(), whole[terms:]))
    plain = replace(statement, act=str(act + circumstance), condition=", ".join(map(str, others)))
    bans = _beyond_amounts(plain, is_granted) + (_beyond_hours(plain) if is_granted else [])
    unlimited = _without_amount(act + circumstance) if bans else act + circumstance
    if is_granted:
        excepted = _in_exceptions(replace(plain, act=str(unlimited)), Operator.IMPERMISSIBLE)
        bans = bans or excepted  # Beside an amount, an exception is one to the amount.
    return bans + [_ban(statement, unlimited, *others, _unmet(bound)) for bound in bounds]


def _terms_of_leave(act: Phrase) -> int:
    """Where "on a leash" or "with an adult" begins, or 0. "In the garden" is only a place."""
    at = max(
        (i for i, key in enumerate(act.keys) if key in ("on", "with", "under", "in")), default=0
    )
    terms = act[at + 1 :]
    is_held = terms.has(WORDS["restraints"]) and act.key(at) != "with"
    is_escorted = terms.has(WORDS["leave"]) and act.key(at) in ("with", "under")
    return at if len(terms) < 5 and (is_held or is_escorted) else 0


def _is_prerequisite(clause: Clause) -> bool:
    """Tells "if you ask first" from "if you are cold"."""
    body = clause.body
    is_met = body.has(WORDS["leave"] | WORDS["prerequisites"])
    is_met |= body.key(0) in ("you", "they") and body.key(1) in WORDS["undertakings"]
    is_met |= body.spelled(-2) == "is present"
    is_treated = body.match({"they are", "it is"}) and verb_of_participle(body.key(2))
    return (
        clause.kind is Kind.OCCASION
        and clause.opener.key(0) != "where"
        and bool(is_met or is_treated)
    )


def _beyond_amounts(statement: Statement, is_granted: bool) -> list[Statement]:
    """One ban for each ceiling, as in "one shed, no taller than two metres"."""
    act, clauses = split_clauses(Phrase.of(statement.act))
    conditions, bans = (statement.condition, *clauses), []
    permits = statement.stance is Operator.PERMISSIBLE
    size = next((i for i in range(1, len(act)) if _is_ceiling_by_comparison(act, i)), len(act))
    counted = act[:size].trimmed()
    if not permits and counted.key(len(counted) - 3) in ("on", "in", "with") and size < len(act):
        return []  # "Keep it on a lead no longer than that" asks for the lead too.
    for at in range(len(counted)):
        length = counted.match(WORDS["ceilings"] - {"limit"}, at)
        is_object = is_granted and at == (statement.form is not Form.NOUN) + _particle(counted)
        is_object |= is_granted and counted.key(at) in ("once", "twice")
        is_object |= is_granted and at > 1 and counted.key(at - 1) == "for" and _lasts(counted, at)
        if is_number(counted.key(at + length)) and (length or is_object):
            if (
                counted.key(at + 1) in ("of", "another")
                and not length
                or not permits
                and counted.key(at) == "up"
            ):
                break
            link = (
                "of "
                if at
                and statement.form is Form.NOUN
                and counted.key(at - 1) not in _CIRCUMSTANCES
                and counted.key(at) not in ("once", "twice")
                else ""
            )
            excess = counted[:at] + Phrase.of(f"{link}more than") + counted[at + length :]
            bans.append(_ban(statement, excess, *conditions))
            break
    if size < len(act):
        thing = _without_amount(counted) if bans else counted
        bans.append(_ban(statement, thing + act[size + 1 :], *conditions))
    subject = Phrase.of(statement.subject)
    if permits and (length := subject.match(WORDS["ceilings"])) and is_number(subject.key(length)):
        bans.append(
            _ban(replace(statement, subject=f"more than {subject[length:]}"), act, *conditions)
        )
    return bans


def _lasts(act: Phrase, number: int) -> bool:
    return act.key(number + 1).removesuffix("s") in _DURATIONS


def _particle(act: Phrase) -> bool:
    return act.key(1) in ("up", "out", "in", "home", "along") and act.key(2) != "to"


def _is_ceiling_by_comparison(act: Phrase, at: int) -> bool:
    compares = act.key(at) in ("no", "not") and act.key(at + 2) == "than"
    is_count = act.key(at + 1) == "more" and is_number(act.key(at + 3))
    return compares and not is_count and act.key(at + 1) not in _NOT_CEILINGS


def _without_amount(act: Phrase) -> Phrase:
    """Turns "have up to two visitors at a time" into "have visitors"."""
    number = next((i for i, key in enumerate(act.keys) if is_number(key)), None)
    if number is None:
        return act
    start = next(i for i in range(number + 1) if i + act.match(WORDS["ceilings"], i) == number)
    if act.key(start - 1) in _CIRCUMSTANCES - {"in"} - _PLACES:
        return act[: start - 1]
    if _lasts(act, number) and start > 1:
        return act[:start]
    noun = act[number + 1 : act.find(WORDS["prepositions"] | {",", "each"}, number + 1)]
    return act[:start] + (Phrase.of("a") if act.key(number) == "one" else Phrase()) + noun or act


def _beyond_hours(statement: Statement) -> list[Statement]:
    """Reads "until 9pm" and "between 8am and noon"."""
    act = Phrase.of(statement.act)
    at = act.find({"until", "till", "between", "from", "before", "after"}, 1)
    hours = act[at:]
    if not any(is_time(key) for key in hours.keys[1:3]) or hours.key(1).endswith(("day", "days")):
        return []
    if hours.key(0) in ("until", "till"):
        return [_ban(statement, act[:at] + Phrase.of("after") + hours[1:], statement.condition)]
    return [_ban(statement, act[:at], statement.condition, f"except {hours}")]


def _in_exceptions(statement: Statement, stance: Operator) -> list[Statement]:
    """Where a permission or an exemption has an exception, the opposite holds in that case."""
    act, clauses = split_clauses(Phrase.of(statement.act))
    circumstance, later = split_clauses(Phrase.of(statement.condition), is_condition=True)
    act, clauses = act + circumstance, clauses + later
    others = [clause for clause in clauses if clause.kind is Kind.OCCASION]
    found = []
    for _, opener, body in (clause for clause in clauses if clause.kind is Kind.EXCEPTION):
        if body.key(0) in ("as", "otherwise") or opener.has({"that"}):
            continue  # It points to another rule.
        if opener.has({"unless", "if", "when", "where", "while"}):
            found.append(_ban(statement, act, *others, f"if {body}"))
        else:
            narrowed = for_case(statement, act, body)
            found.append(_ban(narrowed, Phrase.of(narrowed.act), *others))
    return [replace(each, stance=stance) for each in found]


def _is_place(phrase: Phrase) -> bool:
    is_located = phrase.key(0) in ("in", "on", "at") and phrase.key(1) in WORDS["determiners"]
    is_timed = any(is_time(key) or key in WORDS["circumstances"] for key in phrase.keys)
    return phrase.key(0) in _PLACES - {"overnight"} or is_located and not is_timed


def for_case(statement: Statement, act: Phrase, case: Phrase) -> Statement:
    """The statement narrowed to the place, person or thing after "except" or "but not"."""
    if case.key(0) in _CIRCUMSTANCES | {"if", "when", "while"}:
        end = act.find({case.key(0), "anywhere", "everywhere"} | _PLACES, 1)
        if end == len(act) and _is_place(case):
            end = next((i for i in range(1, len(act)) if _is_place(act[i:])), end)
        return replace(statement, act=str(act[:end] + case))
    if (everywhere := act.find({"anywhere", "everywhere"})) < len(act):
        return replace(statement, act=str(act[:everywhere] + Phrase.of("in") + case))
    if statement.form is Form.NOUN or starts_with_gerund(case) or is_surely_verb(case, 0):
        return replace(statement, act=str(case))
    if names_people(case) and not names_people(act[1:]):
        return replace(statement, act=str(act), subject=str(case), addressed=False)
    return replace(statement, act=str(act[: verb_position(act) + 1] + case))
