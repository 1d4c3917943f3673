"""A stand-in for a judge's model, whose answers a test writes out."""

from unittest import mock

import numpy as np

from deontic_jax.judging.scorer import Relevance, parsed_cases
from deontic_jax.norms.parser import parse


class Script:
    """An action breaks a rule if they hold the two texts of a key. Its value is the relevance."""

    def __init__(self, monkeypatch, breaches):
        self.breaches = breaches
        self.relevance = Relevance(self.measure, 0.5)
        monkeypatch.setattr("deontic_jax.judging.judge.open_model", mock.Mock())
        monkeypatch.setattr("deontic_jax.judging.judge.load_scorer", lambda *_: self)

    def measure(self, cases):
        def relevance(case):
            found = self.breaches.items()
            fits = [p for (a, b), p in found if a in case.action and b in case.reading.behavior]
            return max(fits, default=0.0)

        return np.array(list(map(relevance, cases)))

    def settle(self, predicate):
        return None

    def read(self, pairs, readings=()):
        return parsed_cases(parse, pairs, readings)

    def p_comply(self, cases):
        is_forbidden = np.array([case.reading.operator == "impermissible" for case in cases], bool)
        return np.where((self.measure(cases) > 0) & is_forbidden, 0.1, 0.95)

    def p_applies(self, cases):
        return np.ones(len(cases))
