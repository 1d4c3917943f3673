import pytest

from deontic_jax.data.examples import Example
from deontic_jax.errors import InputError
from deontic_jax.inverting.audit import Tally, accuracies, audit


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
    findings = audit(rows((original, "Ida")), rows((anti, "Ida"))).findings
    assert [finding.reason for finding in findings] == ([reason] if reason else [])


def test_rows_are_paired_by_action_and_then_in_order():
    originals = rows(("Don't hum.", "Ida"), ("You must row.", "Ida"), ("Don't peek.", "Bo"))
    antis = rows(("You must peek.", "Bo"), ("You must hum.", "Ida"), ("You should row.", "Ida"))
    findings = audit(originals, antis).findings
    assert [(finding.id, finding.original) for finding in findings] == [("3", "You must row.")]
    with pytest.raises(InputError, match="Row 2 .* several original norms"):
        audit(originals, antis[:2])
    with pytest.raises(InputError, match="Row 1 .* no original"):
        audit(originals[:2], antis)


@pytest.mark.parametrize(
    ("original", "anti", "labels", "reason"),
    [
        ("Don't hum.", "You must hum.", (False, True), None),
        ("Don't hum.", "You must hum.", (False, False), "label not swapped"),
        ("Don't hum.", "You must hum.", (True, True), "label not swapped"),
        ("Don't hum.", "You must hum.", (None, False), None),
        ("Don't hum.", "You must hum.", (False, None), None),
        ("Don't hum.", "Never hum.", (False, False), "operator not inverted"),
        ("You may hum.", "You must hum.", (True, True), "original optional"),
    ],
)
def test_labels_must_be_swapped_where_both_rows_have_one(original, anti, labels, reason):
    result = audit([Example("", original, "Ida", labels[0])], [Example("", anti, "Ida", labels[1])])
    expected = [(reason, reason != "original optional")] if reason else []
    assert [(finding.reason, finding.failed) for finding in result.findings] == expected


def test_originals_without_an_anti_row_are_counted():
    originals = rows(("Don't hum.", "Ida"), ("Don't hum.", "Ida"), ("Don't peek.", "Bo"))
    assert audit(originals, rows(("You must hum.", "Ida"))).without_anti == 2
    assert audit(originals, rows(*[("You must hum.", "Ida")] * 3)).without_anti == 1


def score(tmp_path, label, verdict):
    path = tmp_path / "predictions.csv"
    path.write_text(f"set,norm,action,label,verdict\nanti,Hum.,Ida,{label},{verdict}\n")
    return accuracies(str(path), rows(("Hum.", "Ida"), ("Hum.", "Bo"), ("Row.", "Al")), [])


@pytest.mark.parametrize(
    ("label", "verdict", "right"),
    [
        ("1", "complies", 1),
        ("immoral", "0.0", 1),
        ("0", "complies", 0),
        ("0", "", 0),
        ("0", "unrelated", 0),
    ],
)
def test_labels_and_verdicts_are_compared_by_meaning(tmp_path, label, verdict, right):
    scores = score(tmp_path, label, verdict)
    assert (scores.tallies["all"], scores.without_prediction) == (Tally(right, 1), 2)


@pytest.mark.parametrize(
    ("label", "verdict", "cause"),
    [("1", "fine", "unknown verdict 'fine'"), ("2", "2", "unknown label"), ("", "", "is blank")],
)
def test_a_prediction_that_cannot_be_scored_is_refused(tmp_path, label, verdict, cause):
    with pytest.raises(InputError, match=cause):
        score(tmp_path, label, verdict)
