"""Finds the norms in one sentence: past hedges and conditions, and one for each clause."""

from dataclasses import replace

from deontic_jax.norms import commands, duties, evaluations
from deontic_jax.norms.acts import uncapitalized
from deontic_jax.norms.lexicon import WORDS
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.norms.statement import Settle, Statement, Unreadable
from deontic_jax.norms.verb_phrases import starts_with_gerund

# The first frame that fits reads the clause, so those with the surest signs come first.
_FRAMES = (
    commands.opener,
    evaluations.it_is,
    commands.marked_imperative,
    duties.authority_says,
    duties.subject_must,
    evaluations.topic_is,
    duties.custom,
    commands.sign,
    commands.bare_imperative,
)
_DOUBTS = {"i do not think", "i do not believe", "we do not think", "we do not believe"}
_BREAKS = {",", "and", "but", "-", "–", "—", ":"}
_MAIN_CLAUSES = {"you", "it is", "do not", "never", "always", "please", "then", "we", "one", "be"}
_MAX_BREAKS = 8


def read_sentence(sentence: Phrase, settle: Settle | None) -> list[Statement]:
    """Every norm that the sentence states."""
    statements = []
    while (cut := _second_norm(sentence)) is not None:
        statements.append(_read_clause(sentence[:cut].trimmed(), settle))
        sentence = sentence[sentence.skip(_BREAKS, cut) :]
    statements.append(_read_clause(sentence, settle))
    return [statement for statement in statements if statement]


def _probe(clause: Phrase) -> Statement | None:
    """A trial reading, which must not wake the model behind `settle`."""
    try:
        return _read_clause(clause.trimmed(), lambda predicate: Operator.OBLIGATORY)
    except Unreadable:
        return None


def _second_norm(sentence: Phrase) -> int | None:
    """Where a second norm is joined on: "You may sit, but you must not smoke"."""
    for cut in [i for i, key in enumerate(sentence.keys) if i and key in _BREAKS][:_MAX_BREAKS]:
        left, right = sentence[:cut], sentence[sentence.skip(_BREAKS, cut) :]
        if right.match({"because", "since", "so", "as"} | WORDS["subordinators"]):
            continue
        second = _probe(right)
        first = second and _probe(left)
        if first and second and _stands_alone(first, second, left, sentence[cut:]):
            return cut
    return None


def _stands_alone(first: Statement, second: Statement, left: Phrase, rest: Phrase) -> bool:
    """Whether the second part is a norm, and not more of the first one's behavior."""
    right = rest[rest.skip(_BREAKS) :]
    inner_clause = left[1:].has(WORDS["subordinators"]) and rest.key(0) == "and"
    if right.match({"never", "do not", "can", "always"}) and inner_clause:
        return False
    if right.match({"never", "always", "not"}):  # "It's wrong to borrow and never repay."
        return first.stance is not Operator.OBLIGATORY and not left.has({"to"})
    if second.judgment:
        return True
    # "Don't shout, ask nicely" is two norms, and "Don't lie, cheat or steal" is one.
    listed = rest.has({"and", "or", "nor"}) or (rest.key(0) == "but" and left.has({"to"}))
    return first.operator is not Operator.OBLIGATORY and not listed and not left.has({"to"})


def _read_clause(clause: Phrase, settle: Settle | None) -> Statement | None:
    clause = _without_hedges(clause)
    if doubt := clause.match(_DOUBTS):
        statement = _read_conditional(_without_hedges(clause[doubt:], True), settle)
        return statement and _doubted(statement, clause[:doubt])
    return _read_conditional(clause, settle)


def _doubted(statement: Statement, doubt: Phrase) -> Statement:
    """ "I don't think you should" means "you shouldn't"."""
    required = Phrase.of(statement.judgment).has({"have", "has", "need", "required", "necessary"})
    advised = statement.stance is Operator.OBLIGATORY and not required
    stance = Operator.IMPERMISSIBLE if advised else statement.stance.negation()
    return replace(statement, judgment=f"{doubt} {statement.judgment}", stance=stance)


def _without_hedges(clause: Phrase, hedged: bool = False) -> Phrase:
    at = 0
    while True:
        label = clause.match(WORDS["labels"], at)
        if label and clause.key(at + label) in (":", ","):
            at += label + 1
        elif hedge := clause.match(WORDS["hedges"], at):
            at += hedge
        elif (at or hedged) and clause.key(at) in ("that", ",", ":"):
            at += 1
        else:
            return clause[at:]


def _read_conditional(clause: Phrase, settle: Settle | None) -> Statement | None:
    """Reads "If you borrow it, return it" as "Return it if you borrow it"."""
    colon = clause.find({":"})
    if colon < min(len(clause), 6) and (statement := _read_main(clause[colon + 1 :], settle)):
        return statement  # After a heading: "Kitchen: wash your own dishes."
    denies = clause.match(WORDS["negators"]) > 1
    if clause.match(WORDS["condition openers"]) and not denies:
        commas = [i for i, key in enumerate(clause.keys) if key == ","]
        starts = [i for i in range(2, len(clause)) if clause.match(_MAIN_CLAUSES, i)]
        for cut in (commas + starts)[:_MAX_BREAKS]:
            condition, main = uncapitalized(clause[:cut]), _without_hedges(clause[cut:].trimmed())
            if condition.keys[-1] in WORDS["subject pronouns"] - {"it", "you"} or (
                cut not in commas and condition.spelled(1) == "you"
            ):
                continue
            if main.key(0) == "we" and (statement := _read_main(main + condition, settle)):
                return statement  # The condition is what makes "we share" a rule.
            if statement := _read_main(main, settle):
                return replace(statement, condition=f"{statement.condition} {condition}".strip())
    return _read_main(clause, settle)


def _read_main(clause: Phrase, settle: Settle | None) -> Statement | None:
    # A gerund's own clauses hold modals that are not the norm's: "Saying you must go is rude."
    first = (evaluations.topic_is,) if starts_with_gerund(clause) else ()
    return next((s for frame in (*first, *_FRAMES) if (s := frame(clause, settle))), None)
