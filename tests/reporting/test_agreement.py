import pytest

from deontic_jax.reporting.agreement import krippendorff_alpha, statistics


def units(*observers):
    return [[value for value in unit if value != "."] for unit in zip(*observers, strict=True)]


@pytest.mark.parametrize(
    ("observers", "alpha"),
    [  # The worked examples of Krippendorff 2011, "Computing Krippendorff's Alpha-Reliability".
        (("0100000010", "1110010000"), 0.095),
        (("aabbdcccedda", "babbbccceddd"), 0.692),
        (("123321412...", "1233224125.3", ".3332342251.", "12332441251."), 0.743),
    ],
)
def test_alpha_matches_published_examples(observers, alpha):
    assert krippendorff_alpha(units(*observers)) == pytest.approx(alpha, abs=5e-4)


def test_alpha_is_undefined_without_variation():
    assert krippendorff_alpha(units("11.", "1.0")) is None


def test_each_figure_rests_on_the_items_that_have_its_ratings():
    verdicts = {"1": True, "0": False, ".": None}
    rows = ("111", "10.", "001", "1..", "...")
    items = [dict(zip("ABC", map(verdicts.get, row), strict=True)) for row in rows]
    found = {(s.measure, s.raters): (s.value, s.items) for s in statistics(items)}
    assert found["rated correct", "A"] == (3 / 4, 4)
    assert found["pairwise agreement", "A+B"] == (2 / 3, 3)
    assert found["full agreement", "A+B+C"] == (1 / 2, 2)
    assert found["majority correct", "A+B+C"] == (2 / 3, 3)
    # Eight pairable values, five of them 1: 1 - (2 + 2) / (2 * 5 * 3 / 7).
    assert found["Krippendorff's alpha", "A+B+C"] == (pytest.approx(1 / 15), 3)
