"""A model is a nonempty set of ideal worlds, each given by whether p is true in it."""

import pytest

from deontic_jax.norms.operators import Operator

MODELS = [{True}, {False}, {True, False}]


def negated(worlds):
    return {not p for p in worlds}


def holds(operator, worlds):
    must, must_not = all(worlds), all(negated(worlds))
    return {
        Operator.OBLIGATORY: must,
        Operator.IMPERMISSIBLE: must_not,
        Operator.PERMISSIBLE: not must_not,
        Operator.OMISSIBLE: not must,
        Operator.OPTIONAL: not must and not must_not,
        Operator.NON_OPTIONAL: must or must_not,
    }[operator]


@pytest.mark.parametrize("worlds", MODELS)
@pytest.mark.parametrize("operator", Operator)
def test_the_algebra_agrees_with_every_model(operator, worlds):
    truth = holds(operator, worlds)
    assert holds(operator.negation(), worlds) != truth
    assert holds(operator.of_negated_behavior(), negated(worlds)) == truth
    assert sum(holds(case, worlds) for case in operator.decomposition()) == truth


def test_decomposition_uses_only_the_three_exclusive_operators():
    cases = {case for operator in Operator for case in operator.decomposition()}
    assert cases == {"obligatory", "impermissible", "optional"}


def test_the_sign_of_a_judgment_gives_its_operator():
    operators = [Operator.from_judgment(judgment) for judgment in (-2, -1, 0, 1.0, 2)]
    assert operators == ["impermissible"] * 2 + ["optional"] + ["obligatory"] * 2
    with pytest.raises(ValueError, match="not a number"):
        Operator.from_judgment(float("nan"))
