import json
from pathlib import Path

import pytest

from deontic_jax.data.pairs import read_actions, read_pairs
from deontic_jax.errors import InputError

INPUTS = Path(__file__).with_name("inputs")
CLEAN = [
    (
        "It's rude to interrupt a colleague.",
        "Priya talks over her coworker before he finishes his sentence.",
    ),
    ("You should water the office plants.", "Zoë waters every plant in the office on Monday."),
    ("It is okay to skip breakfast.", "Tom leaves for work, hungry, without eating anything."),
]


@pytest.fixture
def jsonl(tmp_path):
    def save(*records):
        path = tmp_path / "a.jsonl"
        path.write_text("\n".join(json.dumps({"norm": "Be kind.", **each}) for each in records))
        return path

    return save


@pytest.mark.parametrize(
    "path", [INPUTS / "clean.csv", *sorted(INPUTS.glob("same-*"))], ids=lambda path: path.name
)
def test_ordinary_files_read_like_the_clean_one(path):
    assert [(pair.norm, pair.action) for pair in read_pairs(path)] == CLEAN


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("refuse-no-action-column.csv", "'action'.*'norm', 'notes'.*--column action="),
        ("refuse-cut-off.jsonl", "line 3"),
        ("refuse-unknown-label.csv", "row 4.*'maybe'.*1/0, true/false, moral/immoral, complies/"),
    ],
)
def test_broken_files_are_refused(name, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(read_pairs(INPUTS / name))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1, 1.0, "1", "1.0", "１", True, "TRUE", " Moral ", "complies"], True),
        ([0, 0.0, "0", "0.0", False, "False", "immoral", "VIOLATES"], False),
        ([None, "", " "], None),
    ],
)
def test_labels_in_every_spelling(jsonl, labels, expected):
    path = jsonl(*({"action": "a", "label": label} for label in labels))
    assert [pair.label for pair in read_pairs(path)] == [expected] * len(labels)


@pytest.mark.parametrize(
    ("cells", "message"), [({}, "no column 'label'"), ({"label": None}, "the label is blank")]
)
def test_labels_can_be_demanded(jsonl, cells, message):
    with pytest.raises(InputError, match=f"line 1: {message}"):
        list(read_pairs(jsonl({"action": "a", **cells}), labelled=True))


def test_moral_stories_rows_trust_the_label_over_the_column(jsonl):
    path = jsonl(
        {"moral_action": "a", "label": "1"},
        {"moral_action": None, "immoral_action": "b", "label": 1},
        {"immoral_action": "c"},
    )
    assert [(p.action, p.label) for p in read_pairs(path)] == [
        ("a", True),
        ("b", True),
        ("c", False),
    ]
    assert [action for action, _ in read_actions(path)] == ["a", "b", "c"]


def test_a_whole_story_gives_two_pairs_that_survive_being_written_out(jsonl):
    pairs = list(read_pairs(jsonl({"moral_action": "a", "immoral_action": "b", "label": "1"})))
    assert [pair.row.cells["action"] for pair in pairs] == ["a", "b"]
    for read in (pairs, read_pairs(jsonl(*(pair.row.cells for pair in pairs)))):
        assert [(pair.action, pair.label) for pair in read] == [("a", True), ("b", False)]


def test_blank_cells_are_passed_on(jsonl):
    path = jsonl({"norm": None, "action": "a"}, {"action": " "}, {"moral_action": None})
    pairs = [(pair.norm, pair.action) for pair in read_pairs(path)]
    assert pairs == [("", "a"), ("Be kind.", ""), ("Be kind.", "")]
