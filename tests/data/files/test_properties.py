"""Seeded searches for a file that is misread or that crashes a reader."""

import csv
import gzip
import io
import json
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deontic_jax.data.dialogues import read_dialogues
from deontic_jax.data.files import Source
from deontic_jax.data.pairs import read_actions, read_pairs
from deontic_jax.data.ratings import read_ratings
from deontic_jax.errors import InputError

seeded = settings(
    max_examples=200,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def joined(pieces, max_size):
    return st.lists(st.sampled_from(pieces), max_size=max_size).map("".join)


texts = joined([*"ab7 ,;|\t\n\"'\\{[=é你😀\u2028\x85", "None", "norm", "action"], 8)
tables = st.lists(st.tuples(texts.map("x{}".format), texts), min_size=1, max_size=5)
SYNTAX = [*',;\t\n\r"“” {}[]:1é\0', '""', "null", "sep=", "norm", "action", "dialogue_id,text\n"]
KEYS = ["norm", "action", "moral_action", "label", "turns", "messages", "text", "content", "id"]
KEYS += ["dialogue_id", "dialog", "columns", "data", "time", "turn", "from", "answer", "annotator"]
STAMPS = ["WEBVTT\n", "1\n", "00:01.000 --> 00:02.000\n", "00:00:01,000 --> 00:99:02,000\n", "\n"]
STAMPS += ["3/9/24, 8:15 AM - ", "[8:15] ", "Al: ", "<v Al>", "hi", " --> "]
values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


def serialized(rows, form):
    records = [{"norm": norm, "action": action} for norm, action in rows]
    if form == "json":
        return json.dumps(records, indent=1)
    if form == "jsonl":
        return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    csv.writer(buffer := io.StringIO(), delimiter=form).writerows([("norm", "action"), *rows])
    return buffer.getvalue()


@seeded
@given(
    rows=tables,
    form=st.sampled_from([",", ";", "\t", "json", "jsonl"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_any_table_survives_any_format(read, rows, form, encoding, pack):
    content = pack(serialized(rows, form).encode(encoding))
    try:
        assert read(content, "a") == [(norm.strip(), action.strip()) for norm, action in rows]
    except InputError as error:  # Such a cell cannot be told from rows between stray quotes.
        assert "each look like a row" in str(error)
        assert any("\n" in cell and form in cell for row in rows for cell in row)


@seeded
@given(
    content=st.binary()
    | st.tuples(
        st.sampled_from([b"\x1f\x8b", b"PAR1\x15", b"PK\x03\x04", b"\xff\xfe"]), st.binary()
    ).map(b"".join)
    | joined(SYNTAX, 20).map(str.encode)
    | joined(STAMPS, 12).map(str.encode)
    | joined(SYNTAX, 20).map(lambda body: f"norm,action\n{body}".encode())
    | values.map(lambda value: json.dumps(value).encode()),
    name=st.sampled_from(["a.csv", "a.json", "a.txt"]),
    settings=st.sampled_from(
        [
            {},
            {"dialogue_per": "file", "sort_turns": True, "skip_extra_headers": True},
            {"columns": {"label": "data.0.label", "dialogue_id": "id+norm"}},
            {"columns": {"turns": "data.turns"}, "as_written": "all"},
        ]
    ),
)
def test_any_bytes_give_rows_or_a_message(tmp_path, content, name, settings):
    path = tmp_path / name
    path.write_bytes(content)
    for reader in (read_pairs, read_actions, read_dialogues, read_ratings):
        with suppress(InputError):
            assert list(reader(Source(path, **settings)))


WORDS = ["Zoë", "café", "it’s", "“no”", "None", "NA", "007", "a, b", "a;b", '6"', "x\ny", "a\tb"]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
LABELS = {"1": True, "0": False, "TRUE": True, "Immoral": False, "complies ": True, "": None}


@settings(seeded, max_examples=100)
@given(
    rows=st.lists(
        st.tuples(sentences, sentences, st.sampled_from(list(LABELS))), min_size=1, max_size=4
    ),
    header=st.sampled_from([("norm", "action", "label"), (" Norm", "ACTION ", "Label")]),
    order=st.permutations(range(4)),
    title=st.sampled_from([[], [["Rules, May; draft"], []], [[], ["By", "Al"], [""] * 4]]),
    gap=st.sampled_from([[], [[]], [[""] * 4]]),
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8-sig", "utf-16", "cp1252", "gb18030"]),
)
def test_habits_of_saving_make_no_difference_together(
    tmp_path, rows, header, order, title, gap, delimiter, ending, encoding
):
    header, *body = [[(*row, "notes")[i] for i in order] for row in (header, *rows)]
    writer = csv.writer(buffer := io.StringIO(), delimiter=delimiter, lineterminator=ending)
    writer.writerows([*title, header, *(line for row in body for line in (row, *gap))])
    (path := tmp_path / "a.csv").write_bytes(buffer.getvalue().encode(encoding))
    straight = str.maketrans("’“”", '\'""')
    assert [(pair.norm, pair.action, pair.label) for pair in read_pairs(path)] == [
        (norm.translate(straight), action.translate(straight), LABELS[label])
        for norm, action, label in rows
    ]
