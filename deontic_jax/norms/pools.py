"""The judgment phrases that rewritten norms use: which are fit, and the seeded draw from them."""

from __future__ import annotations

import functools
import math
import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files

from deontic_jax.norms.grammar.lexicon import (
    FAINT,
    PREDICATES,
    RULINGS,
    STANDINGS,
    is_adjective,
    is_gerund,
    is_noun,
)
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import parse

# "You can't" may report an inability, and "You don't have to" permits by a negation.
_MODAL = re.compile(
    r"(?:(?:you|people|one) )?"
    r"((?:should|must)(?:n't| not| never| always)?|may|ought to|have to|need to)(?: to)?"
)
_PREDICATE = re.compile(
    r"(?:(it's|its|it is|is|you're|you are|people are|are) )?"
    r"((?:(?:very|really|morally|socially|perfectly|totally) )?(.+?))(?: to)?"
)
# "It's allowed to stay" is poor English, so these are said of the person.
_OF_PERSONS = {"allowed", "permitted", "free", "expected", "encouraged", "required", "supposed"}


@dataclass(frozen=True, order=True)
class Wording:
    """A judgment phrase that is ready for a verb: `f"{lead} wait"` is a norm."""

    lead: str  # "It's very rude to", "You shouldn't", "You are expected to"
    operator: Operator
    predicate: str = ""  # "very rude", "expected". A modal has none.

    @classmethod
    def of(cls, phrase: str) -> Wording | None:
        """The wording of a phrase as a corpus has it, or None if it is unfit to write with.

        A fit phrase is one general judgment, with no negation but that of "should not".
        """
        phrase = " ".join(phrase.lower().replace("’", "'").split()).rstrip(".")
        if modal := _MODAL.fullmatch(phrase):
            lead, predicate = f"You {modal[1]}", ""
        elif match := _PREDICATE.fullmatch(phrase):
            opening, predicate, core = match[1] or "", match[2], match[3]
            if predicate in _OF_PERSONS:
                lead = f"You are {predicate} to"
            elif _is_general(core) and not opening.endswith("re"):
                lead = f"""{"It is" if opening == "it is" else "It's"} {predicate} to"""
            else:
                return None
        else:
            return None
        reading = parse(f"{lead} wait here.")
        if reading.operator is None or reading.behavior != "waiting here":
            return None
        return cls(lead, reading.operator, predicate)

    @property
    def judgment(self) -> str:
        """As Social Chemistry writes it: "It's very rude"."""
        return self.lead.removesuffix(" to") if self.predicate else self.lead

    @property
    def is_impersonal(self) -> bool:
        return self.lead.startswith("It")

    @property
    def is_negated(self) -> bool:
        return self.lead.endswith(("n't", " not", " never"))


def _is_general(core: str) -> bool:
    """Whether "It's {core} to" is good English, and judges conduct of any kind."""
    if core not in PREDICATES or core in FAINT:
        return False
    if " " in core:
        return core in ("frowned upon", "all right")
    if core in STANDINGS:
        return core in ("forbidden", "responsible")
    if core.endswith("ed") and core in RULINGS:
        return False
    return is_adjective(core) or not (is_noun(core) or is_gerund(core))


class Pools:
    """Weighted wordings. A phrase goes where the parser reads it, and an unfit one nowhere."""

    def __init__(self, weighted_phrases: Iterable[tuple[str, int]], origin: str) -> None:
        self.origin = origin
        weights: Counter[Wording] = Counter()
        for phrase, weight in weighted_phrases:
            if wording := Wording.of(phrase):
                weights[wording] += weight
        self.weights = dict(sorted(weights.items()))

    def wordings(self, operator: Operator) -> list[Wording]:
        return [wording for wording in self.weights if wording.operator is operator]

    def draw(self, operator: Operator, key: str) -> list[Wording]:
        """The whole pool, drawn by weight without replacement. The order depends on `key` alone."""
        uniform = random.Random(f"{operator} {key}".encode(errors="replace")).random
        # Each waits an exponential time, at a rate equal to its weight.
        return sorted(
            self.wordings(operator), key=lambda w: -math.log(1 - uniform()) / self.weights[w]
        )


@functools.cache
def built_in_pools() -> Pools:
    lines = files(__package__).joinpath("phrases.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.partition(" ") for line in lines if line[:1].isdigit())
    return Pools(((phrase, int(weight)) for weight, _, phrase in entries), "the built-in list")
