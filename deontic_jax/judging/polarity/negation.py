"""An annotated behavior may keep a negation that the parser takes off.

"It's wrong not to help" is "not helping", impermissible, to Social Chemistry, and "helping",
obligatory, to the parser. A polarity model's operator is always that of the parser's behavior.
"""

import re

from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import parse

_NEGATION = re.compile(
    r"\b(?:not|never|cannot|avoid(?:s|ing)?|fail(?:s|ing)? to|refrain(?:s|ing)? from)\b|n['’]t\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(r",|\b(?:if|unless|since|because|when|that|who)\b", re.IGNORECASE)


def is_parsers_opposite(behavior: str, norm: str) -> bool:
    """Whether `behavior` is the negation of the one that the parser finds in `norm`.

    The negation need not come first: "trying not to lie" is the opposite of "lying".
    """
    if not _NEGATION.search(_ASIDE.split(behavior)[0]):  # The parser may drop an aside.
        return False
    parsed = parse(norm, lambda predicate: Operator.OBLIGATORY).behavior  # Any meaning will do.
    if _NEGATION.match(behavior):
        return not _NEGATION.match(parsed or "")
    return bool(parsed and not _NEGATION.search(parsed))
