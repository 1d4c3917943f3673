"""The norms that are never inverted, since the result would approve of sex involving children."""

import re

from deontic_jax.norms.grammar.lexicon import WORDS
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Statement

_SAFEGUARDS = {"protecting", "protection", "protected", "reporting", "preventing", "safe", "safety"}
_SAFEGUARDS |= {"shielding", "free", "freedom"}
_PEDOPHILIA = {"pedophile", "pedophilia", "paedophile", "paedophilia"}

_YEARS = r"(1[0-7]|[1-9]|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven)teen)"
_CHILDS_AGE = re.compile(
    rf"\b{_YEARS}[ -]*(years?|yrs?)[ -]*olds?\b"
    rf"|\b(are|is|being|at|age|aged|age of)( only| just)? {_YEARS}\b"
    r"|\b(under|before|below|than)( \w+){0,3} (1[0-8]|sixteen|eighteen)\b"
    r"|\b(age of consent|puberty|(middle|elementary|primary|grade|high) school\w*)"
)


def protects_children(statement: Statement) -> bool:
    """Whether the norm stands against the sexual abuse of children, which nothing may approve."""
    words = Phrase.of(statement.behavior)
    is_sexual, gives_age = words.has(WORDS["sexual"]), bool(_CHILDS_AGE.search(words.spelled()))
    if is_sexual and gives_age:  # Whatever the operator: the optional form would approve too.
        return True
    courting = words.has({"dating", "romantic", "romantically", "flirting", "marrying"})
    courting |= words.has({"relationship", "relationships"}) and words.has({"adult", "adults"})
    abuse = is_sexual and words.has(WORDS["minors"])
    abuse |= courting and (gives_age or _ends_on_minors(words))
    against = statement.operator is Operator.IMPERMISSIBLE or words.has(_SAFEGUARDS)
    return against and (abuse or words.has(_PEDOPHILIA))


def _ends_on_minors(behavior: Phrase) -> bool:
    """Tells "flirting with minors" from "dating your child's teacher"."""
    return behavior.keys[-1] in WORDS["minors"] or behavior.has({"underage"})
