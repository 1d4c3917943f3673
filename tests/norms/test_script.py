import pytest

from deontic_jax.norms.parser import parse
from deontic_jax.norms.script import is_latin


@pytest.mark.parametrize(
    "text",
    ["Zoë nods 👍", "王伟 talks over his coworker.", "Al cuts a slice of 81 µm.", "Ｂｏ nods."],
)
def test_accents_symbols_and_a_name_are_english(text):
    assert is_latin(text)


@pytest.mark.parametrize(
    "text", ["她吃肉。", "Sam ест мясо.", "Sam orders a steak at the restaurant 但是没有吃"]
)
def test_more_than_a_name_in_another_script_is_not(text):
    assert not is_latin(text)


@pytest.mark.parametrize(
    "norm",
    [
        "It's wrong to 说谎",
        "It is very important to never лгать",
        "You should n\u0435ver lie to your friends.",  # A Cyrillic letter hides the negation.
    ],
)
def test_an_english_frame_does_not_make_a_norm_english(norm):
    assert "not in English" in parse(norm).problem
