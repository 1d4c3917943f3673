import functools
import json

import openpyxl
import pytest

from deontic_jax.data.corpora import CORPORA, load_dialogues, persuasion_for_good, split_of
from deontic_jax.data.corpora.socialdial import scenes
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.data.files import read_rows
from deontic_jax.errors import InputError

SHARED, OTHER = "这把蓝色的雨伞是谁的", "楼下的面包店今天不开门"  # Ten and eleven characters.


@pytest.mark.parametrize(
    ("key", "split"),
    # `printf KEY | sha256sum`, modulo 10, is 0, 5, 6, 7, 8 and 9.
    [("18", "train"), ("1", "train"), ("12", "dev"), ("9", "dev"), ("3", "test"), ("7", "test")],
)
def test_split_of(key, split):
    assert split_of(key) == split


def put_socialdial(put, *dialogues):
    objects = [
        {
            "ID": number,
            "Norm Rule": {"norm_type": norm},
            "Dialogue": [{"Utterance": text, "Violation Tag": tag} for text, tag in turns],
        }
        for number, norm, turns in dialogues
    ]
    text = "".join(json.dumps(each, indent=2, ensure_ascii=False) for each in objects)
    put("socialdial/human_dialogue_data.json", text)


def test_socialdial_labels_tagged_turns_and_keeps_a_scene_together(put):
    put_socialdial(
        put,
        (7, "greetings", [(SHARED, "None"), ("早啊", "adherence")]),
        (1, "request", [(SHARED, "None"), ("拿来", "violation")]),
    )
    assert load_dialogues("socialdial", "train") == [
        Dialogue("7", (Turn(SHARED, "none"), Turn("早啊", "greeting"))),
        Dialogue("1", (Turn(SHARED, "none"), Turn("拿来", "request"))),
    ]
    with pytest.raises(InputError, match="nothing for the test split"):
        load_dialogues("socialdial", "test")


def test_scenes_join_through_long_turns_only_and_take_the_numerically_smallest_id():
    texts = {
        "10": [SHARED, SHARED[:9]],
        "9": [OTHER],
        "3": [SHARED[:9]],
        "11": [SHARED, OTHER],
    }
    dialogues = [Dialogue(key, tuple(map(Turn, turns))) for key, turns in texts.items()]
    assert scenes(dialogues) == {"10": "9", "9": "9", "11": "9", "3": "3"}


def test_socialdial_refuses_an_unknown_category(put):
    put_socialdial(put, (1, "gossip", [(SHARED, "violation")]))
    with pytest.raises(InputError, match="human_dialogue_data.json.*gossip"):
        load_dialogues("socialdial", "train")


@pytest.fixture
def persuasion(put):
    lines = [
        ",Unit,Turn,B4,B2",
        "0,Ahoy! Could you spare a coin?,0,0,1",
        "1,Held out.,0,0,7",
        '2,"Dr. Ito gave $1.50 to a U.S. fund. She said ""wow!"" Would you?",0,0,extra',
        "3,perhaps,0,1,extra",
    ]
    folder = put("persuasion_for_good/full_dialog.csv", "\n".join(lines)).parent
    workbook = openpyxl.Workbook()
    for row in [
        (None, "B2", "B4", "Unit", "er_label_1", "ee_label_1"),
        (0, "1", 0, "Ahoy!", "greeting", None),
        (1, "1", 0, "Could you spare a coin?", "proposition-of-donation", None),
        (2, "1", 1, "None", None, "disagree-donation"),
        (3, "7", 0, "Held out.", "other", None),
    ]:
        workbook.active.append(row)
    workbook.save(folder / "300_dialog.xlsx")


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("persuasion_for_good", ["greeting", "request", "none"]),
        (
            "persuasion_for_good/native",
            ["greeting", "proposition-of-donation", "disagree-donation"],
        ),
    ],
)
def test_persuasion_labels(persuasion, name, labels):
    texts = ["Ahoy!", "Could you spare a coin?", "None"]
    turns = map(Turn, texts, labels, ["persuader", "persuader", "persuadee"])
    assert load_dialogues(name, "train") == [Dialogue("1", tuple(turns))]


def test_unlabelled_persuasion_is_in_sentences_and_holds_no_labelled_dialogue(persuasion):
    turns = (
        Turn("Dr. Ito gave $1.50 to a U.S. fund.", None, "persuader"),
        Turn('She said "wow!"', None, "persuader"),
        Turn("Would you?", None, "persuader"),
        Turn("perhaps", None, "persuadee"),
    )
    assert load_dialogues("persuasion_for_good", "unlabelled") == [Dialogue("extra", turns)]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("socialdial", {"train": 837, "dev": 327, "test": 399}),
        ("persuasion_for_good", {"train": 182, "dev": 62, "test": 56, "unlabelled": 717}),
    ],
)
def test_published_sizes(real_data, monkeypatch, name, sizes):
    read_once = functools.cache(lambda *args: list(read_rows(*args)))  # A workbook is slow.
    monkeypatch.setattr(persuasion_for_good, "read_rows", read_once)
    corpus = CORPORA[name]
    records = {split: list(corpus.read(corpus.fetch(split), split)) for split in corpus.splits}
    assert {split: len(own) for split, own in records.items()} == sizes


def test_published_socialdial_has_671_scenes(real_data):
    splits = [load_dialogues("socialdial", split) for split in ("train", "dev", "test")]
    assert sum(len(set(scenes(dialogues).values())) for dialogues in splits) == 671
