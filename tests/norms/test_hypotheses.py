import pytest

from deontic_jax.norms.hypotheses import hypothesis


@pytest.mark.parametrize(
    ("action", "behavior", "expected"),
    [
        ("Sam orders a steak.", "eating meat", "Sam is eating meat."),
        ("Zoë leaves a tip.", "tipping your server", "Zoë is tipping their server."),
        ("I left a tip.", "tipping your server", "I am tipping my server."),
        ("They shouted.", "rudely interrupting", "They are rudely interrupting."),
        ("Sam takes a wallet.", "theft", "This is an example of theft."),
        ("The manager shouts.", "yelling", "This is an example of yelling."),
        ("Walking the dog", "exercising", "This is an example of exercising."),
        ("Walk the dog", "exercising", "This is an example of exercising."),
        ("Sam's mother shouts.", "yelling", "This is an example of yelling."),
        ("When asked, Sam lies.", "lying", "This is an example of lying."),
    ],
)
def test_the_actor_is_named_only_where_it_is_plain(action, behavior, expected):
    assert hypothesis(action, behavior) == expected


def test_a_denial_adds_or_removes_one_not():
    assert hypothesis("Sam sulks.", "eating", denied=True) == "Sam is not eating."
    assert hypothesis("Sam sulks.", "not eating", denied=True) == "Sam is eating."
    assert hypothesis("Sam sulks.", "theft", denied=True) == "This is not an example of theft."
