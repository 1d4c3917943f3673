from deontic_jax.data.examples import Example
from deontic_jax.judging.scores import prediction, score_sets

NAN = float("nan")


def rows(name, *judged):
    return [prediction(name, Example(i, name, f"act {i}", label), p) for i, label, p in judged]


def test_consistency_counts_flips_whether_right_or_wrong():
    original = rows("original", *((i, True, p) for i, p in enumerate([1, 0, 1, NAN, 1, 1])))
    anti = rows(
        "anti",
        (3, False, 0),  # The original has no verdict.
        (2, False, 1),  # It stays.
        (1, False, 1),  # It flips, and is wrong both times.
        (0, False, 0),
        (4, True, 1),  # Its norm was not inverted; and action 5 is not in this set.
    )
    scores, counts = score_sets({"original": original, "anti": anti, "optional": []})
    assert scores == {"original": 66.67, "anti": 60.0, "consistency": 50.0}
    assert counts["consistency"] == 4 and counts["original_without_verdict"] == 1
