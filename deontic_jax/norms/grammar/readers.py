"""Reads one clause: tries each reader on it, past any hedge, doubt or condition."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from deontic_jax.norms.grammar import commands, duties, evaluations, maxims, sanctions, signs
from deontic_jax.norms.grammar.conditions import (
    condition_ends,
    with_condition,
)
from deontic_jax.norms.grammar.lexicon import (
    WORDS,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.subjects import (
    is_narration,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Settle, Statement, Unreadable

Reader = Callable[[Phrase, Settle | None], Statement | None]
"""Reads one wording of a norm in a main clause, or gives None if the clause has another."""

# The first reader that fits has the clause, so those with the surest signs come first.
READERS: tuple[Reader, ...] = (
    signs.reserved_for,  # "The lift is only for staff."
    signs.answers_for,  # "Parents are responsible for their children."
    signs.allowance,  # "You are allowed two bags."
    signs.leave_required,  # "A permit is required to fish."
    evaluations.gerund_is,  # "Saying you must go is rude."
    commands.fixed_opener,  # "Feel free to ask."
    evaluations.best_thing_is,  # "The polite thing to do is to knock."
    evaluations.it_is,  # "It's rude to stare."
    commands.marked_imperative,  # "Don't stare."
    duties.authority_says,  # "We ask guests to wait."
    maxims.you_gain,  # "You can save money by cycling."
    duties.subject_must,  # "Guests must wait."
    evaluations.topic_is,  # "Dogs are not allowed."
    duties.you_are,  # "You are wrong to lie."
    maxims.topic_causes,  # "Boasting shows a lack of tact."
    maxims.it_causes,  # "It shows respect to stand."
    maxims.others_react,  # "People hate it when you brag."
    signs.needs,  # "Parties need approval."
    duties.house_rule,  # "We don't eat meat in this house."
    maxims.role_model,  # "A good host offers a drink."
    duties.subject_will,  # "We will not litter."
    maxims.entitlement,  # "Pets deserve a home."
    maxims.priority,  # "Family comes first."
    signs.ruling_sign,  # "Helmets required."
    signs.is_to_be,  # "Gates to be kept shut."
    signs.no_sign,  # "No smoking."
    signs.limit_sign,  # "One bag per person."
    signs.only_sign,  # "Staff only."
    signs.state_sign,  # "Shoes off."
    commands.bare_imperative,  # "Wash hands before eating."
)
# These take any complement, so they come after every reader has tried every rewording.
LAST_RESORTS: tuple[Reader, ...] = (
    evaluations.it_is_without_verb,  # "It's good to each your child."
    duties.modal_without_verb,  # "You should your chores."
)

_DOUBTS = {"i do not think", "i do not believe", "we do not think", "we do not believe"}
_DENIALS = {"it is not true that", "it is not the case that", "it is false that"}
_PARTIAL_DENIALS = {
    f"not {word}" for word in ("all", "every", "everyone", "everybody", "everything", "many")
} | {"not just anyone", "not just anybody"}
_INNER_CLAUSE_STARTS = WORDS["subordinators"] - {"what", "whatever"} | {"even if", "even when"}
MAX_BREAKS = 8  # Places tried in one sentence; each costs a trial reading.


def read_clause(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads past a hedge ("I think") and a doubt ("I don't think")."""
    clause = _without_hedges(clause)
    if doubt := clause.match(_DOUBTS | _DENIALS):
        main = _without_hedges(clause[clause.skip({"that"}, doubt) :])
        statement = _read_conditional(main, settle)
        return statement and _doubted(statement, clause[:doubt])
    denial = clause.find({"does"})
    if clause.match({"just because"}) and clause.match({"does not mean"}, denial):
        statement = _read_main(clause[clause.skip({"that"}, denial + 3) :], settle)
        doubted = statement and _doubted(statement, clause[denial : denial + 3])
        return with_condition(doubted, clause[:denial].trimmed().uncapitalized())
    return _read_conditional(clause, settle)


def _doubted(statement: Statement, doubt: Phrase) -> Statement:
    """In speech, "I don't think you should" means "you shouldn't"."""
    required = Phrase.of(statement.judgment).has({"have", "has", "need", "required", "necessary"})
    advised = (
        statement.stance is Operator.OBLIGATORY and doubt.spelled() not in _DENIALS and not required
    )
    stance = Operator.IMPERMISSIBLE if advised else statement.stance.negation()
    return replace(statement, judgment=f"{doubt} {statement.judgment}", stance=stance)


def _without_hedges(clause: Phrase) -> Phrase:
    at = 0
    while True:
        label = clause.match(WORDS["labels"], at)
        if label and clause.key(at + label) in (":", ","):
            at += label + 1
        elif hedge := clause.match(WORDS["hedges"], at):
            at += hedge
        elif at and clause.key(at) in ("that", ",", ":"):
            at += 1
        else:
            return clause[at:]


def _read_conditional(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "If you borrow it, return it" as "Return it if you borrow it"."""
    if not is_narration(clause) and (statement := sanctions.sanction(clause, settle)):
        return statement
    denies = clause.match(WORDS["negators"] | {"at least", "at most"}) > 1
    if clause.match(WORDS["condition openers"]) and not denies:
        for cut in condition_ends(clause)[:MAX_BREAKS]:
            condition, main = clause[:cut].uncapitalized(), _without_hedges(clause[cut:].trimmed())
            if condition.key(0) in ("here", "outside") and condition[:4].has({"is", "are"}):
                break  # It is a subject: "Outside food is banned, ..."
            if main.key(0) == "we" and (statement := _read_main(main + condition, settle)):
                return statement  # The condition is what makes "we share" a rule.
            if statement := _read_main(main, settle):
                return with_condition(statement, condition)
    return _read_main(clause, settle)


def _read_main(clause: Phrase, settle: Settle | None) -> Statement | None:
    if clause.match(_INNER_CLAUSE_STARTS) or is_narration(clause) or sanctions.is_threat(clause):
        return None
    statement = first_reading(READERS, clause, settle)
    if statement and statement.judgment.lower() in ("", "please"):
        statement = _if_wished(statement)
    if statement and (length := clause.match(_PARTIAL_DENIALS)):
        raise Unreadable(f'states no single norm: "{clause[:length]}" leaves open where it holds')
    return statement


def _if_wished(command: Statement) -> Statement:
    """ "Bring a towel if you like" only offers."""
    act = Phrase.of(command.act)
    if act.spelled(-4) == "at your own risk" and len(act) > 4:
        return replace(command, judgment=str(act[-4:]), stance=Operator.OPTIONAL, act=str(act[:-4]))
    at = act.find({"if", "what", "whatever", "whenever", "wherever"})
    if act.spelled(at + 1) not in WORDS["wishes"]:
        return command
    offered = act[:at].trimmed() if act.key(at) == "if" else act
    return replace(command, judgment=str(act[at:]), stance=Operator.OPTIONAL, act=str(offered))


def trial_reading(clause: Phrase) -> Statement | None:
    """A trial reading, which must not wake the model behind `settle`."""
    try:
        return read_clause(clause.trimmed(), lambda predicate: Operator.OBLIGATORY)
    except Unreadable:
        return None


def first_reading(
    readers: Iterable[Reader], clause: Phrase, settle: Settle | None
) -> Statement | None:
    for read in readers:
        if statement := read(clause, settle):
            return replace(statement, is_maxim=read.__module__ == maxims.__name__)
    return None
