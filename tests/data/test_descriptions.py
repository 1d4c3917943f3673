import pytest

from deontic_jax import InputError
from deontic_jax.data.descriptions import read_descriptions
from deontic_jax.data.files import Source

TWO = {"offer": "Help, or cash.", "none": None}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'label,description\noffer,"Help, or cash."\nnone,\n'),
        ("a.csv", "Code;Definition\r\nOFFER; Help, or cash.\r\nNone;The rest\r\n"),
        ("a.json", '{"offer": "Help, or cash.", "none": null}'),
        ("a.tsv", "id\tname\tdescription\n1\toffer\tHelp, or cash.\n2\tnone\t\n"),
        ("a.json", '[{"tag": "offer", "meaning": "Help, or cash."}, {"tag": "none"}]'),
        ("a.md", "| Label | Meaning |\n|---|---|\n| offer | Help, or cash. |\n| none | |\n"),
    ],
)
def test_a_table_gives_the_same_however_it_is_saved(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_descriptions(tmp_path / name) == TWO


def test_names_alone_get_plain_descriptions(tmp_path):
    (tmp_path / "names.txt").write_text("small_talk\nTaking leave\nother\n")
    (tmp_path / "list.md").write_text("# Mine\n\n- small_talk\n- Taking leave\n- other\n")
    for given in (tmp_path / "names.txt", tmp_path / "list.md", "small_talk, Taking leave,other"):
        found = read_descriptions(given)
        assert "small talk" in found.pop("small_talk")
        assert found == {"taking leave": "The speaker says goodbye.", "other": None}
    (tmp_path / "names.txt").write_text("code\nquestion\nnone\n")
    assert list(read_descriptions(tmp_path / "names.txt")) == ["code", "question", "none"]
    assert list(read_descriptions("yes/no question,n/a")) == ["yes/no question", "n/a"]
    assert read_descriptions(["Thanks", "none"]) == {
        "thanks": read_descriptions("NormMark")["thanks"],
        "none": None,
    }


def test_the_columns_of_the_dialogues_are_not_sought_in_the_table(tmp_path):
    (file := tmp_path / "a.csv").write_text(f'label,means\noffer,"{TWO["offer"]}"\nnone,\n')
    columns = {"label": "act", "time": "sent", "description": "means"}
    assert read_descriptions(Source(file, columns)) == TWO
    with pytest.raises(InputError, match="--column description=HEADER"):
        read_descriptions(file)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("normark", "no labels called"),
        ("missing.csv", "missing.csv"),
        (["a"], "at least two"),
        (["Thanks", "thanks"], "twice"),
        (["none", "other", "a"], "mean the same"),
        ({"a": "It rains.", "b": "It rains."}, "mean the same"),
        ({"a": "#NAME?", "b": "It rains."}, "describes nothing"),
        (["0", "1"], "no name in a few words"),
        (["offer: the speaker offers help", "b"], "no name in a few words"),
        ({"": "It rains.", "b": None}, "blank"),
        ([f"label {n}" for n in range(201)], "limit of 200"),
    ],
)
def test_labels_that_cannot_serve_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        read_descriptions(given)
