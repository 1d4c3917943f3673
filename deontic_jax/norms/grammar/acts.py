"""Makes a statement of the pieces that a reader found: a judgment, an act and its subject.

Every reader ends here. The act loses what is no part of the behavior (a reason, a threat, a
contrast), and its negation is taken off, so that a norm and its inversion share one behavior.
"""

from deontic_jax.norms.grammar.conditions import is_restricted, restricted
from deontic_jax.norms.grammar.lexicon import (
    FINITE_BE,
    MODALS,
    MODIFIER_STARTS,
    OBJECT_STARTS,
    WORDS,
    base_form,
    is_gerund,
    is_noun,
    is_past,
    is_plural,
    is_third_person,
    is_verb,
)
from deontic_jax.norms.grammar.phrase import DASHES, Phrase
from deontic_jax.norms.grammar.predicates import read_predicate
from deontic_jax.norms.grammar.subjects import (
    head_is_in,
    is_addressee,
    is_anyone,
    is_no_one,
    is_person,
)
from deontic_jax.norms.grammar.verb_phrases import (
    coordinated_verbs,
    could_start_with_verb,
    infinitive_position,
    is_surely_verb,
    main_clause,
    starts_with_gerund,
    to_active,
    verb_position,
    with_base_verb,
    without_do,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Form, Statement

_NO_SUBJECT = Phrase()
_PAUSES = DASHES | {","}
_PRONOUN_SUBJECTS = WORDS["anyone"] | WORDS["no one"] | WORDS["subject pronouns"]

_REASONS = {", because", ", since", ", as it", ", so", ", otherwise", ", or else", ", it is"}
_REASONS |= {
    ", which is",
    ", which are",
    ", as we",
    ", as they",
    ", as this",
    ", as these",
    "so you should",
    "because you should",
}
_REASON_STARTS = {"because it", "because that", "because doing so", "since it"}
_COURTESIES = {"please", "thanks", "thank you", "too", "ever", "period", "though", "either"}
_COURTESIES |= {"however"}
_THREATS = {"or else", "or face", "or risk", "or be fined", "or get fined", "otherwise you"} | {
    f"or {subject} {outcome}"
    for subject in ("you", "we", "i", "it", "they", "he", "she", "people", "someone", "there")
    for outcome in (
        "will",
        "shall",
        "would",
        "might",
        "risk",
        "risks",
        "may be",
        "may get",
        "may lose",
    )
    + ("could", "can be", "are going to", "is going to", "are out")
}
_REPORTED = {'"', "whether", "threaten", "threatening", "ultimatum", "ultimatums"}
_CONDITIONS = {"if", "when", "while", "unless", "until"}

# Each with what follows "some" or "any" in its positive twin.
_NEGATIVE_PRONOUNS = {"nobody": "one", "no one": "one", "no-one": "one", "noone": "one"}
_NEGATIVE_PRONOUNS |= {"nothing": "thing", "nowhere": "where"}
_NEGATIVE_PRONOUNS |= {"nobody's": "one's", "no one's": "one's"}
_BEFORE_OBJECT = WORDS["object pronouns"].difference(_NEGATIVE_PRONOUNS) | WORDS["particles"]
_BEFORE_OBJECT |= {"to", "with", "absolutely"}
# Where "no" is a word that is said, or part of a name: "say no", "obey no smoking signs".
_NO_OBJECT = {"be", "being", "say", "saying", "vote", "voting", "hear", "hearing", "go", "going"}
_NOTICES = {"sign", "signs", "zone", "zones", "area", "areas", "policy", "order", "means"}
_COMPARATIVES = {"more", "less", "fewer", "later", "earlier", "sooner", "faster", "further"}
_NEGATIVE_OBJECTS = {*_NEGATIVE_PRONOUNS, "no", "none of"}
_NOT_NOUNS = MODIFIER_STARTS | WORDS["conjunctions"]
_NOT_NOUNS |= {"", ",", '"', "'", "matter", "longer", "sometimes"}


def read_act(
    judgment: Phrase,
    stance: Operator,
    act: Phrase,
    form: Form,
    subject: Phrase = _NO_SUBJECT,
    *,
    needs_verb: bool = True,
) -> Statement | None:
    """The statement that judges the act, or None if there is no act."""
    infinitive, abstains = act[:3].has({"to"}), act.match({"refrain from", "abstain from"})
    act = _without_contrast(without_asides(act), is_blamed=stance is Operator.IMPERMISSIBLE)
    act, negated = _without_negation(act.uncapitalized())
    if not any(key[0].isalpha() and key not in ("not", "never", "to") for key in act.keys):
        return None
    if form is Form.VERB and act.key(0) == act.key(2) == '"':  # A verb in scare quotes.
        act = act[1:2] + act[3:]
    if judgment.has({"neither"}) and act.has({"nor"}):
        act = Phrase.of(str(act).replace(" nor ", " or "))

    if starts_with_gerund(act):
        form = Form.GERUND
    elif abstains and negated:  # "refrain from violence"
        form = Form.NOUN
    elif negated and (form is Form.GERUND or infinitive):  # "failing to yield"
        form = Form.VERB
    if form is Form.VERB:
        act = without_do(with_base_verb(act))
        if needs_verb and not could_start_with_verb(act):
            return None

    is_wanted = (stance is Operator.IMPERMISSIBLE) != negated
    if form is not Form.NOUN and (positive := _with_positive_object(act, is_wanted=is_wanted)):
        act, negated = positive, not negated
        if negated and judgment.keys[-1:] == ("may",):  # "You may tell no one" is a ban.
            stance = restricted(stance)

    if subject.key(0) in WORDS["subject pronouns"] and subject.key(1) == ",":
        subject = subject[2:]  # "We, the teachers,"
    subject, anyone = _without_contrast(without_asides(subject.trimmed())).uncapitalized(), ""
    if is_anyone(subject):
        subject, anyone = _NO_SUBJECT, str(subject)
    elif subject and form is Form.VERB and (active := to_active(subject, act)):
        subject, act = _NO_SUBJECT, active
    if not negated and is_restricted(act):
        stance = restricted(stance)
    return Statement(
        judgment=str(judgment.trimmed()),
        stance=stance,
        act=str(act),
        form=form,
        negated=negated,
        subject=str(subject),
        addressed=is_addressee(subject),
        anyone=anyone,
    )


def read_infinitive(judgment: Phrase, stance: Operator, rest: Phrase) -> Statement | None:
    """Reads "(for parents) (not) to listen"."""
    subject = _NO_SUBJECT
    if rest.key(0) in ("for", "of"):
        to = infinitive_position(rest, 2)
        first = rest.find({"to"})
        if to == len(rest) and (is_person(rest[1:first]) or rest.key(first + 2) in OBJECT_STARTS):
            to = first  # What follows is a verb, if a rare or misspelt one.
        link = rest[:1]
        subject, rest = rest[1:to], rest[to:]
        # In "a waste of time" and "bad for your health", the noun belongs to the judgment.
        wasted = link.has({"of"}) and judgment.has(WORDS["judging nouns"])
        if wasted and not is_person(subject) or head_is_in(subject, WORDS["beneficiaries"]):
            judgment, subject = judgment + link + subject, _NO_SUBJECT
    to = verb_position(rest)
    if rest.key(to) != "to" and not (rest.key(to) == "too" and is_verb(rest.key(to + 1))):
        return None
    return read_act(judgment, stance, rest[:to] + rest[to + 1 :], Form.VERB, subject)


def read_finite_clause(judgment: Phrase, stance: Operator, clause: Phrase) -> Statement | None:
    """Reads "parents (do not) listen", as it follows "It's important that"."""
    start = clause.match(_PRONOUN_SUBJECTS)
    if not start or not _starts_predicate(clause, start):
        start = next((i for i in range(1, len(clause)) if _starts_predicate(clause, i)), 0)
    if not start:
        return None
    subject, rest = clause[:start], clause[start:]
    supported = rest.key(0) in ("do", "does") and rest.key(1) == "not"
    if supported or rest.key(0) in MODALS.keys() - {"need"} | {"will", "would"}:
        rest = rest[1:]
    if rest.match({"have not", "has not"}) and is_past(rest.key(2)):
        rest = Phrase.of("not") + rest[2:]
    if rest.key(0) in FINITE_BE:
        negation = rest.skip({"not", "never"}, 1)
        adverbs = rest.skip({"always", "often", "sometimes"}, negation)
        be = Phrase.of(f"{'not ' * (negation - 1)}{rest.spelled(negation, adverbs)} be")
        rest = be + rest[adverbs:]
    at = verb_position(rest)
    rest = Phrase.of(rest.spelled(0, at)) + Phrase.of(base_form(rest.key(at))) + rest[at + 1 :]
    if is_no_one(subject):
        rest = Phrase.of("not") + rest
    return read_act(judgment, stance, rest, Form.VERB, subject)


def _starts_predicate(clause: Phrase, at: int) -> bool:
    before, word = clause.key(at - 1), clause.key(verb_position(clause, at))
    if before in WORDS["determiners"] | WORDS["prepositions"] or is_gerund(word):
        return False
    if word in WORDS["auxiliaries"]:
        return True
    pronoun = before in _PRONOUN_SUBJECTS
    if is_verb(word):
        return pronoun or before.endswith("s") or before in WORDS["people"] or not is_noun(word)
    following = clause.key(at + 1)
    plural_noun = is_noun(word) and (is_verb(following) or following in WORDS["auxiliaries"])
    return is_third_person(word) and (pronoun or not plural_noun)


def without_asides(act: Phrase) -> Phrase:
    """Without a reason or a courtesy at the end, neither of which is part of the behavior."""
    reason = next((i for i in range(len(act)) if _starts_reason(act, i)), len(act))
    exception = act.find({"unless", "except"}, reason)  # It outlasts a reason that comes first.
    act = act[:reason].trimmed() + act[exception:]
    comma = max((i for i, key in enumerate(act.keys) if key == ","), default=0)
    if comma and act.spelled(comma + 1) in _COURTESIES:
        return act[:comma]
    return act[:-1] if act.keys[-1:] == ("please",) and act.key(len(act) - 2)[:3] != "say" else act


def _starts_reason(act: Phrase, at: int) -> bool:
    """Tells the norm's reason, "because it's rude", from the actor's, "because they are old"."""
    if act.match(_REASONS, at) and not act.match({", so long as"}, at):
        return True
    explains = act.match({", as"}, at) and act.key(at + 2) not in ("long", "soon", "well", "far")
    if explains and act[at + 3 : at + 7].has(WORDS["auxiliaries"]):
        return True  # ", as the floor is wet"
    if at and _starts_threat(act, at) and not act[:at].has(_REPORTED):
        return True
    if (
        act.key(at) in _PAUSES
        and _is_clause(act[at + 1 :])
        and not act[:at].has({"if", "when", '"'})
    ):
        return True  # A comma splice: "Call your mother, she misses you."
    motive = act.key(at - 1) in ("just", "only", "simply", "merely", "solely")
    if not at or motive or not act.match(_REASON_STARTS, at):
        return False
    verb = at + 2 + (act.key(at + 1) == "doing")
    if act.key(verb) != "is":
        effects = WORDS["reasons"] | WORDS["harms"] | WORDS["benefits"]
        return base_form(act.key(verb)) in effects or act.key(verb) in effects
    predicate = read_predicate(act, verb + 1)
    return act.key(at + 1) != "it" or bool(predicate and predicate.force)


def _starts_threat(act: Phrase, at: int) -> bool:
    """ "or you will regret it", and "or the car may be towed", whose subject may be anything."""
    if act.match(_THREATS, at):
        return True
    is_noun_start = act.key(at + 1) in WORDS["determiners"] or is_plural(act.key(at + 1))
    if act.key(at) not in ("or", "otherwise") or not is_noun_start:
        return False
    modal = act.find({"will", "may", "can", "could", "might"}, at)
    is_passive = modal < at + 5 and act.key(modal + 1) in ("be", "get")
    return is_passive and act.match(WORDS["punishments"] | WORDS["seizures"], modal + 2) > 0


def _is_clause(phrase: Phrase) -> bool:
    verb = phrase.key(verb_position(phrase, 1))
    finite = verb in WORDS["auxiliaries"] or is_verb(verb) or is_third_person(verb)
    return phrase.key(0) in WORDS["subject pronouns"] | {"people", "that"} and finite


def _without_contrast(act: Phrase, *, is_blamed: bool = False) -> Phrase:
    """Turns "be kind, not cruel, to animals" into "be kind to animals"."""
    at = act.find(_PAUSES)
    while at < len(act) and act.key(at + 1) not in ("not", "never"):
        at = act.find(_PAUSES, at + 1)
    if at in (0, len(act)) or act[:at].has({'"'}) or act.key(0) in ("not", "never"):
        return act
    omits = is_surely_verb(act, at + 2) or starts_with_gerund(act[at + 2 :])
    if is_blamed and (act.key(at + 1) == "never" or omits):
        return act  # The omission is part of the fault: "It's wrong to borrow, never repay."
    end = act.find(_PAUSES, at + 1)
    if end < len(act):
        resumes = act.key(end + 1) in MODIFIER_STARTS
        return act[:at] + act[end + 1 :] if resumes else act  # Or else it is an item in a list.
    condition = act.find(_CONDITIONS, at + 2)
    contrasted = act.key(at + 2) in ("if", "when", "while", "even", "just", "only")
    return act[:at] if contrasted or act[:at].has(_CONDITIONS) else act[:at] + act[condition:]


def _without_negation(phrase: Phrase) -> tuple[Phrase, bool]:
    """The phrase without its leading negations, and whether they were odd in number.

    A negation that covers only part of the phrase stays: "not pay and then leave".
    """
    negated = False
    while length := _negation_length(phrase):
        rest = phrase[length:]
        rest = rest[rest.skip({"ever", "to"}) :]
        if not rest or rest.key(0) in ("only", "just", "merely") or _has_second_act(rest):
            break
        phrase, negated = rest, not negated
    return phrase, negated


def _negation_length(phrase: Phrase) -> int:
    length = phrase.match(WORDS["negators before a gerund"])
    if length and (phrase.key(length - 1) == "from" or starts_with_gerund(phrase[length:])):
        return length
    return phrase.match(WORDS["negators before a verb"])


def _has_second_act(phrase: Phrase) -> bool:
    """Whether "and" or "but" brings in an act of its own, unlike "love and support your kids"."""
    main = phrase[: phrase.find(WORDS["subordinators"] - {"that"})]
    gerunds = starts_with_gerund(main)
    verbs = [] if gerunds else coordinated_verbs(main)
    for i, key in enumerate(main.keys):
        if key in ("and", "but"):
            at = verb_position(main, i + 1)
            shares_object = i == 1 and at == 2 and key == "and"
            if not shares_object and (is_gerund(main.key(at)) if gerunds else at in verbs):
                return True
    return False


def _with_positive_object(act: Phrase, *, is_wanted: bool) -> Phrase | None:
    """Gives "tell anyone" for "tell nobody", or None if the act has no negative object.

    An act that `is_wanted` takes "someone", and any other "anyone".
    """
    verb = verb_position(act)
    at = act.skip(_BEFORE_OBJECT, verb + 1)
    length = act.match(_NEGATIVE_OBJECTS, at)
    if not length or verb or act.key(0) in ("be", "being") or len(coordinated_verbs(act)) > 1:
        return None
    word = act.spelled(at, at + length)
    rest = under_one_no(act[at + length :])
    if main_clause(rest).has({"and", "but", "no", "not", "nothing"}):
        return None  # The negation covers only a part: "take nothing and leave".
    if word == "no" and act.key(at - 1) == "with":
        return None  # A manner: "drive with no lights".
    quantifier = "some" if is_wanted else "any"
    if word in _NEGATIVE_PRONOUNS:
        positive = quantifier + _NEGATIVE_PRONOUNS[word]
    elif word == "none of":
        positive = f"{quantifier} of"
    elif rest.key(0) in _COMPARATIVES:
        positive = ""
    elif act.key(0) in _NO_OBJECT or rest.key(0) in _NOT_NOUNS or rest[:4].has(_NOTICES):
        return None
    else:
        noun = rest.key(rest.find(_NOT_NOUNS) - 1)
        positive = "" if is_plural(noun) or noun in WORDS["mass nouns"] else "any"
    return act[: at - (act.key(at - 1) == "absolutely")] + Phrase.of(positive) + rest


def under_one_no(things: Phrase) -> Phrase:
    """What follows a first "no": "running, no diving" becomes "running or diving"."""
    return Phrase.of(str(things).replace(", no ", " or ").replace(" and no ", " or "))
