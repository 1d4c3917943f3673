import argparse
import json

import pytest

from deontic_jax.cli import data
from deontic_jax.errors import InputError


@pytest.fixture
def anti_dev(monkeypatch, tmp_path):
    monkeypatch.setenv("DEONTIC_DATA", str(tmp_path))
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "contrastive_moral_stories/anti_ms/dev.jsonl"
    path.parent.mkdir(parents=True)
    row = {"ID": "a1", "norm": "Never whistle.", "moral_action": "Ida hums.", "label": 1}
    path.write_text(f"{json.dumps(row)}\n" * 3)
    return path


def run(capsys, *names):
    parser = argparse.ArgumentParser()
    data.add_arguments(parser)
    data.run(parser.parse_args([*names, "--format", "jsonl"]))
    out, err = capsys.readouterr()
    return [json.loads(line) for line in out.splitlines()], err


def listing(capsys):
    return {row["name"]: row for row in run(capsys)[0]}


def test_the_list_says_where_each_corpus_would_come_from(anti_dev, capsys, tmp_path):
    rows = listing(capsys)
    assert rows["contrastive/anti"]["source"] == str(anti_dev)
    assert rows["moral_stories"]["source"] == "huggingface.co"
    assert rows["ldc_ccu"]["source"] == "not found under DEONTIC_DATA"
    assert rows["social_chemistry"]["licence"] == "CC BY-SA 4.0"
    assert {row["prepared"] for row in rows.values()} == {"no"}
    assert not (tmp_path / "cache").exists()


def test_preparing_prints_sizes_and_notes_absent_splits(anti_dev, capsys):
    rows, notes = run(capsys, "contrastive/anti")
    assert rows == [{"name": "contrastive/anti", "split": "dev", "size": 3, "unit": "rows"}]
    assert "Skipping contrastive/anti train" in notes
    assert listing(capsys)["contrastive/anti"]["prepared"] == "dev"


def test_a_corpus_with_no_split_to_be_had_is_an_error(anti_dev, capsys):
    with pytest.raises(InputError, match="optional_ms/train.jsonl does not exist"):
        run(capsys, "contrastive/optional")


def test_a_mistyped_name_is_refused_before_any_work(anti_dev, capsys, tmp_path):
    with pytest.raises(InputError, match="no corpus 'social_dial'.*socialdial"):
        run(capsys, "contrastive/anti", "social_dial")
    assert not (tmp_path / "cache").exists()
