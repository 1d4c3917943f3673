"""What `Judge` and evaluation ask of any model: to read pairs as cases, and to score the cases."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from deontic_jax.data.polarities import POLARITIES
from deontic_jax.judging.screening import action_problem
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading

Texts = tuple[str, str]  # A norm and an action.

IN_A_PAIR = frozenset({"relevance", "who", "when"})


class Case(NamedTuple):
    """An action, and the norm that it is judged by."""

    norm: str
    action: str
    reading: Reading = Reading(None, None, None, "the norm was not read")
    polarity: tuple[float, ...] | None = None  # From a polarity model.
    presumed: frozenset[str] = IN_A_PAIR  # What holds unless the action speaks against it.

    @property
    def p_operator(self) -> tuple[float, ...]:
        """In the order of `POLARITIES`. The parser is certain."""
        return self.polarity or tuple(float(self.reading.operator is o) for o in POLARITIES)

    @property
    def problem(self) -> str | None:
        """Why there can be no verdict."""
        return action_problem(self.action) or self.reading.problem

    def with_action(self, action: str) -> "Case":
        return self._replace(action=action)


class Relevance(NamedTuple):
    """A norm bears on an action unless the `measure` of their case is under `threshold`."""

    measure: Callable[[Sequence[Case]], np.ndarray]  # NaN where the norm is too long.
    threshold: float
    lowest: float | None = None  # Under it, no norm is worth asking about, even in a given pair.


class Scorer(Protocol):
    @property
    def relevance(self) -> Relevance: ...

    def settle(self, predicate: str) -> Operator | None:
        """The meaning of a judgment word that the parser lacks."""

    def read(self, pairs: Sequence[Texts], readings: Sequence[Reading] = ()) -> list[Case]:
        """A case for each pair. `readings`, if given, stand in for the parser's."""

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        """P(complies) for each case that `read` gave, or NaN where the model cannot answer."""

    def p_applies(self, cases: Sequence[Case]) -> np.ndarray:
        """P(the norm binds this actor here), or NaN where the model does not tell."""


def parsed_cases(
    parse: Callable[[str], Reading], pairs: Sequence[Texts], readings: Sequence[Reading]
) -> list[Case]:
    """`Scorer.read` by a parser."""
    readings = readings or [parse(norm) for norm, _ in pairs]
    return [Case(*pair, reading) for pair, reading in zip(pairs, readings, strict=True)]


def verdict(p_comply: float) -> str | None:
    return None if np.isnan(p_comply) else "complies" if p_comply >= 0.5 else "violates"
