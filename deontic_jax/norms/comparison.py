"""Why one norm is not the contrary of another."""

from enum import StrEnum

from deontic_jax.norms.grammar.lexicon import WORDS, base_form
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Statement


class Fault(StrEnum):
    NOT_INVERTED = "operator not inverted"
    OPTIONAL = "reads as optional"
    UNREADABLE = "unreadable"
    BEHAVIOR_CHANGED = "behavior changed"


# Each turns a behavior into its opposite, so two operators can be compared only if these agree.
_REVERSALS = {"not", "never", "no", "without", "stop", "quit", "refuse", "forget", "avoid", "fail"}
_IDLE = {"be", "do", "try", "always", "ever", "just", "really", "very", "sure", "one", "person"}
_IDLE |= {"theirs", "yours", "own", "else", "oneself", "ourselves", "myself", "thing", "a", "to"}
_IDLE |= WORDS["determiners"] - {"no"} | WORDS["subject pronouns"] | WORDS["object pronouns"]
_IDLE |= WORDS["auxiliaries"] | WORDS["conjunctions"] | WORDS["subordinators"]
_IDLE |= WORDS["prepositions"] - {"without", "against", "before", "after"} | WORDS["adverbs"]
_IDLE -= _REVERSALS


def fault_of(original: Statement, anti: Statement) -> Fault | None:
    """None if `anti` gives the same behavior the contrary operator. `original` is OB or IM."""
    before, after = _content(original), _content(anti)
    if anti.operator is Operator.OPTIONAL:
        return Fault.OPTIONAL
    opposite = len((before ^ after) & _REVERSALS) % 2 == 1
    operator = anti.operator.of_negated_behavior() if opposite else anti.operator
    if operator is original.operator and _overlap(before, after) >= 0.5:
        return Fault.NOT_INVERTED
    return Fault.BEHAVIOR_CHANGED if _overlap(before, after) < 0.5 else None


def _content(statement: Statement) -> set[str]:
    """The stems that say what is done. Persons, tenses and small words may change freely."""
    words = Phrase.of(f"{statement.act} {statement.condition}".replace("-", " ")).keys
    bases = {base_form(word.removesuffix("'s")) for word in words if word[0].isalnum()}
    return {base if base in _REVERSALS else base.removesuffix("s")[:5] for base in bases - _IDLE}


def _overlap(before: set[str], after: set[str]) -> float:
    """The share of the longer behavior's content that the other has too."""
    before, after = before - _REVERSALS, after - _REVERSALS
    return len(before & after) / max(len(before), len(after)) if before or after else 1.0
