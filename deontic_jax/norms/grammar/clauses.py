"""Finds the norms in a sentence, by cutting it into the clauses that each state one."""

import contextlib
from dataclasses import replace

from deontic_jax.norms.grammar import sanctions, signs
from deontic_jax.norms.grammar.acts import without_asides
from deontic_jax.norms.grammar.bounds import for_case
from deontic_jax.norms.grammar.conditions import (
    MAIN_CLAUSE_STARTS,
    split_clauses,
)
from deontic_jax.norms.grammar.lexicon import (
    OBJECT_STARTS,
    RULINGS,
    WORDS,
    is_noun,
    is_number,
    is_plural,
    is_third_person,
    is_time,
    is_verb,
)
from deontic_jax.norms.grammar.parts import parts_of
from deontic_jax.norms.grammar.phrase import DASHES, Phrase
from deontic_jax.norms.grammar.readers import (
    LAST_RESORTS,
    MAX_BREAKS,
    first_reading,
    read_clause,
    trial_reading,
)
from deontic_jax.norms.grammar.repairs import respelled, rewordings
from deontic_jax.norms.grammar.subjects import (
    affirmed_subject,
    is_anyone,
    is_narration,
    names_people,
)
from deontic_jax.norms.grammar.verb_phrases import (
    is_surely_verb,
    main_clause,
    starts_with_gerund,
    starts_with_verb,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Settle, Statement, Unreadable

_BREAKS = DASHES | {",", "and", "but", "so", ":"}
_MODALS = {"must", "shall", "should", "may", "can", "have", "has", "need", "needs"}
_FINITE = _MODALS | {"is", "are", "will"}
_WIDENING = {"including", "even", "especially", "whether", "not even", "such as", "of any"}
_WIDENING |= {"and in particular", "in particular", "and especially", "being", "that is"}
_INCLUDED = {"included", "too", "alike"}
_THOUGH = {", though", ", although", ", however", "although", "- though", "– though", "— though"}
_COMMANDS = {"please", "do not", "never", "always", "remember", "you"} | WORDS["mostly verbs"]
_BUT_NOT = {"but not", "but never", "just not", ", not", ", never", ", and never", ", and not"}
_BARE = {"", "please", "always", "never", "don't", "do not", "please don't", "please do not"}
_REMEDIES = {"report", "notify", "inform", "contact", "alert"}
_LONGEST_LABEL = 8


def read_sentence(sentence: Phrase, settle: Settle | None) -> list[Statement]:
    """Every norm that the sentence states: as it stands, else reworded, else by a last resort."""
    sentence = _without_subject_aside(respelled(sentence))
    if (at := sanctions.alternative_start(sentence)) and trial_reading(sentence[:at]):
        sentence = sentence[:at].trimmed()
    if statements := _read_clauses(sentence, settle):
        return statements
    for rewording in () if is_narration(sentence) else rewordings(sentence):
        with contextlib.suppress(Unreadable):  # No model: a repair needs a known judgment.
            if statements := _read_clauses(rewording, None):
                return statements
    statement = first_reading(LAST_RESORTS, sentence, None)
    return [statement] if statement else []


def _without_subject_aside(sentence: Phrase) -> Phrase:
    """Joins "No one, other than staff, may enter" up again. An exception moves to the end."""
    start = sentence.find({","})
    if sentence.match(WORDS["condition openers"]) and start < len(sentence):
        main = sentence[start + 1 :]
        joined = _without_subject_aside(main)
        return sentence if joined is main else sentence[: start + 1] + joined
    verbs = (i for i in range(start + 3, len(sentence)) if sentence.key(i) in _FINITE)
    verb = next(verbs, 0)
    subject, aside = sentence[:start], sentence[start + 1 : verb - 1]
    if sentence.key(verb - 1) != "," or subject.has(_FINITE) or is_surely_verb(subject, 0):
        return sentence
    if aside.match(WORDS["exceptions"] | WORDS["occasions"] | WORDS["provisos"]):
        return subject + sentence[verb:] + Phrase.of(",") + aside
    widens = aside.match(_WIDENING | WORDS["concessions"]) or aside.keys[-1] in _INCLUDED
    if aside.match({"including", "such as"}):  # "Smoking, including vaping," says what is meant.
        widens = names_people(affirmed_subject(subject)[0])
    return subject + sentence[verb:] if widens else sentence


def _read_clauses(sentence: Phrase, settle: Settle | None) -> list[Statement]:
    for read in (_after_label, _with_though, _with_denied_case):
        if statements := read(sentence, settle):
            return statements
    cut = _second_norm(sentence)
    if cut is None:
        statement = read_clause(sentence, settle)
        return [statement] if statement else []
    left, right = sentence[:cut].trimmed(), sentence[sentence.skip(_BREAKS, cut) :]
    first = read_clause(left, settle)
    if first and _only_explains(first, sentence[cut:]):
        if first.operator is not Operator.OPTIONAL:
            return [first]
        first = None  # The permission only concedes: "It's fine to rest, you should not quit."
    if first is None and left.key(0) == "the" and right.keys[-1] in ("it", "them"):
        thing = left[: left.find({"is", "are"})]  # "The attic is private, so stay out of it."
        right = right[:-1] + thing.uncapitalized() if len(thing) < min(len(left), 5) else right
    later = _read_clauses(_with_subject_of(left, right), settle)
    if (
        first
        and left.match(WORDS["condition openers"])
        and not right.match(WORDS["condition openers"])
    ):
        later = [replace(each, condition=each.condition or first.condition) for each in later]
    return [first, *later] if first else later


def _after_label(sentence: Phrase, settle: Settle | None) -> list[Statement]:
    """Reads what follows "Kitchen:", "Staff:" or "Prohibited:", under what the label says."""
    if statement := signs.ruling_label(sentence, settle):
        return [statement]
    mark = sentence.find(DASHES | {":"})
    is_title = 0 < mark < min(5, len(sentence) - 1) and sentence.words[mark + 1].text.istitle()
    is_title &= not starts_with_verb(sentence) and not sentence[:mark].has(WORDS["auxiliaries"])
    if sentence.key(mark) != ":" and not is_title or mark > _LONGEST_LABEL:
        mark = sentence.find({","})  # Only people are addressed with a comma: "Staff, lock up."
        if mark > 3 or not names_people(sentence[:mark]) or not sentence.match(_COMMANDS, mark + 1):
            return []
        if sentence.match(WORDS["condition openers"]):
            return []
    label, rest = sentence[:mark].uncapitalized(), sentence[mark + 1 :]
    if label.spelled() in WORDS["labels"] | WORDS["hedges"]:
        return _read_clauses(rest, settle)
    own = trial_reading(label)
    if own and own.judgment:  # "No trolling: it spoils the thread."
        return _read_clauses(label, settle) + _read_clauses(rest, settle)
    if is_time(label.key(0)) and is_time(label.key(len(label) - 1)):
        label = Phrase.of("at" if label.key(0)[0].isdigit() else "on") + sentence[:mark]
    if label.match(WORDS["condition openers"]):
        return _read_clauses(label + Phrase.of(",") + rest, settle)
    if starts_with_gerund(label) and rest.keys[-1:] == ("only",):  # "Parking: residents only"
        link = "is for" if names_people(rest[:-1]) else "is allowed"
        return _read_clauses(label + Phrase.of(link) + rest, settle)
    them = rest.find({"them"})
    if them < 3 and them < len(rest) and len(label) < 3 and is_plural(label.key(len(label) - 1)):
        rest = rest[:them] + label + rest[them + 1 :] if not names_people(label) else rest
    statements = _read_clauses(rest, settle) if rest else []
    people = label[: label.find({","})]
    for at, each in enumerate(statements):
        if each.judgment == signs.LIMIT:  # The label says what is limited.
            statements[at] = replace(each, act=signs.limit_on(label, Phrase.of(each.act)))
        elif _is_addressed_to(each, people):
            if each.form is Form.VERB:
                statements[at] = replace(each, subject=str(people))
            else:
                statements[at] = replace(each, condition=f"for {people} {each.condition}".strip())
    return statements


def _is_addressed_to(statement: Statement, label: Phrase) -> bool:
    """Tells "Guests: sign in" from "Guests: sign them in", where the label is only a topic."""
    if statement.subject or not label or is_anyone(label):
        return False
    return names_people(label) and not Phrase.of(statement.act).has({"them", label.keys[-1]})


def _with_subject_of(left: Phrase, right: Phrase) -> Phrase:
    """Gives a later clause the subject that it leaves out, or points to with "it" or "they"."""
    start = left.find({","}) + 1 if left.match(WORDS["condition openers"]) else 0
    subject = left[start : left.find(WORDS["auxiliaries"] | _MODALS, start)]
    pronoun = right.key(0) in ("it", "they")
    if left.key(0) == "we" and right.key(0) == "they" and len(left) == 3:
        return left[2:] + right[1:]  # "We love dogs, but they can't come in."
    if len(subject) == len(left[start:]) or subject.key(0) in ("it", "there", "no", "only", "do"):
        return right
    is_ruled = right.key(0) in ("is", "are") and right[:3].has(RULINGS.keys() | {"to"})
    if subject.has({"do"}) or right.key(pronoun) not in _MODALS and not is_ruled:
        return right
    return subject + right[pronoun:]


def _with_though(sentence: Phrase, settle: Settle | None) -> list[Statement]:
    """Reads what follows ", though" as an exception, unless it is a duty or only a remark."""
    at = next((i for i in range(2, len(sentence)) if sentence.match(_THOUGH, i)), 0)
    left, right = sentence[:at].trimmed(), sentence[at + sentence.match(_THOUGH, at) :].trimmed()
    is_degree = sentence.key(at + 1) == "however" and not trial_reading(right)  # "however small"
    if not at or len(right) < 3 or is_degree or not (rules := _read_clauses(left, settle)):
        return []
    *others, rule = rules
    if right.match({"not", "never", "only"}) and not right.has(_FINITE):
        return _read_clauses(left + Phrase.of(", but") + right, settle)
    later = _read_clauses(_with_subject_of(left, right), settle)
    verb = next((i for i in range(1, len(right)) if _is_verb_after_people(right, i)), 0)
    later = [each for each in later if each.judgment or not verb]  # A subject is no command.
    if rule.operator is Operator.OPTIONAL or any(
        s.operator is not Operator.OPTIONAL for s in later
    ):
        return rules + later
    if later:
        behavior, who, when, _ = parts_of(later[0])
        is_waived = who and later[0].stance is Operator.OMISSIBLE
        case = "for " + " ".join(
            filter(None, (who, "" if is_waived else behavior, when and f"when {when}"))
        )
    elif verb:  # "though students sing for free"
        case = f"for {right[:verb]}"
    elif right.key(0) in ("we", "i", "it", "that", "this", "there"):
        return rules
    else:
        case = f"that {right}"
    return [*others, replace(rule, condition=f"{rule.condition} except {case}".strip())]


def _is_verb_after_people(clause: Phrase, at: int) -> bool:
    is_finite = is_verb(clause.key(at)) or clause.key(at) in _FINITE
    return is_finite and names_people(clause[:at]) and not is_anyone(clause[:at])


def _with_denied_case(sentence: Phrase, settle: Settle | None) -> list[Statement]:
    """Reads both halves of "Dogs are allowed outside, but not in the hall"."""
    at = next((i for i in range(2, len(sentence)) if sentence.match(_BUT_NOT, i)), 0)
    left, case = sentence[:at].trimmed(), sentence[at + sentence.match(_BUT_NOT, at) :]
    if not at or not case or left.has({"some"}):
        return []
    is_set_off = sentence.key(at - 1) == "," and case.key(0) in WORDS["prepositions"]
    if left[1:].has(WORDS["subordinators"]) and not is_set_off:
        return []
    first = trial_reading(left)
    if first is None or first.negated:
        return []
    is_bounded = left.has({"only"}) and case.key(0) in WORDS["prepositions"]
    is_bounded &= first.form is not Form.VERB and sentence.key(at + 1) == "and"
    if first.stance is not Operator.PERMISSIBLE and not is_bounded:
        return []
    is_aside = left.key(0) in ("it", "its") or case.has({","}) or case.key(0) in ("a", "an")
    is_aside &= sentence.key(at) == ","
    is_aside |= (
        first.form is Form.NOUN and sentence.key(at + 1) == "never" and starts_with_verb(case)
    )
    if is_aside or not (first := read_clause(left, settle)):
        return []
    case = case[case.key(0) == "to" and first.form is Form.VERB and starts_with_verb(case[1:]) :]
    if first.form is Form.VERB and len(case) == 1 and starts_with_verb(case):
        denied = replace(first, act=str(case))
    else:
        denied = for_case(first, split_clauses(Phrase.of(first.act))[0], case)
    return [first, replace(denied, judgment="not", stance=Operator.IMPERMISSIBLE, condition="")]


def _second_norm(sentence: Phrase) -> int | None:
    """Where a second norm is joined on: "You may sit, but you must not smoke"."""
    for cut in [i for i, key in enumerate(sentence.keys) if i and key in _BREAKS][:MAX_BREAKS]:
        left, right = sentence[:cut], sentence[sentence.skip(_BREAKS, cut) :]
        if sentence.key(cut) == "-" and not sentence.is_dash(cut):
            continue
        is_range = (
            sentence.key(cut) == "and" and "between" in left.keys[-3:] and is_number(right.key(0))
        )
        if is_range or right.key(1) == "which":
            continue
        follows = sentence.match({", so"}, cut) and not right.match({"that", "as", "long"})
        if left.match(WORDS["condition openers"]) and not left.has({","}) and not follows:
            continue
        if sentence.key(cut) == "so" and sentence.key(cut - 1) != "," and trial_reading(left):
            continue
        if right.match({"or", "otherwise"}) and not without_asides(sentence)[cut:]:
            continue  # A threat: "Be quiet, or you may be sent out."
        if right.match({"even if", "even when", "even though"}) and not right.has({","}):
            continue
        if right.match(
            WORDS["provisos"] | WORDS["exceptions"] | {"long as", "only if", "only when"}
        ):
            continue
        if right.key(0) in ("no", "not") and right.key(2) == "than" and left.has(_MODALS):
            continue  # "You may build a shed, no taller than the fence."
        if sanctions.is_threat(right) and left.key(0) == "no" and trial_reading(left):
            return cut  # "No spam, and repeat offenders may be banned."
        second = trial_reading(right) or trial_reading(_with_subject_of(left, right))
        if second is None:
            _refuse_exception(left, sentence[cut:])
            continue
        first = trial_reading(left)
        follows = follows and not is_narration(left)
        if first is None and (follows or _is_preamble(left, sentence[cut:], second)):
            return cut
        if first and _stands_alone(first, second, left, sentence[cut:]):
            return cut
    return None


def _refuse_exception(left: Phrase, rest: Phrase) -> None:
    """Refuses a second norm that is left half said: "You may walk, but not run"."""
    contrasts = rest.match({"but", ", but"})
    elliptical = rest.spelled(-2) in ("is not", "are not", "have to", "should not", "may not")
    if not (contrasts and rest.key(contrasts) in ("not", "never") or elliptical):
        return
    if left.has({"some"}) and rest.has({"others"}):
        return  # One behavior: "It's okay to invite some friends but not others."
    first = trial_reading(left)
    if first is None or left[1:].has(WORDS["subordinators"]):
        return
    if first.operator is Operator.OPTIONAL or (elliptical and contrasts):
        raise Unreadable(f'states more than one norm ("{rest.trimmed()}"): give one at a time')


def _is_preamble(left: Phrase, rest: Phrase, second: Statement) -> bool:
    """Whether a statement of fact leads up to the norm: "Floors get wet, so you must walk"."""
    if left.match(WORDS["condition openers"]) or starts_with_gerund(left):
        return False
    right, main = rest[rest.skip(_BREAKS) :], main_clause(left)
    is_fact = any(k in _FINITE or is_third_person(k) and not is_noun(k) for k in main.keys[1:])
    is_fact |= left.key(0) == "we" and is_verb(left.key(1))
    has_subject = rest.key(0) == "," or right.key(0) not in _FINITE and right[:4].has(_FINITE)
    has_subject &= rest.key(0) == "," or not left.has({"will"})  # Penalties come in lists.
    is_fact &= not is_narration(left)
    if is_fact and rest[:2].has({"and", "but"}) and second.judgment and not left.has({","}):
        return has_subject or bool(right.match(MAIN_CLAUSE_STARTS))
    return (
        len(left) > 2
        and bool(right.match(MAIN_CLAUSE_STARTS | {"do not", "it must", "it should", "never"}))
        and not left.has({"who"})
    )


def _stands_alone(first: Statement, second: Statement, left: Phrase, rest: Phrase) -> bool:
    """Whether the second part is a norm, and not more of the first one's behavior."""
    right = rest[rest.skip(_BREAKS) :]
    if rest.match({", so", "so"}):
        # Mostly a purpose: "Be quiet, so you can hear."
        return first.operator is Operator.OPTIONAL and second.operator is not Operator.OPTIONAL
    if first.judgment.lower() in ("no", "neither") and second.judgment.lower() not in _BARE | {
        "no"
    }:
        listed = right[: right.find(WORDS["auxiliaries"])].has({"or", "nor", ","})
        listed &= (
            second.stance is Operator.PERMISSIBLE
            or main_clause(right).has(_FINITE)
            and len(left) < 5
        )
        if listed and not rest[:2].has({"but"}):
            return False  # "No spam, ads or polls are allowed."
    is_item = right.has({"or"}) and not right.has(_FINITE | WORDS["negators"] | {"only", "please"})
    if is_item and rest.key(0) == "," and second.form is Form.NOUN and first.form is Form.VERB:
        return False  # "Don't sell fakes, weapons or anything illegal."
    is_command = starts_with_verb(right) and not second.judgment and first.form is Form.VERB
    if is_command and rest.key(0) in (",", "and") and first.judgment.lower() in _BARE:
        if left[1:].has({"when", "if"}) and right.has({"when", "if"}):
            return True  # "Knock when you come and lock up when you leave."
        if rest.match({", and"}) and first.operator is Operator.IMPERMISSIBLE:
            return left.keys.count(",") == 0  # "Don't run, and keep to the left."
        if rest.key(0) == "and" and right.key(0) in _REMEDIES and len(left) > 3:
            return first.operator is Operator.IMPERMISSIBLE  # "Do not use it and report it."
    if right.key(0) in ("even", "including", "especially"):
        return False
    if left[1:].has(WORDS["subordinators"]) and rest.key(0) != ",":
        # It may go on with the inner clause: "... when they fall and can't get up".
        return bool(
            right.match({"you should", "you must", "you may", "it is", "must", "may", "shall"})
        )
    if (
        right.match({"should be", "must be"})
        and first.form is not Form.VERB
        and not left.has({"only"})
    ):
        return False  # "Yelling is rude and should be avoided."
    if rest.match({", never"}) and first.stance is Operator.OBLIGATORY and not first.negated:
        return True  # "Lock the door, never smoke."
    if right.match({"never", "always", "not"}):  # "It's wrong to borrow and never repay."
        return first.stance is not Operator.OBLIGATORY and not left.has({"to"})
    goes_on = rest.key(0) == "and" and starts_with_verb(right)
    if right.match({"do not"}):  # "It's rude to take a gift and don't say thanks."
        goes_on &= first.stance is Operator.IMPERMISSIBLE
    if goes_on and left.has({"to"}) and first.form is Form.VERB:
        return False  # "It's good to rest and be sure that you eat."
    if not first.judgment and second.form is Form.NOUN and not left.has(OBJECT_STARTS):
        return right.key(0) == "no"  # "Phone calls and music are banned" has one subject.
    if second.judgment or first.operator is Operator.OPTIONAL and rest.match({", but", ", just"}):
        return True
    # "Don't shout, ask nicely" is two norms, and "Don't lie, cheat or steal" is one.
    listed = rest.has({"and", "or", "nor"})
    return first.operator is not Operator.OBLIGATORY and not listed and not left.has({"to"})


def _only_explains(first: Statement, rest: Phrase) -> bool:
    """Whether advice only puts an opinion the other way: "It's wrong to cheat, you should be true".

    A rule ("must", "don't") and a contrast ("but") are norms of their own.
    """
    link = rest.skip(DASHES | {",", "so", "instead"})
    advises = link and rest.match({"you should", "people should", "one should"}, link)
    if not advises or not Phrase.of(first.judgment).has({"is", "its", "should"}):
        return False
    second = trial_reading(rest[rest.skip(_BREAKS) :])
    return second is not None and second.operator is not first.operator
