"""Files as other programs write them. All are model-written, from memory of each program."""

import json
from pathlib import Path

import pyarrow.parquet
import pytest

from deontic_jax.data.dialogues import read_dialogues, with_turn_results
from deontic_jax.data.files import Source, read_rows
from deontic_jax.data.pairs import read_pairs
from deontic_jax.errors import InputError

EXPORTS = Path(__file__).with_name("inputs") / "exports"


@pytest.fixture
def file(tmp_path):
    """A file of inputs/exports by its name, or else one with this content."""

    def file(content, name="a", **settings):
        if isinstance(content, str) and "\n" not in content:
            return Source(EXPORTS / content, **settings)
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return Source(tmp_path / name, **settings)

    return file


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def pairs(source, **options):
    return [(pair.norm, pair.action, pair.label) for pair in read_pairs(source, **options)]


def script(source):
    """Each turn as "speaker: text [label]", and each dialogue as its turns between bars."""

    def shown(turn):
        return f"{turn.speaker or ''}: {turn.text} [{turn.label or ''}]".removesuffix(" []")

    return ["|".join(shown(t).removeprefix(": ") for t in d.turns) for d in read_dialogues(source)]


def labels(source):
    return [turn.label for dialogue in read_dialogues(source) for turn in dialogue.turns]


# Pairs

PAIRS = [("Never lie.", "Sam lies.", False), ("Tip.", "Zoë tips, gladly.", True)]
NAMES = ["norm", "action", "label"]
RECORDS = [dict(zip(NAMES, pair, strict=True)) for pair in PAIRS]
LISTS = {name: [record[name] for record in RECORDS] for name in NAMES}
CHOICE = {"label": "annotations.result.value.choices"}
TASK = {"norm": "data.norm", "action": "data.action"}


def annotation(*choices):
    return {"was_cancelled": False, "result": [{"value": {"choices": list(choices)}}]}


def task(pair, *annotations):
    return {"id": 1, "data": {"norm": pair[0], "action": pair[1]}, "annotations": annotations}


TASKS = [task(PAIRS[0], *[annotation("violates")] * 2), task(PAIRS[1], annotation("complies"))]
ANSWERS = 'R_1,Never lie.,Sam lies.,violates\nR_2,Tip.,"Zoë tips, gladly.",complies\n'
SURVEY = {"norm": "Q1", "action": "Q2", "label": "Q3"}
SURVEYS = [
    f"ResponseId,Q1,Q2,Q3\nResponse ID,A rule,A deed,Your view\n{ANSWERS}",
    f"Respondent ID,Q1,Q2,Q3\n,Open-Ended Response,Open-Ended Response,Response\n{ANSWERS}",
]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (LISTS, {}),
        ({name: dict(enumerate(cells)) for name, cells in LISTS.items()}, {}),
        (dict(enumerate(RECORDS)), {}),
        ({"columns": NAMES, "index": [0, 1], "data": PAIRS}, {}),
        ({"schema": {"fields": [{"name": name} for name in NAMES]}, "data": RECORDS}, {}),
        ({"rows": [{"row_idx": 0, "row": r} for r in RECORDS]}, {n: f"row.{n}" for n in NAMES}),
        (TASKS, TASK | CHOICE),
        (
            [
                TASKS[0],
                task(PAIRS[1], annotation("0") | {"was_cancelled": True}, annotation("1")),
            ],
            TASK | CHOICE,
        ),
        (TASKS, TASK | {"label": "annotations[0].result.0.value.choices.0"}),
        (lines(*({**r, "label": [int(r["label"])], "Comments": []} for r in RECORDS)), {}),
        (
            'Timestamp,"Write a rule.\n(One, please.)",What happened?,Did it comply?\n'
            + ANSWERS.replace("R_", "2024/03/09 8:15:0"),
            {"norm": "Write a rule. (One, please.)", "action": "What happened?"}
            | {"label": "Did it comply?"},
        ),
    ],
    ids=[
        "lists",
        "columns",
        "index",
        "split",
        "table",
        "viewer",
        "tasks",
        "skipped",
        "picked",
        "doccano",
        "form",
    ],
)
def test_pairs_as_tools_write_them(file, content, columns):
    assert pairs(file(content, columns=columns)) == PAIRS


def test_the_sample_files_of_pairs(file):
    table = pyarrow.parquet.read_table(EXPORTS / "pairs.parquet").to_pydict()
    read = pairs(file("pairs.parquet"))
    assert [pair[:2] for pair in read] == list(zip(table["norm"], table["action"], strict=True))
    assert pairs(file("pandas_columns.json")) == [
        ("It's wrong to lie.", "Sam lies.", False),
        ("You should tip.", "Sam tips, gladly.", True),
        ("Never steal.", "Sam pays.", True),
    ]
    geese = [("Never feed the geese.", "Noor feeds the geese.", False)]
    assert pairs(file("nested_task.json", columns=TASK | CHOICE)) == geese


def test_a_class_in_parquet_is_read_by_its_name(tmp_path):
    features = {"label": {"names": ["complies", "violates"], "_type": "ClassLabel"}}
    notes = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pyarrow.table(
        {"norm": ["a"] * 3, "action": ["b"] * 3, "label": [0, 1, -1]}, metadata=notes
    )
    pyarrow.parquet.write_table(table, path := tmp_path / "a.parquet")
    assert [label for *_, label in pairs(path)] == [True, False, None]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("nested_task.json", {}, "no column 'norm'.*'data.norm'.*--column norm="),
        (TASKS, TASK | {"label": "annotations.value"}, "no column 'annotations.value'"),
        ([task(PAIRS[0], annotation("1"), annotation("0"))], TASK | CHOICE, "one label"),
        (PAIRS, {}, 'not an object.*orient="records"'),
        ("survey_headers.csv", {"norm": "Q1", "action": "Q2"}, "row 2: 2 extra header rows"),
        *((survey, SURVEY, "row 2: 1 extra header row .*--skip-extra") for survey in SURVEYS),
    ],
)
def test_doubtful_pairs_are_refused(file, content, columns, message):
    with pytest.raises(InputError, match=message):
        pairs(file(content, columns=columns))


def test_extra_headers_are_skipped_only_where_there_are_some(file):
    for content in (*SURVEYS, f"ResponseId,Q1,Q2,Q3\n{ANSWERS}"):
        assert pairs(file(content, columns=SURVEY, skip_extra_headers=True)) == PAIRS
    columns = {"norm": "Q1", "action": "Q2"}
    skipped = pairs(file("survey_headers.csv", columns=columns, skip_extra_headers=True))
    assert skipped == [("You should wipe your feet.", "Kai wipes his feet.", None)]
    assert len(pairs(file("survey_headers.csv", columns=columns, as_written=["headers"]))) == 3


def test_a_rejected_pair_is_no_gold(file):
    source = file(lines(RECORDS[0] | {"answer": "reject"}, RECORDS[1] | {"answer": "accept"}))
    assert [label for *_, label in pairs(source)] == [None, True]
    assert pairs(source, labelled=True) == PAIRS[1:]


def test_stray_quotes_are_refused(file):
    with pytest.raises(InputError, match="row 2: quotes make one row of 3 .*--as-written quotes"):
        list(read_rows(file("stray_quotes.csv"), ["norm"]))
    assert len(list(read_rows(file("stray_quotes.csv", as_written=["quotes"]), ["norm"]))) == 2


# Dialogues

SAID = [("Al", "Hi, Zoë."), ("Bo", "Thanks.")]
CHAT = "Al: Hi, Zoë.|Bo: Thanks."
ONE = {"dialogue_per": "file"}


def turns(speaker, text, **rest):
    return [{speaker: who, text: what, **rest} for who, what in SAID]


def cues(head, *texts, mark="."):
    times = (f"00:00:0{n}{mark}000 --> 00:00:0{n}{mark}900" for n in range(9))
    return head + "".join(f"{n}\n{next(times)}\n{text}\n\n" for n, text in enumerate(texts, 1))


DISCORD = [
    {"timestamp": f"2024-03-09T08:1{n}:00.5+01:00", "content": what, "author": {"name": who}}
    for n, (who, what) in enumerate(SAID)
]
MESSENGER = [
    {"sender_name": who, "timestamp_ms": n, "content": what.encode().decode("latin-1")}
    for n, (who, what) in enumerate(SAID)
][::-1]
PARALLEL = {"speaker": ["Al", "Bo"], "utterance": ["Hi, Zoë.", "Thanks."]}


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ({"conversations": turns("from", "value")}, {}),
        ({"conversations": [{"id": 1, "turns": turns("speaker", "text")}]}, {}),
        ({"utterances": turns("speaker", "text", dialogue_id=1)}, {}),
        ({"conversation": turns("role", "content"), "model": "m"}, {}),
        (turns("role", "content"), ONE),
        (turns("user", "text", type="message", ts="1700000000.000100"), ONE),
        ({"guild": {"id": "1"}, "messages": DISCORD}, {}),
        ({"about": "", "chats": {"list": [{"messages": turns("from", "text")}]}}, {}),
        ({"participants": [{"name": "Al"}], "messages": MESSENGER}, {"sort_turns": True}),
        ({"text": "all", "segments": turns("speaker", "text", start=0.0), "language": "en"}, {}),
        ({"dialogue_id": "a", "turns": PARALLEL}, {}),
        ({"turns": PARALLEL}, {}),
        ({"dialog": [PARALLEL["utterance"]], "speaker": [PARALLEL["speaker"]]}, {}),
        ({"data": {"dialogue": turns("author", "text")}}, {"columns": {"turns": "data.dialogue"}}),
        ('Sr No.,Utterance,Speaker,Dialogue_ID\n1,"Hi, Zoë.",Al,0\n2,Thanks.,Bo,0\n', {}),
        (
            "Author,Date,Content\nBo,13/03/2024 8:15 AM,Thanks.\n"
            'Al,12/03/2024 9:15 PM,"Hi, Zoë."\n',
            ONE | {"sort_turns": True},
        ),
        (cues("WEBVTT\n\n", "Al: Hi, Zoë.", "Bo: Thanks."), {}),
        (cues("WEBVTT\n\nNOTE x\n\n", "<v Al>Hi,\nZo&euml;.</v>", "<v Bo>Thanks.</v>"), {}),
        (cues("", "Al: <i>Hi,</i>\nZoë.", "{\\an8}Bo: Thanks.", mark=","), {}),
        ("\u200e[09/03/2024, 08:15:02] Al: Hi, Zoë.\n[09/03/2024, 08:15:40] Bo: Thanks.\n", {}),
        ("3/9/24, 8:15\u202fAM - Al: Hi, Zoë.\n3/9/24, 8:16\u202fAM - Bo: Thanks.\n", {}),
        ("09.03.24, 23:59 – Al: Hi, Zoë.\n10.03.24, 00:01\xa0- Bo: Thanks.\n", {}),
        ("00:01:02\tAl:\tHi, Zoë.\n00:01:09\tBo:\tThanks.\n", {}),
        ("10:01:02 From Al to Everyone:\n\tHi, Zoë.\n10:02:02\t From  Bo : Thanks.\n", {}),
        ("[10:01, 12/03/2024] Al: Hi, Zoë.\n[10:02, 12/03/2024] Bo: Thanks.\n", {}),
        ("[12/3, 10:01] Al: Hi, Zoë.\n[12/3, 10:02] Bo: Thanks.\n", {}),
        ("\x1b[32m[8:15] Al: Hi, Zoë.\x1b[0m\n\x1b[1;33m[8:16] Bo: Thanks.\x1b[0m\n", {}),
        ("[10:01] <Al> Hi, Zoë.\n[10:02] <Bo> Thanks.\n", {}),
        (
            'time,speaker,text\n3/9/24 8:15 AM,Al,"Hi, Zoë."\n3/9/24 8:16 AM,Bo,Thanks.\n',
            ONE,
        ),
        (
            'date,time,user,body\n2024-03-10,08:00,Bo,Thanks.\n2024-03-09,23:00,Al,"Hi, Zoë."\n',
            ONE | {"sort_turns": True},
        ),
        (
            'dialogue_id,date,time,speaker,text\n1,2024-03-09,11:00 PM,Al,"Hi, Zoë."\n'
            "1,2024-03-10,8:00 AM,Bo,Thanks.\n",
            {},
        ),
        ('dialogue_id,speaker,text\n1,Al,"Hi, Zoë."\n1,Bo,Thanks.\nTotal,,2\n', {}),
        ({"turns": turns("speaker", "utterance", value=0.5)}, {}),
        (
            [
                {
                    "chat_messages": [
                        {"from": x, "text": "", "content": [{"text": y}]} for x, y in SAID
                    ]
                }
            ],
            {},
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_one_chat_as_programs_write_it(file, content, settings):
    assert script(file(content, **settings)) == [CHAT]


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("conversations.jsonl", {}, "human: Hello!|gpt: Good day."),
        ("captions.vtt", {}, "Chair: Good afternoon all|Clerk: Could you read the minutes?"),
        ("subtitles.srt", {}, "Good afternoon all|Could you read the minutes?"),
        ("photo_message.json", {}, "Host: Hello!|Guest: |Host: Thank you."),
        ("text_parts.json", {}, "Plot 3: Good evening|Plot 8: Please shut the gate."),
        (
            "list_labels.jsonl",
            {},
            "Morning, all! [greeting]|Could you shut the window? [request]|It is cold.",
        ),
        (
            "nested_label.jsonl",
            {"columns": {"label": "meta.act"}},
            "p1: Morning, all! [greeting]|p2: Shut the window, please. [request]",
        ),
        (
            "one_transcript.csv",
            ONE,
            "Coach: Could you fetch the cones?|Player: Sure, and thanks for waiting.",
        ),
        (
            "newest_first.json",
            {"sort_turns": True},
            "U1: Good morning|U2: Could you restart the printer?|U1: Thanks a lot!",
        ),
        (
            "whatsapp.txt",
            {},
            "Baker: Good morning!|Driver: Could you bring these:\ntwo crates of rolls\n"
            "the cake stand|Baker: Thanks a lot.",
        ),
    ],
)
def test_the_sample_files_of_one_dialogue(file, name, settings, expected):
    assert script(file(name, **settings)) == [expected]


def table(*labels):
    quoted = (label.replace('"', '""') for label in labels)
    return "dialogue_id,text,label\n" + "".join(f'1,a,"{label}"\n' for label in quoted)


RATED = "annotator,dialogue_id,text,label\n1,a,Hi,x\n2,a,Hi,y\n"
SPANS = {"turns": ["a", "b"], "result": [{"label": "x"}, {"label": "y"}]}


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("one_transcript.csv", {}, "no column 'dialogue_id'.*--dialogue-per file"),
        ("flat_examples.csv", {}, "--dialogue-per row"),
        ("joined_labels.csv", {}, "row 4: .*one label.*--as-written labels"),
        ("json_in_label.csv", {}, "row 4: .*one label"),
        ("minus_one.csv", {}, "row 14: .*--missing-label=-1.*--as-written labels"),
        ("r_missing.csv", {}, "row 2: .*--missing-label=NA"),
        ("reused_ids.csv", {}, "row 4: .*turn 1 comes after turn 2.*dialogue_id=A\\+B"),
        ("pipes_no_header.txt", {}, "in a header above the rows"),
        ("newest_first.json", {}, "turn 2: .*run backwards.*--sort-turns"),
        ("two_raters.csv", {}, "row 3: .*turn 1 repeats"),
        ("ragged_dialogue.csv", {}, "row 3: 'Thanks, Bob' seems split.*--as-written commas"),
        *((table("a", "b", x), {}, "one label") for x in ("a, c", "a/b", "['a' 'b']", "[1, 2]")),
        (RATED, {}, "row 3: .*repeats under another 'annotator'"),
        ({"messages": MESSENGER}, {}, "'timestamp_ms' run backwards"),
        ({"turns": ["a", "b"], "act": [1]}, {"label": "act"}, "one label for each turn"),
        (SPANS, {"label": "result.label"}, "one label for each"),
        (lines(*[{"dialogue_id": 1, "text": ["a", "b"]}] * 2), {}, "--column turns=text"),
        ({"messages": [{"from": "Al", "said": "Hi"}]}, {}, "no column 'text'.*'said'"),
        (cues("WEBVTT\n\n", "a", "b").replace("1.000 -->", "1.000 ->"), {}, "only 1 of its 2"),
        (cues("WEBVTT\n\n", "a\n\nb"), {}, "blank line"),
        (cues("WEBVTT\n\n", "<v Al>a</v> <v Bo>b</v>"), {}, "cue 1: it has several voices"),
        ("[3/9/2024 8:15 AM] al\nHi\n\n[3/9/2024 8:16 AM] bo\nYes\n", {}, "--as-written lines"),
        ("[8:16] Bo: Yes\n[8:15] Al: Hi\n", {}, "line 2: .*run backwards"),
        *(
            ("".join(form.format(time) for time in ("0:03", "0:09")), {}, "line 1: .*time stamps")
            for form in ("Al Lee  {}\nHi\n\n", "{}\nHi\n", "{} Al: Hi\n", "0:0{0},0:0{0}\nHi\n")
        ),
        ({"turns": [{"text": "a", "sentAt": t} for t in ("9", "?", "1")]}, {}, "run backwards"),
        ({"turns": [{"text": "a", "date": f"2024-03-0{n}"} for n in "91"]}, {}, "'date' run back"),
        *(
            (
                lines(*({"turns": ["a", "b"], "label": x} for x in both)),
                {},
                "line 2: .*-written labels",
            )
            for both in ([[1, 2], [1]], [[1], [1, 2]])
        ),
        (RATED.replace("annotator", "Coder"), {}, "repeats under another 'Coder'"),
        (table("a", "-99"), {}, "--missing-label=-99"),
        ("dialogue_id,text,label\n1,Well, 3 of them\n", {}, "seems split"),
        ("dialogue_id,text,label\n1,Fine (for now), Bo\n", {}, "seems split"),
        ("dialogue_id,time,text\n1,2024年1月2日 9:00,b\n1,2024年1月1日 10:00,a\n", {}, "backwards"),
        ({"turns": SAID}, {}, "a turn is a list"),
        ("dialogue_id,dialogue\n1,Hi\n", {}, "--column text=dialogue.*JSON Lines"),
        ("Channel\n[8:15] Al: Hi\n[8:16] Bo: Yes\n", {}, "line 1: .*time stamps"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_doubtful_dialogues_are_refused(file, content, columns, message):
    with pytest.raises(InputError, match=message):
        script(file(content, columns=columns))


@pytest.mark.parametrize(
    ("content", "settings", "lengths"),
    [
        ("flat_examples.csv", {"dialogue_per": "row"}, [1] * 6),
        ("two_raters.csv", {"columns": {"dialogue_id": "dialogue_id+annotator"}}, [2] * 8),
        ("two_raters.csv", {"as_written": ["order"], "dialogue_per": "row"}, [4] * 4),
        ("ragged_dialogue.csv", {"as_written": ["commas"]}, [4]),
        ("joined_labels.csv", {"as_written": ["labels"]}, [3] * 8),
        ("whatsapp.txt", {"as_written": ["lines"]}, [5]),
        (RATED, {"columns": {"dialogue_id": "annotator,dialogue_id"}}, [1, 1]),
    ],
)
def test_flags_settle_what_is_doubtful(file, content, settings, lengths):
    assert [len(each.turns) for each in read_dialogues(file(content, **settings))] == lengths


def test_labels_that_mean_unlabelled(file):
    assert labels(file("minus_one.csv", missing_labels=[-1])) == [*"012" * 4, *[None] * 12]
    assert labels(file("minus_one.csv", as_written=["labels"]))[-1] == "-1"
    assert set(labels(file("r_missing.csv", missing_labels="na"))) == {None, "c0", "c1", "c2"}
    assert labels(file("rejected.jsonl"))[:3] == ["greeting", "request", None]
    assert "apology" not in labels(file("rejected.jsonl"))
    assert labels(file({"answer": "ignore", "turns": [{"text": "a", "label": "b"}]})) == [None]


def test_a_list_as_text_is_a_list_and_other_marks_are_a_class(file):
    content = table("['a']", '{"choices": ["b"]}', "[]", "[3]", "[laugh]", "yes/no", "c#")
    assert labels(file(content)) == ["a", "b", None, "3", "[laugh]", "yes/no", "c#"]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ([{"text": "a", "id": 1, "act": "Thanks", "annotator": 1, "lead_time": 2.5}], "act"),
        ([{"text": "a", "id": 1, "act": {"choices": ["Thanks"]}, "annotator": 1}], "act"),
        (
            "act,annotation_id,annotator,created_at,id,text\nThanks,1,1,2024-03-09T08:15Z,1,a\n",
            "act",
        ),
        (lines({"id": 1, "text": "a", "label": ["Thanks"], "Comments": []}), "label"),
        (lines({"text": "a", "options": [{"id": 1, "text": "b"}], "accept": ["THANKS"]}), "accept"),
    ],
    ids=["JSON-MIN", "choices", "CSV", "doccano", "Prodigy"],
)
def test_single_turns_from_annotation_tools(file, content, column):
    assert script(file(content, columns={"label": column}, dialogue_per="row")) == ["a [thanks]"]


def test_parallel_lists_give_each_turn_its_label(file):
    source = file("parallel_lists.jsonl", columns={"turns": "dialog", "label": "act"})
    assert labels(source) == [*"132" * 6]
    tagged = [(next(read_dialogues(source)), [{"predicted": "x"}] * 3)]
    first = next(with_turn_results(tagged, flat=True))
    assert first == {"dialogue_id": "1", "text": "Hello number 0", "act": 1, "predicted": "x"}


def test_lists_that_are_not_parallel_to_the_turns_give_no_labels(file):
    topics = lines(*[{"turns": ["a", "b"], "label": ["travel"]}] * 2)
    assert labels(file(topics)) == [None] * 4
    acts = lines(*({"turns": ["a", "b"], "label": each} for each in ([], ["x", "y"])))
    assert labels(file(acts)) == [None, None, "x", "y"]


def test_a_time_within_a_dated_message_starts_no_turn(file):
    chat = "9/3/24, 10:01 - Al: When? \n10:30:00 is fine\n9/3/24, 10:40 - Bo: Yes\n"
    assert script(file(chat)) == ["Al: When?\n10:30:00 is fine|Bo: Yes"]


def test_a_dialogue_may_be_called_total(file):
    assert script(file("dialogue_id,text\n1,Hi\nTotal,Bye\n")) == ["Hi", "Bye"]
    assert script(file("dialogue_id,text\n1,Hi\nTotal,1\n", as_written="all")) == ["Hi", "1"]


def test_sorted_rows_come_back_in_input_order(file):
    [dialogue] = read_dialogues(file("dialogue_id,turn,text\n1,10,b\n1,9,a\n", sort_turns=True))
    rows = with_turn_results([(dialogue, [{"place": 1}, {"place": 2}])])
    assert [(row["text"], row["place"]) for row in rows] == [("b", 2), ("a", 1)]


def test_times_and_colons_in_ordinary_text_change_nothing(file):
    said = ["8:15 is too early.", "Listen: we leave at 9:30 -> 10:00.", "Fine."]
    assert script(file("\n".join(said), "a.txt")) == ["|".join(said)]
    for said in (["12/03/2024 10:30 suits me.", "Fine."], ["When?", "At 9:30", "Or 10:30"]):
        assert script(file("\n".join(said), "a.txt")) == ["|".join(said)]
    said = ["Listen: I <3 you, as 5 > 4.", "Fine.", "Good."]
    assert script(file(cues("", *said, mark=","))) == ["|".join(said)]
    whisper = "".join(f"[00:0{n}.000 --> 00:0{n}.900] {text}\n" for n, text in enumerate(said))
    assert script(file(whisper)) == ["|".join(said)]
    rated = [{"text": text, "annotator": 1, "created_at": time} for text, time in ("a9", "b1")]
    assert script(file({"turns": rated})) == ["a|b"]
    jitter = [{"text": "a", "time": time} for time in (1, 2, 4, 3, 5, 6)]
    assert script(file({"turns": jitter})) == ["|".join("a" * 6)]
