import json

import pytest

from deontic_jax.data.corpora import load_dialogues, read_ldc_ccu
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


def table(header, rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows])


def release(put, norms=NORMS, segments=SEGMENTS, annotations="annotations", source="source"):
    rows = [(7, *row, "adhere") for row in norms]
    header = "user_id file_id segment_id norm status"
    put(f"ldc_ccu/{annotations}/data/norms.tab", table(header, rows))
    put(f"ldc_ccu/{annotations}/docs/segments.tab", table("file_id segment_id start end", segments))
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
    ],
)
def test_several_rows_become_one_label(put, norms, label):
    [dialogue] = read(release(put, [(CHAT, "first", norm) for norm in norms]))
    assert [turn.label for turn in dialogue.turns] == [label, None]


def test_an_unknown_id_is_refused_until_it_is_mapped(put):
    root = release(put, [(CHAT, "first", "001")])
    with pytest.raises(InputError, match="norms.tab, row 2.*'001'.*norm_ids.csv"):
        load_dialogues("ldc_ccu", "train")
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
