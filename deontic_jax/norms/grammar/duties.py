"""Readers for what someone must or may do: "You should wait", "We ask guests to wait"."""

from dataclasses import replace

from deontic_jax.norms.grammar.acts import read_act, read_finite_clause, read_infinitive
from deontic_jax.norms.grammar.conditions import restricted, with_condition
from deontic_jax.norms.grammar.evaluations import judges_subject
from deontic_jax.norms.grammar.lexicon import (
    ATTITUDES,
    FINITE_BE,
    PRAISE,
    REQUESTS,
    RULINGS,
    STANDINGS,
    WORDS,
    is_number,
    is_plural,
    is_time,
    is_verb,
    is_word,
    verb_of_participle,
)
from deontic_jax.norms.grammar.maxims import effect_stance, outcome_stance
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.predicates import (
    VerbGroup,
    read_predicate,
    read_verb_group,
    skip_modifiers,
)
from deontic_jax.norms.grammar.subjects import (
    affirmed_subject,
    head_is_in,
    head_noun,
    is_anyone,
    is_no_one,
    is_person,
    names_people,
)
from deontic_jax.norms.grammar.verb_phrases import (
    infinitive_position,
    is_surely_verb,
    main_clause,
    starts_with_gerund,
    starts_with_verb,
    to_active,
    verb_position,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Settle, Statement, Unreadable

_RELATIVES = {"who", "whom", "whose", "that", "which"}
_DENIED_SUBJECTS = WORDS["no one"] | {
    "no person",
    "nothing",
    ", no",
    ", only",
    ", neither",
    ", you",
    ", we",
}
_SUBJECT_OPENERS = WORDS["subject pronouns"] | {"the", "a", "an", "each", "every", "all", "any"}
_LINKS = WORDS["prepositions"] | WORDS["conjunctions"]
_PRECAUTIONS = {"careful", "cautious", "safe", "prepared", "vigilant", "sure", "thorough"}
_POSSIBILITIES = {"can", "may", "could", "might"}
_TASKS = {"job", "duty", "responsibility", "role", "obligation", "priority"}
_INVERTING_NEGATORS = WORDS["negators"] - {"no", "not"}
_FORETOLD = WORDS["happenings"] | WORDS["feelings"] | {"receive", "love", "enjoy", "miss", "learn"}
_FORECASTING = {"still", "probably", "soon", "often", "sometimes", "usually", "likely", "then"}
_NOT_DONE_BY_IT = WORDS["happenings"] | WORDS["outcomes"] | WORDS["mostly verbs"] | {"arrive"}
_SENTIMENTS = {"hope", "want", "think", "believe", "know", "live", "meet", "offer", "provide"}
_MOODS = {
    "happy",
    "glad",
    "pleased",
    "delighted",
    "sorry",
    "back",
    "closed",
    "open",
    "able",
    "away",
}
_LONGEST_SUBJECT = 4  # "our code of conduct"


def subject_must(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads a subject, a verb group and an act: "Guests are free to go"."""
    clause = _uninverted(clause)
    if end := _deadline_end(clause):
        return with_condition(subject_must(clause[end:], settle), clause[:end].uncapitalized())
    for at in range(len(clause)):
        subject = clause[:at]
        if _opens_inner_clause(subject):
            continue
        if group := read_verb_group(clause, at):
            start = next((i for i in range(1, at) if subject.match(_DENIED_SUBJECTS, i)), 0)
            if start and not subject.match(_DENIED_SUBJECTS):  # "From May on, no one may camp."
                statement = subject_must(clause[start:].trimmed(), settle)
                return with_condition(statement, subject[:start].trimmed().uncapitalized())
            fits = _can_be_subject(subject) or _is_acted_on(subject, clause[group.end :], group)
            return _duty(clause, subject, group) if fits else None
        if clause.key(at) in (*FINITE_BE, "was", "were") and not subject.has(_RELATIVES):
            return None
    return None


def _deadline_end(clause: Phrase) -> int:
    """Where the subject begins after "No later than May 1" with no comma, or 0 without one."""
    if not _opens_with_deadline(clause):
        return 0
    modal = next((i for i in range(4, len(clause)) if read_verb_group(clause, i)), 0)
    for start in range(modal - 1, 3, -1):
        if clause.key(start) in _SUBJECT_OPENERS and clause.key(start - 1) not in _LINKS:
            return start
        if is_time(clause.key(start - 1)) or is_number(clause.key(start - 1)):
            return start
    if modal:
        raise Unreadable("its deadline runs into its subject: put a comma between them")
    return 0


def _opens_with_deadline(clause: Phrase) -> bool:
    """Tells "No more than two days after it" from the subject "No more than two guests"."""
    if clause.key(0) not in ("no", "not") or clause.key(2) != "than":
        return False
    is_relative = is_number(clause.key(3)) and clause.key(5) in ("after", "before", "prior")
    return clause.key(1) in ("later", "earlier", "sooner") or is_relative


def _opens_inner_clause(subject: Phrase) -> bool:
    """Whether the next verb is still part of the subject: "people who", "things you"."""
    if len(subject) < 2 or is_anyone(subject):
        return False
    if subject.keys[-2] in ("of", "and", "or", "but"):
        return False
    return subject.keys[-1] in _RELATIVES | WORDS["subject pronouns"]


def _uninverted(clause: Phrase) -> Phrase:
    """Turns "Under no circumstances may guests smoke" into "guests may never smoke"."""
    length = clause.match(_INVERTING_NEGATORS)
    at = clause.skip({","}, length)
    modal, rest = clause[at : at + 1], clause[at + 1 :]
    if not length or not modal.has({"may", "should", "must", "shall", "can", *FINITE_BE}):
        return clause
    for end in range(1, len(rest)):
        if rest.key(end - 1) in WORDS["determiners"]:
            continue
        if modal.has(FINITE_BE):
            found = rest.key(end) == "to" or rest.key(end) in STANDINGS
        else:
            found = starts_with_verb(rest[end:]) and not is_person(rest[end : end + 1])
        if found:
            return rest[:end] + modal + Phrase.of("never") + rest[end:]
    return clause


def _can_be_subject(subject: Phrase) -> bool:
    if subject.spelled() in ("this", "that") or subject.key(0) in ("it", "there", "what", "which"):
        return False
    if subject.key(len(subject) - 1) in ("and", "but"):
        return False  # It is the end of another predicate.
    if subject.match({"you , the", "we , the", "i , the"}):
        return True
    if subject.key(0) in WORDS["subject pronouns"] and len(subject) > 1:
        return subject.key(1) in ("and", "or", "all", "both") or is_person(subject[1:2])
    report = main_clause(subject).find(WORDS["reports"])
    is_participle = subject.key(report + 1) == "to" or subject.key(report - 1) in _RELATIVES
    return report == len(main_clause(subject)) or is_participle


def _is_acted_on(subject: Phrase, act: Phrase, group: VerbGroup) -> bool:
    """Tells "It should be returned" from "It should be noted that" and "It can be done"."""
    if subject.spelled() != "it" or group.force.affirmed is not Operator.OBLIGATORY:
        return False
    if act.key(0) != "be" and is_surely_verb(act, 0) and act.key(0) not in _NOT_DONE_BY_IT:
        return True  # A body: "If the board declines, it shall give its reasons."
    return to_active(subject, act) is not None and act.key(2) not in ("that", "to")


def _duty(clause: Phrase, subject: Phrase, group: VerbGroup) -> Statement | None:
    modal, act = clause[len(subject) : group.end], clause[group.end :]
    aside = Phrase()
    if act.key(0) == ",":  # "should, where possible, cycle"
        comma = act.find({","}, 1)
        aside, act = act[1:comma], act[comma + 1 :]
    elif act.match({"within", "no later than", "not later than", "on or before"}):
        verbs = (i for i in range(3, len(act)) if _is_verb_after_aside(act, i))
        aside, act = act[: (verb := next(verbs, 0))], act[verb:]
    if _is_no_duty(subject, modal, act):
        return None
    subject, negations = affirmed_subject(subject)
    group = group.under(negations)
    if (
        clause.key(0) == "no"
        and act.key(0) == "be"
        and not names_people(subject)
        and subject.key(0) != "more"
    ):
        subject = subject if is_plural(head_noun(subject)) else Phrase.of("any") + subject
    stance = group.stance
    if subject.key(0) == "only" and (stance is Operator.PERMISSIBLE or modal.has({"should"})):
        others = "anything" if act.key(0) == "be" and not is_person(subject) else "anyone"
        subject, stance = Phrase.of(f"{others} but") + subject[1:], Operator.IMPERMISSIBLE
    elif modal.has({"only"}) and not act.has({"only"}):
        act = Phrase.of("only") + act
    if act[:3].has({"only"}):
        stance = restricted(stance)
    # Social Chemistry writes "You are expected", but "You don't have to".
    linked = modal.keys[-1] in ("to", "from") and modal.has(FINITE_BE)
    statement = read_act(clause[: group.end - linked], stance, act, Form.VERB, subject)
    return with_condition(statement, aside)


def _is_verb_after_aside(act: Phrase, at: int) -> bool:
    """Finds "appoint" in "shall within 60 days of a vacancy appoint a member"."""
    return act.key(at - 1) not in _LINKS | WORDS["determiners"] and is_surely_verb(act, at)


def _is_no_duty(subject: Phrase, modal: Phrase, act: Phrase) -> bool:
    """Whether the modal guesses, predicts or describes an ability, and so states no duty."""
    if _has_participle_after("have", act) and modal.has(_POSSIBILITIES | {"must"}):
        return True  # "He must have left."
    if modal.spelled() == "must" and act.key(0) == "be" and act.key(1) in WORDS["guesses"]:
        return True
    if act.key(0) == "be" and subject and not is_person(subject):
        predicate = read_predicate(act, 1, modal.has(WORDS["negators"]) or subject.key(0) == "no")
        bare = act.match(RULINGS, skip_modifiers(act, 1)[0])
        if predicate and bare and judges_subject(subject, predicate):
            return True  # "Jargon should be avoided" judges its subject.
    if modal.has({"can"}) and modal.has({"never", "not"}) and _is_never_enough(modal, act):
        return True  # "You can never be too careful" forbids no care.
    if modal.has({"want"}) and is_no_one(subject):
        return True  # "Nobody will want to sit by you."
    verb = act.key(verb_position(act))
    warns = modal.has(_POSSIBILITIES) and verb in ("get", "end") and act.has({"if"})
    if warns and outcome_stance(act[: act.find({"if"})]) is Operator.IMPERMISSIBLE:
        return True  # "You can get hurt if you climb."
    if modal.spelled() in ("is to", "are to") and not names_people(subject) and act.key(0) != "be":
        return True  # "The plan is to leave."
    if modal.spelled() == "is not to" and head_noun(subject) in _TASKS:
        return True  # "Your job is not to judge."
    if not subject:  # "May the best team win", "Can openers are sharp."
        return not starts_with_verb(act) or modal.spelled() in ("can", "could", "might", "get to")
    is_possibility = modal.has(_POSSIBILITIES) and modal.keys[-1] != "to"
    return is_possibility and not _is_permission(subject, modal, act)


def _is_permission(subject: Phrase, modal: Phrase, act: Phrase) -> bool:
    """Tells "Dogs cannot enter" and "You could ask" from "Birds can fly" and "You could fall"."""
    verb = verb_position(act)
    denied = modal.has({"not", "never"}) or subject.key(0) in ("no", "only", "nothing", "none")
    if modal.has({"could", "might"}):
        return subject.spelled() == "you" and not denied and act.key(verb) not in WORDS["outcomes"]
    if act.key(verb) in WORDS["happenings"]:
        return False
    if starts_with_gerund(subject) and not denied and act.match(WORDS["copulas after a modal"]) > 1:
        return False  # "Staring can be seen as rude."
    if starts_with_gerund(subject) and effect_stance(modal[-1:] + act) and not denied:
        return False  # In "Teasing a child can backfire", the child is not who may.
    if subject.spelled() == "i":
        return modal.has({"may"}) and act.key(verb) not in WORDS["outcomes"]
    if is_person(subject) or _has_participle_after("be", act):
        return True
    if names_people(affirmed_subject(subject)[0]) and act.key(verb) not in WORDS["outcomes"]:
        return True
    signs = [modal.has({"may"}), head_is_in(subject, WORDS["pets"]), denied or act.has({"only"})]
    signs += [names_people(subject) or subject.key(0) == "each", any(map(is_time, act.keys))]
    signs.append(act.has(WORDS["leave"] | {"provided"}) or act.has({"long"}) and act.has({"as"}))
    signs.append(bool(act.match(WORDS["ceilings"], verb + 1) or subject.match(WORDS["ceilings"])))
    return sum(signs) >= 2


def _has_participle_after(auxiliary: str, act: Phrase) -> bool:
    at = verb_position(act)
    participle = act.key(verb_position(act, at + 1))
    return act.key(at) == auxiliary and verb_of_participle(participle) is not None


def _is_never_enough(modal: Phrase, act: Phrase) -> bool:
    """Tells "can't be too careful" from "can't be too loud", which is a ban."""
    if modal.has({"never"}):
        return bool(act.match({"be too", "have too"}))
    return bool(act.match({"be too"})) and act.key(2) in _PRECAUTIONS


def subject_will(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads a pledge or an order, "We will not litter", but no forecast: "You will find a key"."""
    at = clause.find({"will"})
    end = clause.skip({"not", "never", "always", "also"}, at + 1)
    subject, negations = affirmed_subject(clause[:at])
    negations += clause[at:end].has({"not", "never"})
    act = clause[end:]
    verb = act.key(verb_position(act))
    if not at or not is_verb(verb) or not _can_be_subject(subject) or verb in _FORETOLD:
        return None
    if main_clause(subject).has(WORDS["auxiliaries"]) or act.key(0) in _FORECASTING:
        return None
    passive = _has_participle_after("be", act)
    if subject.key(0) in ("we", "i"):
        binds = not passive and (verb != "be" or act.key(1) not in _MOODS)
    elif subject.spelled() in ("he", "she", "they") or is_no_one(subject) and verb == "be":
        binds = False
    elif names_people(subject) or _is_named_body(subject, verb):
        told = subject.spelled() != "you" or negations > 0 or not clause.words[at].attached
        binds = told and verb not in WORDS["outcomes"] - {"make"}
    else:
        binds = bool(passive and negations) and not act.match(RULINGS, 1)
    return (
        read_act(clause[:end], PRAISE.after(negations), act, Form.VERB, subject) if binds else None
    )


def _is_named_body(subject: Phrase, verb: str) -> bool:
    """Whether a name such as "the PTA" or "Acme" is given what only people do."""
    is_short = len(subject) <= _LONGEST_SUBJECT and subject.key(0) not in ("this", "that", "it")
    is_name = not is_word(subject.keys[-1]) or subject.words[-1].text.istitle() and len(subject) > 1
    return is_short and verb in WORDS["official acts"] and is_name


def you_are(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "You are wrong to lie" and "You're a fool if you lie"."""
    if not clause.match({"you are"}):
        return None
    predicate = read_predicate(clause, clause.skip({"being"}, 2))
    if predicate is None:
        return None
    judgment, rest = clause[: predicate.end], clause[predicate.end :]
    if rest.match({"if you", "when you"}):
        return read_finite_clause(judgment, predicate.stance(settle), rest[1:])
    if predicate.force is None:
        return None
    if rest.key(0) == "for" and starts_with_gerund(rest[1:]):
        return read_act(judgment, predicate.stance(settle), rest[1:], Form.GERUND)
    return read_infinitive(judgment, predicate.stance(settle), rest)


def modal_without_verb(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "You should your chores", and leaves the act as it was typed."""
    at = clause.find({"should", "must", "ought"})
    subject = clause[:at]
    if at >= _LONGEST_SUBJECT or not is_person(subject) or subject.has({"no", "nobody", "only"}):
        return None
    group = read_verb_group(clause, at)
    if group is None:
        return None
    judgment, act = clause[: group.end], clause[group.end :]
    if len(act) < 2 or act.key(0) not in WORDS["determiners"] | WORDS["prepositions"]:
        return None
    return read_act(judgment, group.stance, act, Form.VERB, subject, needs_verb=False)


def authority_says(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "We ask guests to wait" and "The policy does not allow smoking"."""
    for at in range(1, _LONGEST_SUBJECT + 1):
        if not head_is_in(clause[:at], WORDS["authorities"]):
            continue
        verb, negations = skip_modifiers(clause, at)
        if clause.key(verb) in ("do", "does", "will", "can"):
            verb, more = skip_modifiers(clause, verb + 1)
            negations += more
        if force := REQUESTS.get(clause.key(verb)):
            judgment, rest = clause[: verb + 1], clause[verb + 1 :]
            if statement := _request(judgment, force.after(negations), rest):
                return statement
        if length := clause.match(ATTITUDES, verb):
            force, end = ATTITUDES[clause.spelled(verb, verb + length)], verb + length
            if clause.key(end) == "no":
                end, negations = end + 1, negations + 1
            return _attitude(clause[:end], force.after(negations), clause[end:])
    return None


def _request(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    if rest.key(0) == "that":
        return read_finite_clause(judgment, stance, rest[1:])
    if starts_with_gerund(rest):
        return None
    to = infinitive_position(rest, 0)
    if 0 < to < len(rest) and not rest[:to].has({"how", "what", "whether", "where"}):
        return read_infinitive(judgment, stance, Phrase.of("for") + rest)
    link = rest.find({"from"})
    if starts_with_gerund(rest[link + 1 :]):
        return read_act(judgment, stance, rest[link + 1 :], Form.GERUND, rest[:link])
    return None


def _attitude(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    rest = rest[rest.key(0) == "it" :]
    if rest.key(0) in ("if", "when"):
        return read_finite_clause(judgment, stance, rest[1:])
    # "We expect rain" and "I appreciate your help" are no rules.
    mild = judgment.keys[-1].removesuffix("s") in ("expect", "appreciate")
    if rest.key(0) == "to" or (mild and not starts_with_gerund(rest)):
        return None
    if judgment.has({"only"}) and names_people(rest):
        place = rest.find({"in", "into", "on", "at"})
        others = Phrase.of("anyone but") + rest[:place]
        statement = read_act(judgment, Operator.IMPERMISSIBLE, others, Form.NOUN)
        return with_condition(statement, rest[place:])
    if judgment.has({"only"}):  # "We only accept cash."
        rest = Phrase.of("only") + rest
    return read_act(judgment, stance, rest, Form.NOUN)


def house_rule(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "We don't eat meat in this house" and "Friends never gossip"."""
    if not clause.match({"we", "one", "friends"}):
        return None
    end = 1 + clause.match({"do not", "does not", "never", "always", "will never"}, 1)
    judgment, act = clause[:end], clause[end:]
    verb = act.key(verb_position(act))
    if not is_verb(verb) or verb in WORDS["happenings"] | WORDS["feelings"] | _SENTIMENTS:
        return None
    at_home = act.has(WORDS["households"]) and act.has({"this", "our", "here"})
    if not at_home and (end == 1 or verb == "have"):
        return None
    statement = read_act(judgment, PRAISE.after(judgment.has({"not", "never"})), act, Form.VERB)
    return statement and replace(statement, anyone=clause.key(0))
