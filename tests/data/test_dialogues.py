import json
from pathlib import Path

import pytest

from deontic_jax.data.dialogues import Dialogue, Turn, read_dialogues, with_turn_results
from deontic_jax.data.files import Source, limits
from deontic_jax.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(content, **columns):
        path = tmp_path / "a"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return list(read_dialogues(Source(path, columns)))

    return read


def tagged(dialogues, **options):
    results = [[{"predicted": turn.text.upper()} for turn in each.turns] for each in dialogues]
    return list(with_turn_results(zip(dialogues, results, strict=True), **options))


def test_none_is_a_class_and_a_blank_is_unlabelled():
    path = Path(__file__).with_name("inputs") / "dialogues-none-and-blank.csv"
    first = (
        Turn("Good morning!", "greeting"),
        Turn("None", "none"),
        Turn("Could you send me the file?"),
    )
    second = (Turn("NA", "none"), Turn("Hello there.", "greeting"))
    assert list(read_dialogues(path)) == [Dialogue("007", first), Dialogue("7", second)]


def test_nested_dialogues_and_tables_agree(read):
    turns = [{"text": "a", "label": 0, "speaker": 1}, {"text": None, "label": None}, "c"]
    expected = [Dialogue("7", (Turn("a", "0", "1"), Turn(""), Turn("c")))]
    assert read({"id": 7, "turns": turns}) == expected
    assert read("Dialogue ID,Speaker,Text,Label\n7,1,a,0.0\n7,,,\n7,,c,\n") == expected


def test_chat_logs(read):
    parts = [{"type": "text", "text": "a"}, {"type": "image_url"}, {"type": "text", "text": "b"}]
    messages = [{"role": "user", "content": parts}, {"role": "assistant", "tool_calls": []}]
    turns = (Turn("a\nb", speaker="user"), Turn("", speaker="assistant"))
    assert read([{"messages": messages}] * 2) == [Dialogue("1", turns), Dialogue("2", turns)]


def test_mapped_columns_reach_into_turns(read):
    log = {"chat": [{"from": "A", "value": "a"}, {"from": "B", "value": "b", "act": "Ask"}]}
    [dialogue] = read(log, turns="chat", text="value", speaker="from", label="act")
    assert dialogue.turns == (Turn("a", None, "A"), Turn("b", "ask", "B"))


def test_interleaved_rows_are_joined_and_come_back_in_input_order(read):
    dialogues = read("dialogue_id,text,predicted\n1,a,x\n2,b,y\n1,c,z\n")
    assert dialogues == [Dialogue("1", (Turn("a"), Turn("c"))), Dialogue("2", (Turn("b"),))]
    assert tagged(dialogues) == [
        {"dialogue_id": "1", "text": "a", "input_predicted": "x", "predicted": "A"},
        {"dialogue_id": "2", "text": "b", "input_predicted": "y", "predicted": "B"},
        {"dialogue_id": "1", "text": "c", "input_predicted": "z", "predicted": "C"},
    ]


def test_nested_input_comes_back_nested_or_flat(read):
    dialogues = read({"id": 7, "messages": [{"content": "a", "time": 3}], "topic": "t"})
    turn = {"content": "a", "time": 3, "predicted": "A"}
    assert tagged(dialogues) == [{"id": 7, "messages": [turn], "topic": "t"}]
    assert tagged(dialogues, flat=True) == [{"dialogue_id": "7", "topic": "t", **turn}]


def test_a_dialogue_made_in_code_comes_back_in_the_nested_form():
    turn = {"text": "a", "label": "b", "speaker": None, "predicted": "A"}
    assert tagged([Dialogue("1", (Turn("a", "b"),))]) == [{"id": "1", "turns": [turn]}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("chat,text\n1,a\n", "no column 'dialogue_id'.*'chat', 'text'.*--column dialogue_id="),
        ("dialogue_id,text\n1,a\n,b\n", "row 3: dialogue_id is blank"),
        ("dialogue_id,turn,text\n1,9,a\n1,10,b\n1,1,c\n", "row 4: .* turn 1 comes after turn 10"),
        ("dialogue_id,turn,text\n1,2.0,a\n1,1.0,b\n", "row 3: .* turn 1.0 comes after turn 2.0"),
        ({"turns": [{"turn": n, "text": "a"} for n in (5, 4)]}, "turn 2: .* 4 comes after turn 5"),
        ([{"dialogue_id": 1, "text": "a"}, {"turns": ["b"]}], "item 2: a whole dialogue, after"),
        ({"turns": []}, "line 1: no list of turns"),
        ({"turns": "a"}, "line 1: .*no list of turns"),
        ({"turns": ["a", {"said": "b"}]}, "turn 2: no column 'text'.*'said'"),
        ({"turns": [{"text": "a", "label": ["b", "c"]}]}, "turn 1: 'label' holds .* one label"),
        ({"turns": [""] * (limits.DIALOGUE_TURNS + 1)}, "limit of 100,000 turns"),
    ],
)
def test_broken_dialogues_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
