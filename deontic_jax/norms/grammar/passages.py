"""Reads a run of sentences, in which one may refer back: "This does not apply on Sundays"."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from deontic_jax.norms.grammar.bounds import as_bans
from deontic_jax.norms.grammar.clauses import read_sentence
from deontic_jax.norms.grammar.conditions import with_condition
from deontic_jax.norms.grammar.doubts import doubt, first_part
from deontic_jax.norms.grammar.lexicon import (
    OBJECT_STARTS,
    PERMISSION,
    RULINGS,
    WORDS,
    base_form,
    is_number,
    is_plural,
    is_third_person,
    is_verb,
    singular,
    verb_of_participle,
)
from deontic_jax.norms.grammar.parts import parts_of
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.predicates import finite_verb, read_predicate, read_verb_group
from deontic_jax.norms.grammar.sanctions import has_threat, is_threat
from deontic_jax.norms.grammar.subjects import head_noun, is_conduct, is_no_one, names_people
from deontic_jax.norms.grammar.verb_phrases import starts_with_gerund
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, NoJudgment, Settle, Statement, Unreadable

_LINKS = {"but", "however", "yes", "and", "note that", "note", "of course", ",", ":"}
_THIS = {"this", "that", "it", "doing so", "doing this"} | {
    f"{pointer} {noun}"
    for pointer in ("this", "the", "these")
    for noun in ("rule", "rules", "ban", "restriction", "requirement", "limit", "policy", "section")
}
_NOT_APPLYING = {"does not apply", "do not apply", "shall not apply", "does not include"}
_NOT_APPLYING |= {"does not cover", "excludes", "is waived", "is not required", "is lifted"}
_ONLY_APPLYING = {"only applies", "applies only", "only apply", "apply only"}
_INCLUDING = {"includes", "also includes", "covers", "also covers"}
_EXCEPTION_IS = {"exception", "exceptions", "the exception", "the exceptions"} | {
    f"the {which} exception{s}" for which in ("one", "only", "sole") for s in ("", "s")
}
_ARE_EXCEPTED = {"do not count", "does not count", "excepted", "exempt"} | {
    f"{verb} {word}"
    for verb in ("is", "are")
    for word in ("exempt", "excepted", "exempted", "the exception", "an exception", "excused")
    + ("the only exception", "the only exceptions", "the one exception", "exceptions")
}
_MAY = {"may", "can", "may do so", "can do so", "are allowed to"}
_NEED_NOT = {"need not", "do not", "do not need to", "do not have to", "are not required to"}
_EXCEPTING = {"exception", "exceptions", "exempt", "excepted", "exempted", "waived"}
_PLAIN_VERDICTS = {
    "appropriate",
    "fine",
    "ok",
    "okay",
    "expected",
    "necessary",
    "essential",
    "inappropriate",
}
_ITSELF = {
    "these rules",
    "this rule",
    "the rules above",
    "the rules below",
    "the above rules",
    "the following rules",
}
_ITSELF |= {"any rule", "this policy", "this code", "these terms", "these guidelines"}
_ITSELF |= {"this clause", "this regulation", "of these regulations", "of these conditions"}
_DONE_ABOVE = {"do so", "do this", "do that", "doing so", "doing this", "have either", "have one"}
_PARTICULAR = WORDS["subject pronouns"] | {"our", "some", "many", "most", "these", "people"}
_STATES = WORDS["states of affairs"] | WORDS["happenings"] | WORDS["feelings"] | WORDS["approvals"]
_STATES |= {"be", "receive", "make", "count", "mind"}
_BEFORE_NO_VERB = WORDS["determiners"] - {"each", "all"} | WORDS["prepositions"] | {"who", "only"}
_ALL = {"each", "every", "everyone", "everybody", "anyone"}
_LONGEST_SUBJECT = 8
_UNREAD = "looks like a rule, but its wording could not be read"
_STRAY_EXCEPTION = "is an exception to a rule in another paragraph: put them together"
_MOST_ADDED = 4  # Sentences that refer back to one rule, so that its length has a bound.


@dataclass
class Finding:
    """What the sentences from `first` to `last` state, or why they could not be read."""

    first: int
    last: int
    statements: list[Statement]
    problem: Unreadable | None = None


def read_passage(
    sentences: Iterable[Phrase | Unreadable], settle: Settle | None, *, is_rulebook: bool
) -> list[Finding]:
    """The norms of the sentences. A rulebook's remarks give none, though they sound like maxims."""
    findings: list[Finding] = []
    for at, sentence in enumerate(sentences):
        if isinstance(sentence, Unreadable):
            findings.append(Finding(at, at, [], sentence))
            continue
        rule = findings[-1] if findings and findings[-1].statements else None
        if rule and at - rule.first <= _MOST_ADDED and _refers_back(rule, sentence):
            rule.last = at
            continue
        if (
            is_rulebook
            and not rule
            and _exception(sentence.uncapitalized())
            and sentence.match(_THIS | _EXCEPTION_IS)
        ):
            findings.append(Finding(at, at, [], Unreadable(_STRAY_EXCEPTION)))
            continue
        if rule and rule.last == at - 1:
            sentence = _with_they_named(sentence, rule.statements[-1])
        try:
            statements = read_sentence(sentence, settle)
            if is_rulebook and all(each.is_maxim for each in statements):
                statements = _custom(sentence) or statements
        except Unreadable as problem:
            if not (is_rulebook and isinstance(problem, NoJudgment)):
                findings.append(Finding(at, at, [], problem))
            continue
        is_dismissed = any(map(_is_about_rules, statements))
        if rule and rule.last == at - 1 and _excepts(rule, sentence, statements):
            rule.last = at
        elif statements := [s for s in statements if not is_rulebook or _is_rule(s)]:
            findings.append(Finding(at, at, statements))
            if is_rulebook:
                _except_allowed(
                    rule if rule and rule.last == at - 1 else None, sentence, statements
                )
        elif is_rulebook and not is_dismissed and _sounds_like_rule(sentence):
            findings.append(Finding(at, at, [], Unreadable(_UNREAD)))
    for finding in findings:
        finding.statements = [
            ban for each in finding.statements for ban in as_bans(each, is_rule=is_rulebook)
        ]
    return [each for finding in findings for each in _checked(finding, is_rulebook)]


def _checked(finding: Finding, is_rulebook: bool) -> list[Finding]:
    """The finding, with a problem in place of the statements that cannot be trusted."""
    doubts = [doubt(each, is_rule=is_rulebook) for each in finding.statements]
    problem = next(filter(None, doubts), None)
    if problem is None:
        return [finding]
    kept = (first_part(s) if why else s for s, why in zip(finding.statements, doubts, strict=True))
    trusted = list(filter(None, kept))
    return [replace(finding, statements=trusted), replace(finding, statements=[], problem=problem)]


def _with_they_named(sentence: Phrase, before: Statement) -> Phrase:
    """ "They must knock" is said of the subject of the rule before it."""
    subject = Phrase.of(before.subject)
    is_kind = subject and is_plural(head_noun(subject)) and sentence.key(0) == "they"
    return subject + sentence[1:] if is_kind and read_verb_group(sentence, 1) else sentence


def _custom(sentence: Phrase) -> list[Statement]:
    """In a rulebook, "Players never argue" and "Each member brings a mug" are rules."""
    start = sentence.find({","}) + 1
    if sentence.match(WORDS["condition openers"]) and start < len(sentence):
        return [
            with_condition(s, sentence[: start - 1].uncapitalized()) or s
            for s in _custom(sentence[start:])
        ]
    if sentence.match({"nobody but", "no one but", "nobody except", "no one except"}):
        sentence = Phrase.of("Only") + sentence[sentence.find({"but", "except"}) + 1 :]
    for at in range(1, min(len(sentence), _LONGEST_SUBJECT)):
        subject, (verb, negations) = sentence[:at], finite_verb(sentence, at)
        word = sentence.key(verb)
        is_all = is_no_one(subject) or subject.key(0) in _ALL
        if not (is_verb(word) or is_third_person(word)) or subject.keys[-1] in _BEFORE_NO_VERB:
            continue
        if not (is_no_one(subject) or names_people(subject)):
            continue
        is_kind = is_plural(subject.keys[-1]) and subject.key(0) not in _PARTICULAR
        is_strict = negations or "always" in sentence.keys[at:verb] or "own" in sentence.keys
        is_strict = (
            is_strict or word in WORDS["chores"] or sentence.has({"except", "unless", "only"})
        )
        is_sole = subject.key(0) == "only" and not any(map(is_number, subject.keys))
        if not (is_all or is_sole or is_kind and is_strict) or base_form(word) in _STATES:
            return []
        modal = Phrase.of(f"{'may' if is_sole else 'must'} {'not ' * negations}{base_form(word)}")
        return read_sentence(subject + modal + sentence[verb + 1 :], None)
    return []


def _refers_back(rule: Finding, sentence: Phrase) -> bool:
    """Whether the sentence is about the rule before it. If so, that rule is changed to suit."""
    sentence = sentence[sentence.skip(_LINKS) :].uncapitalized()
    this = sentence.match(_THIS)
    last = rule.statements[-1]
    if condition := _exception(sentence) or _scope(sentence) or _waiver(last, sentence):
        rule.statements = [
            replace(each, condition=", ".join(filter(None, (each.condition, condition))))
            for each in rule.statements
        ]
    elif this and (length := sentence.match(_INCLUDING, this)):
        start = sentence.skip({",", "but is not limited to"}, this + length)
        included = sentence[start:].trimmed()
        is_kind = last.form is Form.NOUN or starts_with_gerund(included)
        if is_kind and included and last.operator is Operator.IMPERMISSIBLE:
            rule.statements.append(replace(last, act=str(included), form=Form.NOUN))
    elif this and sentence.key(this) == "is" and not last.judgment:
        predicate = read_predicate(sentence, this + 1)
        if not predicate or sentence[predicate.end :] or not predicate.force:
            return False
        if predicate.core not in RULINGS and predicate.core != "necessary":
            return False
        rule.statements[-1] = replace(last, judgment=str(sentence), stance=predicate.stance(None))
    elif sentence.has(_EXCEPTING) and not sentence.has(WORDS["negators"] | {"without"}):
        rule.statements = []
        rule.problem = Unreadable(f'has an exception that could not be read ("{sentence}")')
    else:
        return False
    return True


def _exception(sentence: Phrase) -> str:
    """The exception that a sentence makes to the one before it, as a clause, or ""."""
    this = sentence.match(_THIS)
    if this and (length := sentence.match(_NOT_APPLYING, this)):
        case = sentence[this + length :]
    elif this and sentence.key(this) == "is" and (end := _permission_end(sentence, this + 1)):
        case = sentence[end:].trimmed()  # "It is fine on Sundays."
        if case.key(0) not in WORDS["prepositions"] - {"to", "for"} | {"if", "when"}:
            return ""
    elif length := sentence.match(_EXCEPTION_IS):
        start = sentence.skip(
            {"to this", "rule", "include", "is", "are", "may be", "can be", "made", ":", "-"},
            length,
        )
        case = (
            sentence[start : sentence.find({"which", "where"}, start + 1)]
            if start > length
            else Phrase()
        )
    elif sentence.key(0) in ("if", "when") and sentence.has({","}):  # "If it rains, that is okay."
        main = sentence.skip({"then"}, sentence.find({","}) + 1)
        verb = main + sentence.match(_THIS, main)
        waived = sentence.match(_NOT_APPLYING, verb)
        end = verb + waived if waived else _permission_end(sentence, verb + 1)
        case = (
            sentence[: sentence.find({","})] if verb > main and end == len(sentence) else Phrase()
        )
    else:
        at = next((i for i in range(1, len(sentence)) if sentence.match(_ARE_EXCEPTED, i)), 0)
        rest = sentence[at + sentence.match(_ARE_EXCEPTED, at) :]
        is_about_it = not rest or rest.has({"this"}) or rest.key(0) == ","
        case = (
            sentence[:at] if is_about_it and not sentence[:at].has(WORDS["negators"]) else Phrase()
        )
    case = case[case.key(0) in ("to", "for") :].trimmed()
    if not case:
        return ""
    opens = case.key(0) in WORDS["prepositions"] | {"if", "when", "while", "where"}
    return f"except {case}" if opens else f"except for {case}"


def _waiver(rule: Statement, sentence: Phrase) -> str:
    """The exception in a sentence that leaves its act unsaid: "Members don't need to"."""
    endings = _MAY if rule.operator is Operator.IMPERMISSIBLE else _NEED_NOT
    sentence = sentence[: len(sentence) - 2 * (sentence.spelled(-2) in (", though", ", however"))]
    at = next((i for i in range(1, len(sentence)) if sentence.spelled(i) in endings), 0)
    case = sentence[:at]
    if case.key(0) in WORDS["condition openers"] and case.keys[-1] == "you":
        return f"except {case[:-1].trimmed()}"
    return f"except for {case}" if case and names_people(case) and case.key(0) != "you" else ""


def _permission_end(sentence: Phrase, at: int) -> int:
    predicate = read_predicate(sentence, at)
    permits = predicate and predicate.force is PERMISSION and not predicate.negations
    return predicate.end if predicate and permits else 0


def _scope(sentence: Phrase) -> str:
    """The condition that "This applies only to staff" or "This applies at night" sets, or ""."""
    this = sentence.match(_THIS)
    only = sentence.match(_ONLY_APPLYING, this)
    length = only or sentence.match({"applies", "apply"}, this)
    case = sentence[this + length :].without("only")
    widens = case.has({"all", "every", "everyone", "also", "too", "even", "any", "well", "both"})
    if (
        not (this and length and case)
        or not sentence.has({"only"})
        and (widens or case.key(0) == "to")
    ):
        return ""
    if case.key(0) == "to":
        return f"for {case[1:]}" if names_people(case[1:]) else f"when it concerns {case[1:]}"
    return str(case) if case.key(0) in ("if", "when", "while") else f"when {case}"


def _excepts(rule: Finding, sentence: Phrase, statements: list[Statement]) -> bool:
    """Whether a permission is a case of the ban before it: "No dogs. Guide dogs are welcome"."""
    ban = rule.statements[-1]
    if len(statements) != 1 or ban.operator is not Operator.IMPERMISSIBLE:
        return False
    leave = statements[0]
    if leave.stance is not Operator.PERMISSIBLE or as_bans(leave, is_rule=True) != [leave]:
        return False
    banned, allowed = (_stems(parts_of(ban).behavior), _stems(f"{leave.subject} {leave.behavior}"))
    contrasts = sentence.key(0) in ("however", "but") or sentence.has({"however", "though"})
    parts = parts_of(leave)
    points_back = parts.behavior.endswith((" them", " it", "doing so"))
    is_case = banned <= allowed or contrasts and banned & allowed or points_back and any(parts[1:])
    if not is_case or not allowed - banned:
        return False
    is_new = bool(_stems(parts.behavior) - banned) and not points_back
    case = " and ".join(filter(None, (parts.who, parts.behavior * is_new, parts.when)))
    rule.statements[-1] = replace(ban, condition=f"{ban.condition} except for {case}".strip())
    return True


def _except_allowed(rule: Finding | None, sentence: Phrase, statements: list[Statement]) -> None:
    """What is allowed right after a ban is no breach of it: "No food. Bottled water is fine"."""
    run = statements if len(statements) > 1 or rule is None else rule.statements
    at, leave = len(run) - 1 - (run is statements), statements[-1]
    ban = run[at]
    if ban.operator is not Operator.IMPERMISSIBLE or leave.stance is not Operator.PERMISSIBLE:
        return
    if leave.negated or as_bans(leave, is_rule=True) != [leave]:
        return
    parts = parts_of(leave)
    are_things = all(
        each.form is Form.NOUN and not any(is_conduct(Phrase.of(k)) for k in each.act.split())
        for each in (ban, leave)
    )
    shared = _stems(parts_of(ban).behavior) & _stems(parts.behavior)
    is_degree = sentence.key(sentence.find({"however"}) + 2) in ("like", "want", "wish")
    are_things |= ban.form is leave.form and sentence.has({"however", "though"}) and not is_degree
    if are_things or shared and sentence.has({"however", "but", "though"}):
        case = " ".join(filter(None, (parts.who, parts.behavior)))
        case += f" when {parts.when}" * bool(parts.when)
        run[at] = replace(ban, condition=f"{ban.condition} except for {case}".strip())


def _stems(text: str) -> set[str]:
    small = WORDS["determiners"] | WORDS["prepositions"] | WORDS["conjunctions"]
    return {singular(base_form(key)) for key in Phrase.of(text).keys if key not in small}


def _is_rule(statement: Statement) -> bool:
    """Tells a rule from the remarks and greetings that a rulebook has among them."""
    judgment, act = Phrase.of(statement.judgment), Phrase.of(statement.act)
    if statement.is_maxim or _is_about_rules(statement):
        return False
    if statement.operator is Operator.OPTIONAL and act.match({"reach us", "find", "contact us"}):
        return False
    if judgment.spelled() in ("", "please"):
        tells_hours = act.key(0) in ("open", "close") and act.key(1) not in OBJECT_STARTS
        tells_hours &= act.has({"to", "daily", "from", "until", "every", "all"})
        return not act.match(WORDS["courtesies"]) and not tells_hours
    if judgment.key(0) in ("it", "its") and act.key(0) in ("see", "meet", "hear", "know"):
        return False  # "It's good to see you."
    if statement.form is Form.NOUN and judgment.key(0) in ("is", "are"):
        rules = any(judgment.match(RULINGS, at) for at in range(len(judgment)))
        return (
            rules
            or judgment.has(
                _PLAIN_VERDICTS
                | WORDS["penalties"]
                | {"limited", "restricted", "reserved", "only", "for"}
            )
            or is_conduct(act)
        )
    return True


def _is_about_rules(statement: Statement) -> bool:
    """ "Breaking these rules earns a ban" adds no rule."""
    act = Phrase.of(statement.act)
    if act.spelled() in _DONE_ABOVE and statement.operator is Operator.IMPERMISSIBLE:
        return not Phrase.of(statement.judgment).has(WORDS["negators"])  # It names a penalty.
    return any(act.match(_ITSELF, at) for at in range(min(len(act), 6)))


def _sounds_like_rule(sentence: Phrase) -> bool:
    rules = any(sentence.match(WORDS["signs of a rule"], at) for at in range(len(sentence)))
    rules |= sentence.key(0) in ("except", "unless") or sentence.keys[-1] == "only"
    rules &= not sentence.match(
        {"it should be a", "there should be a", "that should", "this should"}
    )
    rules |= _sounds_like_custom(sentence)
    return (rules or has_threat(sentence)) and not is_threat(sentence)


def _sounds_like_custom(sentence: Phrase) -> bool:
    """ "Glass is not taken outside" and "Pupils need a note" may be facts, or may be rules."""
    if sentence.key(0) in _PARTICULAR | {"this", "that", "there", "the"}:
        return False
    for at, key in enumerate(sentence.keys[1:], 1):
        denies = key in ("is", "are") and sentence.key(at + 1) in ("not", "never")
        if denies and verb_of_participle(sentence.key(at + 2)):
            return sentence.key(at + 2) not in ("included", "provided", "known", "guaranteed")
        if key in ("need", "needs") and names_people(sentence[:at]):
            return sentence.key(at + 1) in WORDS["determiners"] and sentence.has(WORDS["leave"])
    return False
