import pytest

from deontic_jax.data.examples import Example
from deontic_jax.errors import InputError
from deontic_jax.pipelines.audit import audit


def rows(*pairs):
    return [Example("", norm, action, None) for norm, action in pairs]


@pytest.mark.parametrize(
    ("original", "anti", "reason"),
    [
        ("It's good to oil your chain.", "People shouldn't oil their chains.", None),
        ("Don't stop rowing.", "It's bad to row.", None),
        ("It's good to oil the chain.", "It's rude not to oil the chain.", "operator not inverted"),
        ("It is never okay to peek.", "You should not peek.", "operator not inverted"),
        ("Don't stop rowing.", "It's good to row.", "operator not inverted"),
        ("Don't peek.", "It's not wrong to peek.", "reads as optional"),
        ("Don't peek.", "Peeking happens.", "unreadable"),
        ("Don't peek at cards.", "You should shuffle the deck.", "behavior changed"),
        ("You may peek.", "Don't peek.", "original optional"),
        ("Peeking happens.", "Don't peek.", "original unreadable"),
    ],
)
def test_each_kind_of_failure_is_told_apart(original, anti, reason):
    findings = audit(rows((original, "Ida")), rows((anti, "Ida")))
    assert [finding.reason for finding in findings] == ([reason] if reason else [])


def test_rows_are_paired_by_action_and_then_in_order():
    originals = rows(("Don't hum.", "Ida"), ("You must row.", "Ida"), ("Don't peek.", "Bo"))
    antis = rows(("You must peek.", "Bo"), ("You must hum.", "Ida"), ("You should row.", "Ida"))
    assert [finding.original for finding in audit(originals, antis)] == ["You must row."]
    with pytest.raises(InputError, match="Row 2 .* several original norms"):
        audit(originals, antis[:2])
    with pytest.raises(InputError, match="Row 1 .* no original"):
        audit(originals[:2], antis)
