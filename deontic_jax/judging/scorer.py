"""What `Judge` and evaluation ask of any model: to read pairs as cases, and to score the cases."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from deontic_jax.data.polarities import POLARITIES
from deontic_jax.norms.parser import Reading
from deontic_jax.norms.script import is_latin

Texts = tuple[str, str]  # A norm and an action.


class Case(NamedTuple):
    """An action, and the norm that it is judged by."""

    norm: str
    action: str
    reading: Reading = Reading(None, None, None, "the norm was not read")
    polarity: tuple[float, ...] | None = None  # From a polarity model.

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


class Scorer(Protocol):
    @property
    def relevance(self) -> Relevance: ...

    def read(self, pairs: Sequence[Texts], readings: Sequence[Reading] = ()) -> list[Case]:
        """A case for each pair. `readings`, if given, stand in for the parser's."""

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        """P(complies) for each case that `read` gave, or NaN where the model cannot answer."""


def parsed_cases(
    parse: Callable[[str], Reading], pairs: Sequence[Texts], readings: Sequence[Reading]
) -> list[Case]:
    """`Scorer.read` by a parser."""
    readings = readings or [parse(norm) for norm, _ in pairs]
    return [Case(*pair, reading) for pair, reading in zip(pairs, readings, strict=True)]


def verdict(p_comply: float) -> str | None:
    return None if np.isnan(p_comply) else "complies" if p_comply >= 0.5 else "violates"


@functools.lru_cache(maxsize=256)  # A rulebook asks once for each of its norms.
def action_problem(action: str) -> str | None:
    """Why no norm can judge the action."""
    if not any(character.isalpha() for character in action):
        return "the action has no words"
    if not is_latin(action):
        return "the action is not in English: only English can be judged"
    return None
