import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from deontic_jax.data.examples import Example
from deontic_jax.errors import InputError
from deontic_jax.norms.pools import Pools
from deontic_jax.pipelines.inverter import Inverter
from deontic_jax.pipelines.sets import derive_sets

PLAIN = Pools([("It's good", 1), ("It's bad", 1), ("It's okay", 1)], "a test")
VERBS = ["hum", "gloat", "peek", "shove", "yawn", "spit", "boast", "sulk", "nag", "snoop"]
EXAMPLES = [Example("", f"Don't {verb}.", f"Ida {verb}s.", False) for verb in VERBS]


def derive(examples, chosen_seed=0, **choice):
    inverter = Inverter(seed=chosen_seed, pools=PLAIN)
    return derive_sets({"train": examples}, inverter, **choice)["train"]


def inverted(derived):
    return {row["original_norm"] for row in derived.sets["anti"] if row["variant"] == "anti"}


@seed(0)
@settings(max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(VERBS), st.booleans(), st.booleans()), min_size=1))
def test_labels_follow_table_3(rows):
    examples, expected = [], {"original": [], "anti": [], "optional": []}
    for verb, required, does_it in rows:
        norm = f"You must {verb}." if required else f"Never {verb}."
        examples.append(Example("", norm, f"Ida: {does_it}", does_it == required))
        expected["original"].append((norm, does_it == required))
        contrary = f"It's {'bad' if required else 'good'} to {verb}."
        expected["anti"].append((contrary, does_it != required))
        expected["optional"].append((f"It's okay to {verb}.", True))
    sets = derive(examples).sets
    found = {name: [(row["norm"], row["label"]) for row in sets[name]] for name in sets}
    assert sorted(found.pop("conflicting")) == sorted(sum(expected.values(), []))
    assert found == expected


def test_every_row_is_in_a_set_or_among_its_problems():
    odd = [
        Example("a", "You may nap.", "Ida naps.", True),
        Example("b", "The sky is blue.", "Ida naps.", True),
        Example("c", "Don't hum.", "", True),
    ]
    derived = derive([*odd, *EXAMPLES], leave_out=["don't  SULK"])
    assert derived.left_out("anti") == dict.fromkeys(
        ["already optional", "unreadable", "blank norm or action", "left out by choice"], 1
    )
    for name in ("original", "anti", "optional"):
        assert len(derived.sets[name]) + derived.left_out(name).total() == 13
    assert [row["id"] for row in derived.problems] == ["a", "b", "c", "11"]


def test_norms_that_are_not_chosen_stay_as_they_are():
    derived = derive(EXAMPLES[:2], only=["Don’t gloat"])
    assert [(row["norm"], row["label"]) for row in derived.sets["anti"]] == [
        ("Don't hum.", 0),
        ("It's good to gloat.", 1),
    ]
    assert len(derived.sets["conflicting"]) == 4


def test_a_share_is_exact_seeded_nested_and_free_of_row_order():
    third = inverted(derive(EXAMPLES, share=0.3))
    assert len(third) == 3
    assert third == inverted(derive(EXAMPLES[::-1], share=0.3))
    assert third < inverted(derive(EXAMPLES, share=0.6))
    assert third != inverted(derive(EXAMPLES, 1, share=0.3))


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"only": ["Don't sing."]}, "sing.*is in no row"),
        ({"leave_out": ["Don't sing."]}, "sing.*is in no row"),
        ({"only": ["Don't hum."], "leave_out": ["Don't hum."]}, "both"),
        ({"share": 30}, "at most 1"),
        ({"share": float("nan")}, "at most 1"),
        ({"share": 0.01}, "No norm is left"),
    ],
)
def test_a_choice_that_cannot_be_met_is_an_error(choice, cause):
    with pytest.raises(InputError, match=cause):
        derive(EXAMPLES, **choice)
