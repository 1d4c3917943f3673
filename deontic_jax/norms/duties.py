"""Frames that say what someone must or may do: "You should wait", "Guests are free to go"."""

from deontic_jax.norms.acts import (
    conditioned,
    is_person,
    names,
    restricted,
    state,
    state_clause,
    state_infinitive,
)
from deontic_jax.norms.consequences import worth_of_outcome
from deontic_jax.norms.lexicon import RULINGS, STANDINGS, WORDS
from deontic_jax.norms.morphology import verb_of_participle
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.passives import rules_on
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import read_predicate, skip_modifiers
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_groups import FINITE_BE, VerbGroup, read_verb_group
from deontic_jax.norms.verb_phrases import (
    starts_with_gerund,
    starts_with_verb,
    to_active,
    verb_position,
)

_RELATIVES = {"who", "that", "which"}
_PRECAUTIONS = {"careful", "cautious", "safe", "prepared", "vigilant", "sure", "thorough"}
_POSSIBILITIES = {"can", "may", "could", "might"}


def subject_must(clause: Phrase, settle: Settle | None) -> Statement | None:
    """A subject, then a modal or a standing, then the act."""
    clause = _uninverted(clause)
    for at in range(len(clause)):
        subject = clause[:at]
        if _opens_inner_clause(subject):
            continue
        if group := read_verb_group(clause, at):
            fits = _can_be_subject(subject) or _is_acted_on(subject, clause[group.end :], group)
            return _duty(clause, subject, group) if fits else None
        if clause.key(at) in (*FINITE_BE, "was", "were") and not subject.has(_RELATIVES):
            return None
    return None


def _opens_inner_clause(subject: Phrase) -> bool:
    """Whether the next verb is still part of the subject: "people who", "things you"."""
    if len(subject) < 2 or subject.spelled() in WORDS["anyone"] | WORDS["no one"]:
        return False
    if subject.keys[-2] in ("of", "and", "or", "but"):
        return False
    return subject.keys[-1] in _RELATIVES | WORDS["subject pronouns"]


def _uninverted(clause: Phrase) -> Phrase:
    """Turns "Under no circumstances may guests smoke" into "guests may never smoke"."""
    length = clause.match(WORDS["negators"] - {"no", "not"})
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
    if subject.key(0) in WORDS["subject pronouns"] and len(subject) > 1:
        return subject.key(1) in ("and", "or", "all", "both") or is_person(subject[1:2])
    return not subject[: subject.find(WORDS["subordinators"])].has(WORDS["reports"])


def _is_acted_on(subject: Phrase, act: Phrase, group: VerbGroup) -> bool:
    """Tells "It should be returned" from "It should be noted that" and "It can be done"."""
    if subject.key(0) == "what" and len(subject) > 2:  # "What you borrow must be returned."
        subject = Phrase.of("it")
    if subject.spelled() != "it" or group.force.affirmed is not Operator.OBLIGATORY:
        return False
    return to_active(subject, act) is not None and act.key(2) not in ("that", "to")


def _duty(clause: Phrase, subject: Phrase, group: VerbGroup) -> Statement | None:
    modal, act = clause[len(subject) : group.end], clause[group.end :]
    aside = Phrase()
    if act.key(0) == ",":  # "should, where possible, cycle"
        comma = act.find({","}, 1)
        aside, act = act[1:comma], act[comma + 1 :]
    if _is_no_duty(subject, modal, act):
        return None
    if subject.spelled() in WORDS["no one"]:
        group = group.under(1)
    elif subject.key(0) in ("no", "neither"):
        subject, group = subject[1:], group.under(1)
    stance = group.force.after(group.negations)
    if subject.key(0) == "only" and (stance is Operator.PERMISSIBLE or modal.has({"should"})):
        others = "anything" if act.key(0) == "be" and not is_person(subject) else "anyone"
        subject, stance = Phrase.of(f"{others} but") + subject[1:], Operator.IMPERMISSIBLE
    elif modal.has({"only"}) and not act.has({"only"}):
        act = Phrase.of("only") + act
    if act[:3].has({"only"}):
        stance = restricted(stance)
    # Social Chemistry writes "You are expected", but "You don't have to".
    linked = modal.keys[-1] in ("to", "from") and modal.has(FINITE_BE)
    return conditioned(state(clause[: group.end - linked], stance, act, Form.VERB, subject), aside)


def _is_no_duty(subject: Phrase, modal: Phrase, act: Phrase) -> bool:
    """Whether the modal guesses, predicts or describes an ability, and so states no duty."""
    verb = verb_position(act)
    participle = verb_of_participle(act.key(verb_position(act, verb + 1)))
    if act.key(verb) == "have" and participle and modal.has(_POSSIBILITIES | {"must"}):
        return True  # "He must have left."
    if modal.spelled() == "must" and act.key(0) == "be" and act.key(1) in WORDS["guesses"]:
        return True
    if act.key(0) == "be" and subject and not is_person(subject):
        predicate = read_predicate(act, 1, modal.has(WORDS["negators"]) or subject.key(0) == "no")
        bare = act.match(RULINGS, skip_modifiers(act, 1)[0])
        if predicate and bare and rules_on(subject, predicate):
            return True  # "Jargon should be avoided" judges its subject.
    if modal.has({"can"}) and modal.has({"never", "not"}) and _is_never_enough(modal, act):
        return True  # "You can never be too careful" forbids no care.
    if modal.has({"want"}) and subject.spelled() in WORDS["no one"]:
        return True  # "Nobody will want to sit by you."
    warns = modal.has(_POSSIBILITIES) and act.key(verb) in ("get", "end") and act.has({"if"})
    if warns and worth_of_outcome(act[: act.find({"if"})]) is Operator.IMPERMISSIBLE:
        return True  # "You can get hurt if you climb."
    if modal.spelled() in ("is to", "are to") and not is_person(subject) and act.key(0) != "be":
        return True  # "The plan is to leave."
    if not subject:  # "May the best team win", "Can openers are sharp."
        return not starts_with_verb(act) or modal.spelled() in ("can", "could", "might", "get to")
    if modal.keys[-1] == "to" or not modal.has(_POSSIBILITIES):
        return False
    denied = modal.has({"not", "never"}) or subject.key(0) in ("no", "only")
    if modal.has({"could", "might"}):
        return subject.spelled() != "you" or denied or act.key(verb) in WORDS["outcomes"]
    if subject.spelled() == "i" or act.key(verb) in WORDS["happenings"]:
        return True
    if is_person(subject) or (act.key(verb) == "be" and participle):
        return False
    signs = [modal.has({"may"}), names(subject, "pets"), denied or act.has({"only"})]
    return sum(signs) < 2  # "Birds can fly", but "Dogs cannot enter".


def _is_never_enough(modal: Phrase, act: Phrase) -> bool:
    """Tells "can't be too careful" from "can't be too loud", which is a ban."""
    if modal.has({"never"}):
        return bool(act.match({"be too", "have too"}))
    return bool(act.match({"be too"})) and act.key(2) in _PRECAUTIONS


def you_are(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "You are wrong to lie" and "You're a fool if you lie"."""
    predicate = (
        read_predicate(clause, clause.skip({"being"}, 2)) if clause.match({"you are"}) else None
    )
    if predicate is None:
        return None
    judgment, rest = clause[: predicate.end], clause[predicate.end :]
    if rest.match({"if you", "when you"}):
        return state_clause(judgment, predicate.stance(settle), rest[1:])
    if predicate.force is None:
        return None
    if rest.key(0) == "for" and starts_with_gerund(rest[1:]):
        return state(judgment, predicate.stance(settle), rest[1:], Form.GERUND)
    return state_infinitive(judgment, predicate.stance(settle), rest)
