from collections import Counter
from importlib.resources import files

import pytest

from deontic_jax.norms.operators import Operator
from deontic_jax.norms.pools import Pools, Wording, built_in_pools

OB, IM, OP = Operator.OBLIGATORY, Operator.IMPERMISSIBLE, Operator.OPTIONAL


@pytest.mark.parametrize(
    ("phrase", "lead", "operator"),
    [
        ("its good.", "It's good to", OB),
        ("is very rude", "It's very rude to", IM),
        ("It is kind to", "It is kind to", OB),
        ("should", "You should", OB),
        ("People shouldn’t", "You shouldn't", IM),
        ("it's expected", "You are expected to", OB),
        ("allowed", "You are allowed to", OP),
        ("It's okay", "It's okay to", OP),
    ],
)
def test_a_phrase_is_tidied_and_goes_where_it_reads(phrase, lead, operator):
    wording = Wording.of(phrase)
    assert (wording.lead, wording.operator) == (lead, operator)


@pytest.mark.parametrize(
    "phrase",
    [
        *("It's not bad", "It's not okay", "You don't have to", "It's never wrong", "unnecessary"),
        *("It is ambitious", "It's fun", "It's normal", "It's sometimes good", "It's hard"),
        *("It's crime", "good good", "You're rude", "Parents should", "You can't", "It can be", ""),
    ],
)
def test_a_negated_faint_or_broken_phrase_is_unfit(phrase):
    assert Wording.of(phrase) is None


def test_every_built_in_phrase_is_fit():
    lines = files("deontic_jax.norms").joinpath("phrases.txt").read_text().splitlines()
    assert len(built_in_pools().weights) == sum(line[:1].isdigit() for line in lines)


def test_phrases_are_drawn_by_weight_whatever_their_order():
    phrases = [("It's good", 6), ("good", 3), ("It's wise", 1), ("It's bad", 50)]
    pools, reverse = Pools(phrases, ""), Pools(phrases[::-1], "")
    draws = [pools.draw(OB, str(key)) for key in range(2000)]
    assert draws == [reverse.draw(OB, str(key)) for key in range(2000)]
    firsts = Counter(draw[0].predicate for draw in draws)
    assert firsts.keys() == {"good", "wise"}
    assert firsts["good"] / 2000 == pytest.approx(0.9, abs=0.02)
