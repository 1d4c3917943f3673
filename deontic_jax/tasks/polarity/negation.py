"""An annotated behavior may keep a negation that the parser takes off.

"It's wrong not to help" is "not helping", impermissible, to Social Chemistry, and "helping",
obligatory, to the parser. A polarity model's operator is always that of the parser's behavior.
"""

import re

from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import parse

_NEGATED = re.compile(r"(not|never|avoiding|failing to|refraining from)\b", re.IGNORECASE)


def is_parsers_opposite(behavior: str, norm: str) -> bool:
    """Whether `behavior` is the negation of the one that the parser finds in `norm`."""
    if not _NEGATED.match(behavior):
        return False
    parsed = parse(norm, lambda predicate: Operator.OBLIGATORY)  # Any meaning will do.
    return not _NEGATED.match(parsed.behavior or "")
