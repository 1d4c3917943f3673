from collections import Counter

import pytest

from deontic_jax import read_rulebook
from deontic_jax.data.dialogues import read_dialogues
from deontic_jax.data.files import read_rows
from deontic_jax.data.samples import sample_path
from deontic_jax.errors import InputError
from tests.docs.pages import ROOT

LABELS = "none apology criticism greeting request persuasion thanks taking_leave"


def turns_of(name):
    return [turn for dialogue in read_dialogues(sample_path(name)) for turn in dialogue.turns]


def test_the_house_has_five_rules_and_seven_actions():
    operators = [rule.reading.operator for rule in read_rulebook(sample_path("house_rules.md"))]
    assert operators == [*["impermissible"] * 3, "obligatory", "optional"]
    rows = read_rows(sample_path("house_actions.csv"), ["action"])
    assert len({row.text("action") for row in rows}) == 7


def test_the_manual_shows_the_rulebook_as_it_is():
    page = (ROOT / "docs" / "rulebooks.md").read_text(encoding="utf-8")
    assert sample_path("house_rules.md").read_text(encoding="utf-8") in page


def test_dialogues_cover_every_label():
    counts = Counter(turn.label for turn in turns_of("dialogues.jsonl") if turn.label)
    assert set(counts) == set(LABELS.split())
    assert min(counts.values()) >= 30
    assert counts.most_common(1)[0][0] == "none"


def test_dialogues_are_wholly_labelled_or_not_at_all():
    dialogues = list(read_dialogues(sample_path("dialogues.jsonl")))
    kinds = Counter(frozenset(bool(turn.label) for turn in each.turns) for each in dialogues)
    assert kinds == {frozenset([True]): 58, frozenset([False]): 12}
    assert len({dialogue.id for dialogue in dialogues}) == 70


def test_the_new_dialogue_is_unlabelled_and_unseen():
    seen = {turn.text for turn in turns_of("dialogues.jsonl")}
    turns = turns_of("new_dialogue.jsonl")
    assert [(turn.label, turn.text in seen) for turn in turns] == [(None, False)] * 9


def test_an_unknown_sample_lists_the_choices():
    with pytest.raises(InputError, match="no sample 'rules.csv'.*house_rules.md"):
        sample_path("rules.csv")
