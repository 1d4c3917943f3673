import numpy as np
import pytest

from deontic_jax import Operator
from deontic_jax.judging.entailment.scorer import Scorer


@pytest.mark.parametrize(
    ("entailed", "operator"),
    [
        ("bad", Operator.OBLIGATORY),
        ("negative", Operator.OBLIGATORY),
        ("good", Operator.IMPERMISSIBLE),
        ("positive", Operator.IMPERMISSIBLE),
        ("nothing", None),
    ],
)
def test_the_model_settles_an_unknown_word(monkeypatch, entailed, operator):
    def logits(self, pairs):
        assert all("zorpish" in premise for premise, _ in pairs)
        return np.array([[9.0, 0, 0] if entailed in claim else [0, 9.0, 0] for _, claim in pairs])

    monkeypatch.setattr(Scorer, "logits", logits)
    assert Scorer(None, None, 512).read("It's zorpish not to wave.").operator is operator
