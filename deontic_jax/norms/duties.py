"""Frames that say what someone must or may do: "You should wait", "Guests are free to go"."""

from deontic_jax.norms import lexicon
from deontic_jax.norms.acts import (
    NOBODY,
    infinitive_position,
    is_person,
    names,
    state,
    state_clause,
    state_infinitive,
)
from deontic_jax.norms.lexicon import ATTITUDES, MODALS, REQUESTS, STANDINGS, WORDS, Force
from deontic_jax.norms.morphology import is_past, verb_of_participle
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.predicates import read_predicate, skip_modifiers
from deontic_jax.norms.statement import Form, Settle, Statement
from deontic_jax.norms.verb_phrases import starts_with_gerund, starts_with_verb, verb_position

_BE = ("is", "are", "am")
_NOT_AGENTS = {"it", "there", "this", "that", "what", "which"}
_INNER_SUBJECTS = WORDS["subject pronouns"] | {"who", "that", "which"}
_PRESSURES = {"ever", "under any circumstances", "in any way", "at any time", "for any reason", ","}


def subject_must(sentence: Phrase, settle: Settle | None) -> Statement | None:
    """A subject, then a modal or a standing, then the act."""
    sentence = _uninverted(sentence)
    for at in range(len(sentence)):
        subject = sentence[:at]
        if at > 1 and sentence.key(at - 1) in _INNER_SUBJECTS and not is_person(subject[-2:]):
            if subject.spelled() not in WORDS["no one"] | WORDS["anyone"]:
                continue  # "People who can't swim should not dive."
        if found := _verb_group(sentence, at):
            return _duty(sentence, subject, *found, settle) if _can_be_subject(subject) else None
        if sentence.key(at) in (*_BE, "was", "were") and not subject.has(_INNER_SUBJECTS - {"you"}):
            return _judged_person(sentence, at, settle)
    return None


def _uninverted(sentence: Phrase) -> Phrase:
    """ "Under no circumstances may guests smoke" -> "guests may not smoke"."""
    length = sentence.match(WORDS["negators"] - {"no", "not"})
    modal = sentence.skip({","}, length)
    if not length or sentence.key(modal) not in ("may", "should", "must", "shall", "can", *_BE):
        return sentence
    rest = sentence[modal + 1 :]
    for at in range(1, len(rest)):
        if rest.key(at - 1) in WORDS["determiners"]:
            continue
        if sentence.key(modal) in _BE:
            found = rest.key(at) == "to" or rest.key(at) in STANDINGS
        else:
            found = starts_with_verb(rest[at:]) and not names(rest[at : at + 1], "addressees")
        if found:
            return rest[:at] + sentence[modal : modal + 1] + Phrase.of("never") + rest[at:]
    return sentence


def _can_be_subject(subject: Phrase) -> bool:
    if subject.key(0) in _NOT_AGENTS and len(subject) == 1 or subject.key(0) in ("it", "there"):
        return False
    reports = subject.key(0) in WORDS["subject pronouns"] and len(subject) > 2
    main = subject[: subject.find(WORDS["subordinators"])]
    return not reports and not main.has({"said", "says", "think", "thinks", "thought", "wonder"})


def _verb_group(sentence: Phrase, at: int) -> tuple[Force, int, int] | None:
    """The force of "should never" or "are not allowed to" at `at`, its negations and its end."""
    i, negations = skip_modifiers(sentence, at) if at else (0, 0)
    if sentence.key(i) in ("do", "does", "will"):
        i, more = skip_modifiers(sentence, i + 1)
        negations += more
    if found := _standing(sentence, i):
        return found[0], negations + found[1], found[2]
    length = sentence.match(MODALS, i)
    modal, end = sentence.spelled(i, i + length), i + length
    if not length or (at == 0 and modal not in ("must", "should", "better", "gotta")):
        return None
    if modal.endswith(" to") and modal != "ought to":
        return MODALS[modal], negations, end
    after, more = skip_modifiers(sentence, end)
    if (
        modal == "need"
        and not more
        or modal == "better"
        and sentence.key(at - 1) not in ("", "you")
    ):
        return None
    if inner := _standing(sentence, after) or _have_to(sentence, after):
        return inner[0], negations + more + inner[1], inner[2]  # "should not be allowed to"
    denial = sentence.skip(_PRESSURES | WORDS["intensifiers"] | {"really", "probably"}, end)
    denial = end if sentence.key(denial) not in ("not", "never") and not more else denial
    if length := sentence.match(WORDS["negators"] - {"no"}, denial):
        if sentence.key(denial + length) != "only" or not sentence.has({"but"}):
            end = sentence.skip(_PRESSURES, denial + length)
            negations += 1
    elif more:  # "should absolutely never"
        end, negations = after, negations + more
    elif sentence.key(denial := sentence.skip(WORDS["modal hedges"], end)):
        end = denial
    return MODALS[modal], negations, end + (sentence.key(end) == "to")


def _have_to(sentence: Phrase, at: int) -> tuple[Force, int, int] | None:
    if length := sentence.match({"have to", "need to", "feel obligated to", "feel obliged to"}, at):
        return lexicon.REQUIREMENT, 0, at + length
    if length := sentence.match({"feel free to"}, at):
        return lexicon.PERMISSION, 0, at + length
    return None


def _standing(sentence: Phrase, at: int) -> tuple[Force, int, int] | None:
    """ "are required to", "have no right to", "are not to"."""
    verb = sentence.key(at)
    if verb not in (*_BE, "be", "have", "has"):
        return None
    after, negations = skip_modifiers(sentence, at + 1)
    if verb in _BE and sentence.key(after) == "to" and at:
        return lexicon.PRAISE, negations, after + 1
    predicate = read_predicate(sentence, at + 1)
    if predicate is None or predicate.core not in STANDINGS:
        return None
    end = predicate.end + sentence.match({"by law", "at all times"}, predicate.end)
    to = end + (sentence.key(end) in ("not", "never"))
    gerund_next = starts_with_gerund(sentence[end + 1 :])
    if sentence.key(to) == "to" or (sentence.key(end) in ("from", "in") and gerund_next):
        return STANDINGS[predicate.core], predicate.negations, end + (to == end)
    if predicate.core == "responsible for" and starts_with_gerund(sentence[end:]):
        return STANDINGS[predicate.core], predicate.negations, end
    return None


def _duty(
    sentence: Phrase, subject: Phrase, force: Force, negations: int, end: int, settle: Settle | None
) -> Statement | None:
    judgment, act = sentence[:end], sentence[end:]
    group = sentence[len(subject) : end]
    if act.key(0) == "have" and is_past(act.key(1)) | (act.key(1) == "been"):
        if verb_of_participle(act.key(1)) and group.has({"must", "may", "can"}):
            return None  # "He must have left" is a guess about the past.
    if group.key(0) in ("can", "may") and not _grants(subject, group, act):
        return None
    if subject.spelled() in WORDS["no one"]:
        subject, negations = NOBODY, negations + 1
    elif subject.key(0) in ("no", "neither"):
        subject, negations = subject[1:], negations + 1
    stance = force.after(negations)
    if subject.key(0) == "only" and len(subject) > 1 and stance is not Operator.IMPERMISSIBLE:
        others = "anyone" if is_person(subject) or act.key(0) != "be" else "anything"
        subject, stance = Phrase.of(f"{others} but") + subject[1:], Operator.IMPERMISSIBLE
    if group.has({"only"}) and not act.has({"only"}):
        act = Phrase.of("only") + act
    if judgment.key(len(judgment) - 1) in ("to", "from") and not judgment.has({"have", "has"}):
        judgment = judgment[:-1]
    return state(judgment, stance, act, Form.VERB, subject)


def _grants(subject: Phrase, group: Phrase, act: Phrase) -> bool:
    """Whether "can" or "may" is about permission, unlike "Birds can fly" and "Prices may rise"."""
    if subject.spelled() == "i" or act.key(verb_position(act)) in WORDS["happenings"]:
        return False
    passive = act.key(0) == "be" and verb_of_participle(act.key(verb_position(act, 1)))
    forbids = group.has({"not", "never", "only"}) or subject.key(0) in ("no", "only")
    pet = names(subject, "pets")
    return (
        is_person(subject)
        or bool(passive)
        or (group.key(0) == "may" or pet)
        and forbids
        or (group.key(0) == "may" and pet)
    )


def _judged_person(sentence: Phrase, at: int, settle: Settle | None) -> Statement | None:
    """ "You are wrong to lie", "You're a fool if you lie"."""
    predicate = read_predicate(sentence, at + 1)
    if sentence.spelled(0, at) != "you" or sentence.key(at) != "are" or predicate is None:
        return None
    judgment, rest = sentence[: predicate.end], sentence[predicate.end :]
    if predicate.force is None:
        return None
    if rest.key(0) in ("if", "when"):
        return state_clause(judgment, predicate.stance(settle), rest[1:])
    if rest.key(0) == "for" and starts_with_gerund(rest[1:]):
        return state(judgment, predicate.stance(settle), rest[1:], Form.GERUND)
    return state_infinitive(judgment, predicate.stance(settle), rest)


def authority_says(sentence: Phrase, settle: Settle | None) -> Statement | None:
    """ "We ask guests to wait", "The policy forbids smoking", "We do not tolerate bullying"."""
    verb = sentence.find(REQUESTS.keys() | {entry.split()[0] for entry in ATTITUDES}, 1)
    at = next((i for i in range(1, min(verb, 4) + 1) if _leads_to(sentence, i, verb)), 0)
    if not at or verb == len(sentence) or not names(sentence[:at], "authorities"):
        return None
    negations = sum(key in ("not", "never") for key in sentence.keys[at:verb])
    judgment, rest = sentence[: verb + 1], sentence[verb + 1 :]
    if force := REQUESTS.get(sentence.key(verb)):
        stance = force.after(negations)
        if rest.key(0) == "that":
            return state_clause(judgment, stance, rest[1:])
        link = min(infinitive_position(rest, 0), rest.find({"from"}))
        if 0 < link < len(rest) and not starts_with_gerund(rest):
            if rest.key(link) != "from":
                return state_infinitive(judgment, stance, Phrase.of("for") + rest)
            if starts_with_gerund(rest[link + 1 :]):
                return state(judgment, stance, rest[link + 1 :], Form.GERUND, rest[:link])
    if length := sentence.match(ATTITUDES, verb):
        stance = ATTITUDES[sentence.spelled(verb, verb + length)].after(negations)
        rest = sentence[verb + length :]
        if rest.key(0) in ("if", "when"):
            return state_clause(judgment, stance, rest[1:])
        if rest.key(0) == "no":
            rest, stance = rest[1:], ATTITUDES[sentence.spelled(verb, verb + length)].denied
        about_oneself = sentence.key(0) == "i" and not starts_with_gerund(rest) and not negations
        if rest.key(0) != "to" and not about_oneself:
            return state(sentence[: verb + length], stance, rest, Form.NOUN)
    return None


def _leads_to(sentence: Phrase, at: int, verb: int) -> bool:
    """Whether only auxiliaries and adverbs stand between `at` and the verb."""
    at = skip_modifiers(sentence, at)[0]
    return (
        skip_modifiers(sentence, at + (sentence.key(at) in ("do", "does", "will", "can")))[0]
        == verb
    )


def custom(sentence: Phrase, settle: Settle | None) -> Statement | None:
    """ "We don't eat meat in this house", "We always say thank you"."""
    end = sentence.match({"we do not", "we never", "we always", "one does not", "we"})
    act = sentence[end:]
    if not end or not starts_with_verb(act) or act.key(verb_position(act)) in WORDS["happenings"]:
        return None
    if end == 1 and not (act.has(WORDS["households"]) and act.has({"this", "our", "here"})):
        return None
    if act.key(0) == "have" and not act.has(WORDS["households"]):
        return None
    stance = lexicon.PRAISE.after(sentence[:end].has({"not", "never"}))
    return state(sentence[:end], stance, act, Form.VERB)
