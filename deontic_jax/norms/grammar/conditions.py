"""When a norm holds: a condition before the main clause or after the judgment, and "only"."""

from dataclasses import replace

from deontic_jax.norms.grammar.lexicon import (
    MODIFIER_STARTS,
    OBJECT_STARTS,
    RULINGS,
    WORDS,
    is_third_person,
)
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.grammar.verb_phrases import is_surely_verb, starts_with_gerund
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Statement

MAIN_CLAUSE_STARTS = {"you", "it is", "we", "they", "one", "please", "then"}
_COMMAND_STARTS = {"do not", "never", "always", "be"}
_BEFORE_NO_COMMAND = WORDS["subject pronouns"] - {"it"} | WORDS["anyone"] | WORDS["auxiliaries"]
_BEFORE_NO_COMMAND |= {"to", "not", "and"}
_BEFORE_NO_BARE_COMMAND = WORDS["auxiliaries"] | WORDS["determiners"] | WORDS["adverbs"]
_BEFORE_NO_BARE_COMMAND |= {"to", "and", "or", "do", "they", "we"}
_CIRCUMSTANCES = MODIFIER_STARTS | WORDS["places and times"]
_LIMITS = WORDS["prepositions"] | WORDS["places and times"] | {"if", "when", "while", "where"}


def with_condition(statement: Statement | None, condition: Phrase) -> Statement | None:
    """The statement with a condition that stood apart from its act."""
    if statement is None or not condition:
        return statement
    stance = restricted(statement.stance) if condition.has({"only"}) else statement.stance
    return replace(statement, stance=stance, condition=f"{statement.condition} {condition}".strip())


def condition_ends(clause: Phrase) -> list[int]:
    """Where a condition that opens the clause may end, with the likeliest places first."""
    commas = [i for i, key in enumerate(clause.keys) if key == ","]
    starts = [i for i in range(2, len(clause)) if clause.match(MAIN_CLAUSE_STARTS, i)]
    starts += [i for i in range(2, len(clause)) if clause.match({"it should", "it must"}, i)]
    commands = [
        i
        for i in range(3, len(clause))
        if clause.match(_COMMAND_STARTS, i) and clause.key(i - 1) not in _BEFORE_NO_COMMAND
    ]
    if commas or starts or not clause.match({"if", "when", "whenever", "once", "after", "before"}):
        return commas + starts + commands
    return commands + [i for i in range(3, len(clause)) if _starts_bare_command(clause, i)][:1]


def _starts_bare_command(clause: Phrase, at: int) -> bool:
    """Finds "let" in "If you love someone let them know", once the condition is complete."""
    if not is_surely_verb(clause, at) or clause.key(at - 1) in _BEFORE_NO_BARE_COMMAND:
        return False
    condition, following = clause[1:at], clause.key(at + 1)
    if following == "it" and is_third_person(clause.key(at + 2)):
        return False  # "If you heat ice it melts."
    if condition.has({"was", "were", "did", "i", "he", "she"}):
        return False
    complete = starts_with_gerund(condition) or condition.match(WORDS["anyone"]) > 0
    return complete and (
        not following or following in OBJECT_STARTS or clause.key(at) in WORDS["mostly verbs"]
    )


def condition_after(judgment: str, tail: Phrase) -> Phrase:
    """What follows a judgment word, if it narrows the behavior and does not explain the word."""
    tail = tail[tail.key(0) == "but" :]
    explanations = {"because", "since", "so", "of", "than", "that", "by law", "as it", "towards"}
    if judgment not in RULINGS:
        explanations |= {"to", "for", "toward"}
    if judgment in WORDS["treatments"] | {"expected", "frowned upon", "admired", "valued"}:
        explanations |= {"by"}  # It names the judge.
    if tail.match(explanations):
        return tail[tail.find({"when", "if", "unless", "while"}) :]
    return tail if tail.key(0) in _CIRCUMSTANCES else Phrase()


def is_restricted(act: Phrase) -> bool:
    """Whether "only" limits where or when the act is done."""
    return act.key(act.find({"only"}) + 1) in _LIMITS


def restricted(stance: Operator) -> Operator:
    """A permission with "only" grants nothing: it obliges one to keep to the restriction."""
    return Operator.OBLIGATORY if stance is Operator.PERMISSIBLE else stance
