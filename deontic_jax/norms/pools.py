"""Pools of judgment phrases, one for each operator, and the seeded draw from them."""

from __future__ import annotations

import functools
import math
import random
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files

from deontic_jax.norms.operators import Operator
from deontic_jax.norms.wordings import Wording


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
