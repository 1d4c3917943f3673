"""Takes a statement apart into its bare behavior, whom it binds, when, and its exceptions."""

from typing import NamedTuple

from deontic_jax.norms.grammar.conditions import Clause, Kind, split_clauses
from deontic_jax.norms.grammar.lexicon import (
    WORDS,
    base_form,
    is_gerund,
    is_past,
    is_plural,
    is_verb,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.subjects import (
    is_anyone,
    modifier_position,
    names_people,
    with_article,
)
from deontic_jax.norms.grammar.verb_phrases import (
    from_gerund,
    said_of_you,
    starts_with_gerund,
    to_gerund,
    verb_position,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Statement

_WHOEVER = {"those", "any person", "all persons", "every person", "each person", "all people"}
_EVENTS = {"in the event of", "in case of", "in the case of"}
_REASONS = {"because", "since", "out of respect", "out of consideration", "as a courtesy"}
_AIMS = {"keep", "avoid", "prevent", "protect", "help", "ensure", "reduce", "maintain", "make"}
_AIMS |= {"save", "preserve", "minimize", "minimise", "stay", "be", "show", "respect", "improve"}
_OB = Operator.OBLIGATORY
_SAKES = {"safety", "security", "comfort", "hygiene", "reasons", "sake", "benefit", "protection"}
_PERMITS = {"may", "can"}


class Parts(NamedTuple):
    """Of "Members must wear gloves when welding, unless seated"."""

    behavior: str  # "wearing gloves"
    who: str | None = None  # "members"
    when: str | None = None  # "welding"
    unless: str | None = None  # "seated"


def parts_of(statement: Statement) -> Parts:
    subject, clauses = split_clauses(Phrase.of(statement.subject))
    act, in_act = split_clauses(Phrase.of(statement.act))
    circumstance, in_condition = split_clauses(Phrase.of(statement.condition), is_condition=True)
    clauses += in_act + in_condition

    if circumstance.key(0) == "by" and "agree" in statement.judgment:  # "By joining, you agree to"
        circumstance = Phrase()
    is_duty = statement.operator is _OB and not Phrase.of(statement.judgment).has({"way", "thing"})
    circumstance, purpose = _without_aim(circumstance, is_duty=is_duty)
    if not subject:
        subject, circumstance = _addressee(circumstance)
    who, when = "", [purpose]
    if names_people(subject) and not subject.match({"more than", "at least"}):
        if Phrase.of(statement.judgment).key(0) == "no":  # "No member shall" leaves "member".
            subject = with_article(subject)
        who, relative = _who_and_when(subject)
        subject, when = Phrase(), [relative, purpose]
    if statement.form is Form.VERB:
        if subject and act.key(0) in ("include", "contain") and not act.has({"in"}):
            subject, act = Phrase(), Phrase.of("include") + act[1:] + Phrase.of("in") + subject
        act = to_gerund(act)
    behavior, leave = subject + act + circumstance, ""
    if not (
        is_duty and is_past(behavior.key(behavior.find({"without"}) - 1))
    ):  # "work done without"
        behavior, leave = _without_leave(behavior)
    if statement.operator is Operator.IMPERMISSIBLE and _is_denied(statement):
        behavior = _before_for_until(behavior)
    if any(clause.opener.match({"as soon as"}) for clause in clauses):
        behavior += Phrase.of("at once")

    when += [_occasion(c) for c in clauses if c.kind in (Kind.OCCASION, Kind.PROVISO)]
    unless = [leave, *(_exception(c) for c in clauses if c.kind is Kind.EXCEPTION)]
    return Parts(str(behavior), who or None, _joined(when, "and"), _joined(unless, "or"))


def _without_aim(circumstance: Phrase, *, is_duty: bool) -> tuple[Phrase, str]:
    """Drops a rule's reason. In "To vote, you must register" the aim is the duty's occasion."""
    sake = max((i for i, key in enumerate(circumstance.keys) if key == "for"), default=0)
    if circumstance.key(sake) == "for" and circumstance[sake:].has(_SAKES):
        circumstance = circumstance[:sake]
    circumstance = circumstance[: circumstance.find({"because"})]
    aim = circumstance[circumstance.match({"in order"}) :]
    if circumstance.match(_REASONS) or aim.key(0) == "to" and aim.key(1) in _AIMS:
        return Phrase(), ""
    if is_duty and aim.key(0) == "to" and is_verb(aim.key(1)):
        return Phrase(), f"you {aim[1:]}"
    return circumstance, ""


def _joined(parts: list[str], link: str) -> str | None:
    return f" {link} ".join(dict.fromkeys(filter(None, parts))) or None


def _addressee(circumstance: Phrase) -> tuple[Phrase, Phrase]:
    """Takes "for cyclists" out of "required for cyclists on the track"."""
    people = circumstance[1:]
    if circumstance.key(0) not in ("for", "from", "of", "to", "as") or not names_people(people):
        return Phrase(), circumstance
    end = people.find(WORDS["prepositions"] - {"under", "over", "with", "without", "of", "than"}, 1)
    end = len(people) if people.has({"who"}) else end
    return people[:end].trimmed(), people[end:]


def _who_and_when(subject: Phrase) -> tuple[str, str]:
    """Gives "members" and "you weld" for "all members who weld"."""
    at = modifier_position(subject)
    noun, modifier = subject[:at], subject[at:].trimmed()
    is_whoever = is_anyone(noun) or noun.spelled() in _WHOEVER
    if modifier.key(0) in ("who", "that"):
        when = str(said_of_you(modifier[1:])).replace(" their ", " your ")
    elif starts_with_gerund(modifier):
        when = str(modifier)
    elif is_whoever and modifier.key(0) in ("with", "without"):
        when = f"you {'do not ' * (modifier.key(0) == 'without')}have {modifier[1:]}"
    elif modifier and is_whoever:
        when = f"you are {modifier}"
    else:
        noun, when = subject, ""
    if noun.key(0) in ("all", "each", "every", "any") and not is_whoever:
        noun = with_article(noun[1 + (noun.key(1) == "of") :])
    return "" if is_whoever else str(noun), when


def _without_leave(behavior: Phrase) -> tuple[Phrase, str]:
    """Takes "without permission" off, as the exception "with permission"."""
    at = behavior.find({"without"}, 1)
    lacking = behavior[at + 1 :]
    if not lacking[: lacking.find(WORDS["prepositions"])].has(WORDS["leave"]):
        return behavior, ""
    return behavior[:at].trimmed(), str(lacking) if starts_with_gerund(
        lacking
    ) else f"with {lacking}"


def _is_denied(statement: Statement) -> bool:
    return statement.negated or Phrase.of(statement.judgment).has({"no", "not", "never", "nobody"})


def _before_for_until(behavior: Phrase) -> Phrase:
    """ "Do not leave until noon" forbids leaving before noon."""
    at = behavior.find({"until"})
    lasts = base_form(behavior.key(verb_position(behavior))) in WORDS["lasting verbs"]
    if at == len(behavior) or lasts:
        return behavior
    return behavior[:at] + Phrase.of("before") + behavior[at + 1 :]


def _occasion(clause: Clause) -> str:
    if clause.opener.spelled() not in _EVENTS:
        return str(clause.body)
    return f"there {'are' if is_plural(clause.body.keys[-1]) else 'is'} {clause.body}"


def _exception(clause: Clause) -> str:
    """ "Except that staff may park here" excepts the case that "staff park here"."""
    body = clause.body
    modal = body.find(_PERMITS)
    if clause.opener.has({"that"}) and modal < len(body):
        body = body[:modal] + body[modal + 1 :]
    return str(body)


def statement_of(parts: Parts, operator: Operator) -> Statement:
    """A statement that has these parts, for a rule whose own sentence cannot be rewritten."""
    act, form = Phrase.of(parts.behavior), Form.NOUN
    if starts_with_gerund(act):
        act, form = (verb, Form.VERB) if (verb := from_gerund(act)) else (act, Form.GERUND)
    subject = parts.who if parts.who and form is Form.VERB else ""
    conditions = [
        f"for {parts.who}" if parts.who and not subject else "",
        f"when {parts.when}" if parts.when else "",
        f"{_exception_opener(Phrase.of(parts.unless))} {parts.unless}" if parts.unless else "",
    ]
    condition = " ".join(filter(None, conditions))
    return Statement("", operator, str(act), form, subject=subject, condition=condition)


def _exception_opener(unless: Phrase) -> str:
    first = unless.key(0)
    if first in WORDS["prepositions"] | WORDS["places and times"] | {"as"} and first != "there":
        return "except"
    if is_gerund(first):
        return "except when"
    main = unless[: unless.find({"who", "which", "that"})]
    is_clause = first in WORDS["subject pronouns"] and unless.words[0].text != "IT"
    is_clause |= first == "otherwise" or main.has(WORDS["auxiliaries"])
    is_clause |= is_past(first) and main.key(1) in WORDS["prepositions"] | {""}
    return "unless" if is_clause else "except for"
