"""The parser's vocabulary, read from the text files beside this module."""

from dataclasses import dataclass
from importlib.resources import files

from deontic_jax.norms.operators import Operator


@dataclass(frozen=True)
class Force:
    """What a judgment word says of a behavior, and what it says under "not"."""

    affirmed: Operator
    denied: Operator

    def after(self, negations: int) -> Operator:
        return self.denied if negations % 2 else self.affirmed


# "Not good" and "should not" condemn. Every other denial is the logical negation.
PRAISE = Force(Operator.OBLIGATORY, Operator.IMPERMISSIBLE)
REQUIREMENT = Force(Operator.OBLIGATORY, Operator.OMISSIBLE)
BLAME = Force(Operator.IMPERMISSIBLE, Operator.PERMISSIBLE)
PERMISSION = Force(Operator.PERMISSIBLE, Operator.IMPERMISSIBLE)
EXEMPTION = Force(Operator.OMISSIBLE, Operator.OBLIGATORY)

_FORCES = {
    "praise": PRAISE,
    "requirement": REQUIREMENT,
    "blame": BLAME,
    "permission": PERMISSION,
    "exemption": EXEMPTION,
}


def _sections(name: str) -> dict[str, frozenset[str]]:
    """The comma-separated entries under each `[heading]` of a file."""
    sections: dict[str, set[str]] = {}
    for line in files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            entries = sections[line.strip("[]")] = set()
        elif line and not line.startswith("#"):
            entries.update(entry.strip() for entry in line.rstrip(",").split(","))
    return {heading: frozenset(entries) for heading, entries in sections.items()}


def _with_forces(*kinds: str) -> dict[str, Force]:
    return {
        entry: force
        for kind in kinds
        for name, force in _FORCES.items()
        for entry in _JUDGMENTS.get(f"{kind}: {name}", ())
    }


_JUDGMENTS = _sections("judgments.txt")

WORDS = _sections("words.txt")
MODALS = _with_forces("modal")
INNER_MODALS = _with_forces("inner modal")
OPENERS = _with_forces("opener")
REQUESTS = _with_forces("request")
ATTITUDES = _with_forces("attitude")
STANDINGS = _with_forces("standing")
RULINGS = _with_forces("ruling")
PREDICATES = _with_forces("opinion", "ruling", "standing")
DESCRIPTIONS = _JUDGMENTS["description"]
FAINT = _JUDGMENTS["faint"]
