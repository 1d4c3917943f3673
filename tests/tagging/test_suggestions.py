import csv

import numpy as np
import pytest

from deontic_jax import train
from deontic_jax.data.dialogues import Dialogue, Turn, read_dialogues
from deontic_jax.data.files import Source
from deontic_jax.tagging.suggestions import best_windows, with_labels
from tests.conftest import small_talk


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(path, gold):
    rows = read(path)
    for row in rows:
        if row["to_label"]:
            row["label"] = gold[row["dialogue_id"]][int(row["turn"]) - 1]["label"]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def windows(rows, column):
    return {(row["dialogue_id"], (int(row["turn"]) - 1) // 3) for row in rows if row[column]}


@pytest.fixture
def gold():
    """No two turns have the same text."""
    dialogues = {dialogue["id"]: dialogue["turns"] for dialogue in small_talk(16, 5)}
    for number, turn in enumerate(turn for turns in dialogues.values() for turn in turns):
        turn["text"] += " ." * (number % 9) + " is" * (number // 9)
    return dialogues


@pytest.fixture
def pool(gold, jsonl):
    bare = [{"id": n, "turns": [turn | {"label": None} for turn in gold[n]]} for n in gold]
    return jsonl("pool.jsonl", bare)


def test_two_rounds_give_a_table_that_trains_on_just_those_windows(
    gold, pool, tagger_run, configured, deontic, tmp_path
):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    command = "tag", pool, "--model", tagger_run, "--suggest"
    assert deontic(*command, 9, "--output", first)[0] == 0
    asked = windows(read(first), "to_label")
    assert len(asked) == 9 and not windows(read(first), "label")
    for dialogue in read_dialogues(first):  # Each comes from its start, so places stay true.
        texts = [turn["text"] for turn in gold[dialogue.id]]
        assert [turn.text for turn in dialogue.turns] == texts[: len(dialogue.turns)]

    fill(first, gold)
    assert deontic(*command, 9, "--output", first)[0] == 2  # It would erase the labels.
    assert deontic(*command, 7, "--labelled", first, "--output", second)[0] == 0
    assert windows(read(second), "label") == asked
    assert len(windows(read(second), "to_label") - asked) == 7

    fill(second, gold)
    results = train(configured("tfidf", {"data.train": str(second)}), tmp_path / "run")
    assert results["counts"]["train"]["labelled_windows"] == 16


def test_a_table_from_another_file_and_repeated_ids_are_refused(
    pool, tagger_run, deontic, jsonl, tmp_path
):
    (table := tmp_path / "old.csv").write_text("dialogue_id,turn,text,label\n5-1,1,Farewell,none\n")
    flags = "--model", tagger_run, "--suggest", 2
    code, _, err = deontic("tag", pool, *flags, "--labelled", table)
    assert code == 2 and "row 2: the input has no such turn 1 in dialogue '5-1'" in err
    table.write_text("dialogue_id,turn,text,label\n5-1,1,Farewell,\n")
    assert "no labelled turn" in deontic("tag", pool, *flags, "--labelled", table)[2]
    twice = jsonl("twice.jsonl", [{"id": "a", "turns": ["hello"]}] * 2)
    assert "an id of its own" in deontic("tag", twice, *flags)[2]
    assert "has a label already" in deontic("tag", jsonl("done.jsonl", small_talk(2, 0)), *flags)[2]


def test_labels_are_found_in_a_table_that_a_spreadsheet_sorted_and_saved(tmp_path):
    dialogues = [Dialogue(name, (Turn("Hi"), Turn("- yes"))) for name in ("007", "=a")]
    (table := tmp_path / "saved.csv").write_text(
        "Dialogue ID;Turn;Text;Label\n7;2;'- yes;None\n'=a;2;'- yes;none\n7;1;Hi;greeting\n"
    )
    found = [[turn.label for turn in d.turns] for d in with_labels(dialogues, Source(table))]
    assert found == [["greeting", "none"], [None, "none"]]


def test_a_rare_class_comes_first_and_a_repeated_text_only_once():
    probs = np.array([[0.6, 0.4, 0], [0.4, 0, 0.6], [0.4, 0, 0.6], [0, 0, 0]])
    arguments = probs, ["a", "b", "b", "c"], np.arange(4), np.array([50.0, 50, 1])
    assert best_windows(*arguments, 1) == {1}
    assert best_windows(*arguments, 9) == {0, 1}
