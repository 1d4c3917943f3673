import dataclasses
import json

import pytest

from deontic_jax.data.corpora import CORPORA, load_dialogues, read_ldc_ccu
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.errors import InputError

CHAT, CALL = "CHAT1", "CALL5"  # They hash to train and to dev.
LTF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LCTL_TEXT SYSTEM "ltf.v1.5.dtd">
<LCTL_TEXT><DOC><TEXT>
<SEG start_char="0" end_char="2"><ORIGINAL_TEXT>早上好</ORIGINAL_TEXT></SEG>
<SEG start_char="3" end_char="5"><ORIGINAL_TEXT>吃了吗</ORIGINAL_TEXT></SEG>
<SEG start_char="6" end_char="8"><ORIGINAL_TEXT>还没呢</ORIGINAL_TEXT></SEG>
</TEXT></DOC></LCTL_TEXT>"""
SEGMENTS = [
    (CHAT, "second", 6, 8),
    (CHAT, "first", 0, 3),  # Its last character is the first of the second SEG.
    (CALL, "a", 0.0, 15.0),
    (CALL, "b", 15.0, 30.0),
    (CALL, "c", 30.0, 45.0),
    (CALL, "d", 45.0, 60.0),
]
NORMS = [
    (CHAT, "first", "103"),
    (CHAT, "second", "none"),
    (CALL, "a", "101"),
    (CALL, "b", "noann"),
    (CALL, "c", "nospeech"),
    (CALL, "d", "107"),
]
SPEECH = [(1, 4, " 对不起"), (14, 20, "我来晚了"), (50, 52, "再见"), (60, 70, "没有标注")]
WRITTEN = Dialogue(CHAT, (Turn("早上好 吃了吗", "greeting"), Turn("还没呢", "none")))
SPOKEN = Dialogue(
    CALL, (Turn("对不起", "apology"), Turn("我来晚了", None), Turn("再见", "taking_leave"))
)
NAMES = ["apology", "criticism", "greeting", "request", "persuasion", "thanks", "taking_leave"]
DEFINITIONS = "annotations/docs/norm_definitions"


def table(header, rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows])


def release(put, norms=NORMS, segments=SEGMENTS, annotations="annotations", source="source"):
    rows = [(7, *row, "adhere")[:5] for row in norms]
    header = "user_id file_id segment_id norm status"
    put(f"ldc_ccu/{annotations}/data/norms.tab", table(header, rows))
    put(f"ldc_ccu/{annotations}/docs/segments.tab", table("file_id segment_id start end", segments))
    put(f"ldc_ccu/{annotations}/docs/norm_definitions.tab", table("id name", enumerate(NAMES, 101)))
    put(f"ldc_ccu/{source}/data/text/ltf/{CHAT}.ltf.xml", LTF)
    pieces = [{"start": start, "end": end, "text": text} for start, end, text in SPEECH]
    transcript = json.dumps({"text": "", "segments": pieces, "language": "zh"})
    return put(f"ldc_ccu/transcripts/{CALL}.mp4.json", transcript).parents[1]


def read(root, **options):
    return read_ldc_ccu(root / "annotations", root / "source", root / "transcripts", **options)


def test_text_is_aligned_by_character_and_speech_by_time(put):
    assert read(release(put)) == [WRITTEN, SPOKEN]


@pytest.mark.parametrize("folders", [("annotations", "source"), ("annotations",) * 2, (".", ".")])
def test_releases_may_be_apart_or_together(put, folders):
    release(put, NORMS, SEGMENTS, *folders)
    assert load_dialogues("ldc_ccu", "train") == [WRITTEN]
    assert load_dialogues("ldc_ccu", "dev") == [SPOKEN]


@pytest.mark.parametrize(
    ("norms", "label"),
    [
        (["none", "none", "104"], "request"),
        (["101", "106", "106"], "thanks"),
        (["106", "102"], "criticism"),
        (["noann", "none"], "none"),
        (["noann"], None),
        (["EMPTY_TBD"], None),
        (["none", "EMPTY_TBD"], None),
        (["103", "EMPTY_TBD"], "greeting"),
    ],
)
def test_several_rows_become_one_label(put, norms, label):
    [dialogue] = read(release(put, [(CHAT, "first", norm) for norm in norms]))
    assert [turn.label for turn in dialogue.turns] == [label, None]


def test_an_unknown_id_is_refused_until_it_is_mapped(put):
    root = release(put, [(CHAT, "first", "001")])
    with pytest.raises(InputError, match="'001'.*norm_ids.csv"):
        load_dialogues("ldc_ccu", "train")
    with pytest.raises(InputError, match="norms.tab, row 2.*'001'.*norm_ids.csv"):
        read(root, norm_ids={"002": "toast"})
    assert read(root, norm_ids={"001": "toast"})[0].turns[0].label == "toast"
    for written, label in [("Toast", "toast"), ("none", "none")]:
        put("ldc_ccu/norm_ids.csv", f"id,label\n001,{written}\n")
        assert load_dialogues("ldc_ccu", "train")[0].turns[0].label == label


@pytest.mark.parametrize("rows", ["103,", "103,greeting\n103,thanks"])
def test_a_blank_or_contradictory_id_map_is_refused(put, rows):
    release(put)
    put("ldc_ccu/norm_ids.csv", f"id,label\n{rows}\n")
    with pytest.raises(InputError, match="norm_ids.csv, row.*exactly one label"):
        load_dialogues("ldc_ccu", "train")


def test_a_new_transcript_is_noticed(put):
    release(put)
    assert load_dialogues("ldc_ccu", "dev") == [SPOKEN]
    piece = {"start": 0, "end": 1, "text": "抱歉"}
    put(f"ldc_ccu/transcripts/{CALL}.mp4.json", [{"segments": [piece]}])
    assert load_dialogues("ldc_ccu", "dev")[0].turns == (Turn("抱歉", "apology"),)


def test_files_without_words_are_counted(put, caplog):
    root = release(put)
    assert read_ldc_ccu(root / "annotations", root / "source") == [WRITTEN]
    assert f"1 of 2 annotated files, such as {CALL}" in caplog.text
    with pytest.raises(InputError, match="2 of 2 annotated files.*Add the source release"):
        read_ldc_ccu(root / "annotations")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (f"source/data/text/ltf/{CHAT}.ltf.xml", "<LCTL_TEXT>", "not an LTF document"),
        (f"transcripts/{CALL}.mp4.json", '{"segments": [{"text": "x"}]}', "not Whisper's JSON"),
        (
            "annotations/docs/segments.tab",
            table("file_id segment_id start end", SEGMENTS[1:]),
            "lacks the segment second",
        ),
        (
            "annotations/docs/segments.tab",
            table("file_id segment_id start end", [(CHAT, "first", 3, "soon")]),
            "row 2.*numbers in order",
        ),
    ],
    ids=["ltf", "transcript", "segment", "span"],
)
def test_a_broken_file_is_named(put, name, content, cause):
    root = release(put)
    put(f"ldc_ccu/{name}", content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(root)


def test_it_is_never_downloaded(put):
    with pytest.raises(InputError, match="ldc_ccu does not exist and cannot be downloaded"):
        load_dialogues("ldc_ccu", "train")


def test_a_segment_whose_status_is_undecided_is_unlabelled(put):
    [dialogue] = read(release(put, [(CHAT, "first", "none", "EMPTY_TBD"), NORMS[1]]))
    assert [turn.label for turn in dialogue.turns] == [None, "none"]


def defined_by(put, files):
    root = release(put, [(CHAT, "first", "105"), (CHAT, "second", "107")])
    (root / f"{DEFINITIONS}.tab").unlink()
    for suffix, content in files.items():
        put(f"ldc_ccu/{DEFINITIONS}{suffix}", content)
    return root


@pytest.mark.parametrize(
    "files",
    [
        {".tab": "norm\tname\ttext\n105\tthanking\tIt is so.\n107\tfinalizing a deal\tSo is it."},
        {".csv": '"105","Doing thanks"\n"107","Finalizing a deal"'},
        {".md": "| Id | Name |\n| 105 | Thanking |\n| 107 | Finalizing a deal |"},
        {".txt": "Norm 105: Thanking. One says it.\n\n107 - Finalizing a deal\nOne shakes hands."},
        {"": "ID: 105\nName: Thanking\n\nID: 107\nName: Finalizing a deal"},
        {"": "## Thanking (105)\n## Finalizing a deal (norm 107)"},
        {"/105_thanking.pdf": "%PDF", "/107-Finalizing_a_Deal.docx": "PK"},
        {"/105.txt": "Thanking\n\nOne says it.", "/norm_107.txt": "Name: Finalizing a deal"},
    ],
)
def test_the_names_are_the_releases_own(put, files):
    [dialogue] = read(defined_by(put, files))
    assert [turn.label for turn in dialogue.turns] == ["thanks", "finalizing_a_deal"]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {".txt": "105 thanking"},
        {".txt": "105 thanking\n107 admiration\n105 persuading"},
        {".tab": "105\tpublic\tthanking\n107\tpublic\tadmiration"},
        {".txt": "105 thanking\n107 is used when the two sides agree on a price"},
    ],
)
def test_names_that_cannot_be_told_are_asked_for(put, files):
    with pytest.raises(InputError, match="one clear name.*norm_ids.csv"):
        read(defined_by(put, files))


def test_no_prepared_copy_keeps_other_names(put):
    for name in ("admiration", "refusing"):
        defined_by(put, {".txt": f"105 {name}\n107 thanks"})
        assert load_dialogues("ldc_ccu", "train")[0].turns[0].label == name
    corpus = CORPORA["ldc_ccu"]
    assert corpus.is_prepared("train")
    assert not dataclasses.replace(corpus, revision="").is_prepared("train")
