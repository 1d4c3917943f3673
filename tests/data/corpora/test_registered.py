import pytest

from deontic_jax import InputError, register_corpus
from deontic_jax.data.corpora import load_dialogues
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.data.examples import Example, prepared_examples

pytestmark = pytest.mark.usefixtures("registries")

PAIR = {"Norm": "Don’t lie.", "action": "Sam lies.", "label": "Violates", "id": "007"}


def test_items_are_read_as_a_files_rows_are():
    register_corpus("rules", lambda split: [PAIR], kind="pairs")
    assert prepared_examples("rules", "dev") == [Example("007", "Don't lie.", "Sam lies.", False)]
    turns = ["Hi", {"content": "None", "role": "user", "label": " Thanks"}]
    register_corpus("chats", lambda split: [{"turns": turns}], kind="dialogues")
    assert load_dialogues("chats", "train") == [
        Dialogue("1", (Turn("Hi"), Turn("None", "thanks", "user")))
    ]


def test_a_changed_reader_is_obeyed():
    for label in (True, False):
        register_corpus("rules", lambda split, x=label: [PAIR | {"label": x}], kind="pairs")
        assert prepared_examples("rules", "train")[0].label is label


@pytest.mark.parametrize(
    ("kind", "items", "cause"),
    [
        ("pairs", [PAIR, PAIR | {"label": "maybe"}], "train split of mine, item 2: unknown label"),
        ("pairs", [PAIR | {"label": None}], "item 1: the label is blank"),
        ("pairs", [{"norm": "Never lie.", "label": 1}], "item 1.*'action'"),
        ("pairs", ["Never lie."], "item 1 is no mapping"),
        ("pairs", [], "train split of mine is empty"),
        ("dialogues", [{"turns": "Hi"}], "item 1: `turns` is not a list"),
    ],
)
def test_a_bad_item_is_named(kind, items, cause):
    register_corpus("mine", lambda split: items, kind=kind)
    with pytest.raises(InputError, match=cause):
        (prepared_examples if kind == "pairs" else load_dialogues)("mine", "train")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": "socialdial"}, "is taken"),
        ({"kind": "norms"}, "Choose from: dialogues, pairs"),
        ({"splits": ["train", "valid"]}, "List train, and any of: dev"),
    ],
)
def test_a_bad_registration_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        register_corpus(**{"name": "mine", "read": list, "kind": "pairs"} | changes)
