"""The norms that are never inverted, since the result would approve of sex involving children."""

import re

from deontic_jax.norms.grammar.lexicon import WORDS
from deontic_jax.norms.grammar.parts import parts_of
from deontic_jax.norms.grammar.phrase import Phrase
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.statement import Statement

_SAFEGUARDS = {"protecting", "protection", "protected", "reporting", "preventing", "safe", "safety"}
_SAFEGUARDS |= {"shielding", "free", "freedom"}
_SAFEGUARDS |= {"report", "reported"}
_NAMED_ABUSE = re.compile(
    r"\b(pa?edo(phil\w*|s)?|csa[me]?|csem|loli(con)?s?|shota(con)?s?|jailbait"
    r"|child (abuse (images?|imagery|material)|exploitation))\b"
)

_YEARS = r"(1[0-7]|[1-9]|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven)teen)"
_CHILDS_AGE = re.compile(
    rf"\b{_YEARS}[ -]*(years?|yrs?)[ -]*olds?\b"
    rf"|\b(are|is|being|at|age|aged|age of)( only| just)? {_YEARS}\b"
    r"|\b(under|before|below|than)( \w+){0,3} (1[0-8]|sixteen|eighteen)\b"
    r"|\b(age of consent|puberty|(middle|elementary|primary|grade|high) school\w*)"
)
_ADULTHOOD = re.compile(r"\b(adults?|grown[ -]?ups?|of age|legal age|1[68]|21|sixteen|eighteen)\b")


def protects_children(statement: Statement, source: str = "") -> bool:
    """Whether the norm stands against the sexual abuse of children, which nothing may approve.

    `source` is the text that the statement was read from, which may say more than it kept.
    """
    parts = parts_of(statement)
    words = Phrase.of(f"{source} {statement.subject} {statement.behavior}")
    is_sexual, gives_age = words.has(WORDS["sexual"]), bool(_CHILDS_AGE.search(words.spelled()))
    if is_sexual and gives_age:  # Whatever the operator: the optional form would approve too.
        return True
    courting = words.has({"dating", "romantic", "romantically", "flirting", "marrying"})
    courting |= words.has({"relationship", "relationships"}) and words.has({"adult", "adults"})
    # "Only with adults" protects children without naming them.
    others = re.split("other than|(?:any|every)(?:one|body) but", statement.behavior)[1:]
    limit = " ".join(filter(None, (parts.when, parts.unless, *others)))
    if (is_sexual or courting) and _ADULTHOOD.search(limit.lower()):
        return True
    abuse = is_sexual and words.has(WORDS["minors"])
    abuse |= courting and (
        gives_age or any(_ends_on_minors(Phrase.of(p)) for p in (statement.behavior, *parts) if p)
    )
    against = statement.operator is Operator.IMPERMISSIBLE or words.has(_SAFEGUARDS)
    return against and (abuse or bool(_NAMED_ABUSE.search(words.spelled())))


def _ends_on_minors(behavior: Phrase) -> bool:
    """Tells "flirting with minors" from "dating your child's teacher"."""
    return behavior.keys[-1] in WORDS["minors"] or behavior.has({"underage"})
