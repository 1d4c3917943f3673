import argparse
import csv
import io
import json
import os
import re
import resource
import subprocess
import sys

import numpy as np
import pytest

from deontic_jax.cli import options
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.terminal import note
from deontic_jax.data.files import Source, read_rows
from deontic_jax.errors import InputError


def flags(*arguments):
    parser = argparse.ArgumentParser()
    options.add_input_options(parser)
    options.add_output_options(parser)
    return parser.parse_args(map(str, arguments))


@pytest.fixture
def printed(capsys):
    def printed(rows, *arguments):
        write_rows(iter(rows), flags(*arguments))
        return capsys.readouterr().out

    return printed


def test_input_flags_make_a_source():
    args = flags("--column", "Norm=a=b", "--column", "action=Deed", "--encoding", "cp1252")
    assert options.source(args, "-") == Source("-", {"norm": "a=b", "action": "Deed"}, "cp1252")
    with pytest.raises(InputError, match="maps norm to 'a' and 'b'"):
        options.source(flags("--column", "norm=a", "--column", "norm=b"), "-")
    with pytest.raises(SystemExit, match="2"):
        flags("--column", "norm")


def test_jsonl_is_strict_json_with_one_row_a_line(printed):
    row = {"text": "Zoë\u2028\x9b", "p": np.float32(0.5), "ps": np.array([1, np.nan])}
    output = printed([row], "--format", "jsonl")
    assert output == '{"text": "Zoë\\u2028\\u009b", "p": 0.5, "ps": [1.0, null]}\n'


def test_jsonl_streams(capsys):
    def rows():
        yield {"a": 1}
        assert capsys.readouterr().out == '{"a": 1}\n'

    write_rows(rows(), flags("--format", "jsonl"))


def test_csv_keeps_keys_that_come_late(printed):
    output = printed([{"a": "x,\ny", "b": None}, {"c": {"k": 0.25}, "a": 1}], "--format", "csv")
    rows = list(csv.reader(io.StringIO(output)))
    assert rows == [["a", "b", "c"], ["x,\ny", "", ""], ["1", "", '{"k": 0.25}']]


def test_csv_shows_formulas_as_text_and_leaves_numbers(printed):
    formulas, harmless = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " =1", "\t1"], ["-1.5", -2, "a=b"]
    output = printed([{"=h": cell} for cell in formulas + harmless], "--format", "csv")
    cells = [cell for [cell] in csv.reader(io.StringIO(output))]
    assert cells == [f"'{cell}" for cell in ["=h", *formulas]] + ["-1.5", "-2", "a=b"]


def test_the_table_shows_text_literally(printed):
    row = {"[b]": "[red]:smile:\x1b[2J\u202e", "p": 0.12345, "none": None, "problem": None}
    header, _, line = printed([row]).splitlines()
    assert header.split() == ["[b]", "p", "none"]
    assert line.split() == ["[red]:smile:\\x1b[2J\\u202e", "0.123"]
    assert "problem" in printed([row, {"problem": "no norm"}])


def test_the_table_aligns_wide_characters_and_reads_no_text_as_a_number(printed):
    rows = [{"a": "你好", "b": "007"}, {"a": "hello", "b": "1e3"}]
    assert printed(rows).splitlines()[2:] == ["你好    007", "hello   1e3"]


def test_the_table_loses_nothing_in_a_narrow_terminal(printed, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output = printed([{f"c{index}": "x" * 50 + "好" * 9 for index in range(12)}])
    assert (output.count("x"), output.count("好")) == (600, 108)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.CSV", "\ufeffa,b\né,1\n"),
        ("a.tsv", "\ufeffa\tb\né\t1\n"),
        ("a.jsonl", '{"a": "é", "b": 1}\n'),
        ("a.json", '[\n{"a": "é", "b": 1}\n]\n'),
        ("a.txt", "a   b\n─────\né   1\n"),
    ],
)
def test_the_extension_picks_the_format(tmp_path, name, expected):
    write_rows([{"a": "é", "b": 1}], flags("--output", tmp_path / name))
    assert (tmp_path / name).read_text(encoding="utf-8") == expected


def test_an_error_leaves_the_old_file_as_it_was(tmp_path):
    def rows():
        yield {"a": 1}
        raise InputError("row 2")

    path = tmp_path / "a.jsonl"
    path.write_text("old")
    with pytest.raises(InputError, match="row 2"):
        write_rows(rows(), flags("--output", path))
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_replacing_a_file_keeps_its_permissions_and_links(tmp_path):
    path, link = tmp_path / "a", tmp_path / "link.jsonl"
    path.touch(mode=0o600)
    link.symlink_to(path)
    write_rows([{"a": 1}], flags("--output", link))
    assert (json.loads(path.read_text()), path.stat().st_mode & 0o777) == ({"a": 1}, 0o600)


@pytest.mark.parametrize("name", ["missing/a.csv", "", "a.xls", "missing/a.xlsx"])
def test_a_bad_path_fails_before_any_row_is_made(tmp_path, name):
    rows = iter([{"a": 1}])
    with pytest.raises(InputError, match="cannot"):
        write_rows(rows, flags("--output", tmp_path / name))
    assert next(rows) == {"a": 1}


@pytest.mark.parametrize("format", ["jsonl", "csv", "table"])
def test_a_closed_pipe_ends_quietly(format):
    script = (
        "import argparse, sys; from deontic_jax.cli.output import write_rows; sys.stdin.read();"
        f"write_rows([{{'a': 'b'}}], argparse.Namespace(format={format!r}, output=None))"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.close()
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_notes_go_to_standard_error_without_escapes(capsys):
    note("a\x1b[2J")
    assert capsys.readouterr() == ("", "a\\x1b[2J\n")


@pytest.mark.parametrize("chosen", ["table", "jsonl"])
def test_rows_are_printed_while_later_ones_are_still_to_come(chosen, capsys):
    def rows():
        yield from ({"n": f"row {n}"} for n in range(300))
        assert "row 255" in capsys.readouterr().out
        yield {"n": "last"}

    write_rows(rows(), argparse.Namespace(format=chosen, output=None))
    assert "last" in capsys.readouterr().out


def test_a_column_that_comes_late_is_never_dropped(capsys):
    rows = [{"n": 1}] * 300 + [{"n": 2, "note": "late"}]
    write_rows(rows, argparse.Namespace(format="csv", output=None, file="pairs.csv"))
    printed = capsys.readouterr().out.splitlines()
    assert (printed[0], printed[-1]) == ("n,note", "2,late")


@pytest.mark.parametrize("chosen", ["csv", "tsv", "json"])
def test_a_printed_document_is_whole_or_absent(chosen, capsys):
    def rows():
        yield from [{"n": 1}] * 300
        raise InputError("row 301")

    with pytest.raises(InputError):
        write_rows(rows(), flags("--format", chosen))
    assert not capsys.readouterr().out


def test_only_a_csv_file_with_accents_has_a_byte_order_mark(tmp_path, printed):
    write_rows([{"a": "e"}], flags("--output", path := tmp_path / "a.csv"))
    assert path.read_bytes() == b"a\r\ne\r\n"
    assert printed([{"a": "é"}], "--format", "csv") == "a\r\né\r\n"


TEXTS = ["=1+1", "007", "1e3", "NA", "{=A1}", "mailto:al", "Zoë\n你好", "\x1b[2J", "#N/A"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_workbooks_and_parquet_keep_text_as_text(tmp_path, name):
    rows = [{"text": text, "p": np.float32(0.5), "id": 10**17 + 1, "ok": True} for text in TEXTS]
    rows[-1] |= {"late": {"k": [1]}}
    write_rows(rows, flags("--output", tmp_path / name))
    back = list(read_rows(tmp_path / name, ["text", "id", "late"]))
    assert [row.text("text") for row in back] == TEXTS
    assert (back[0].cells["p"], back[0].cells["ok"]) == (0.5, True)
    assert (back[0].text("id"), back[0].text("late")) == ("100000000000000001", "")
    assert back[-1].text("late") == '{"k": [1]}'


def test_a_parquet_column_of_several_types_is_text(tmp_path):
    write_rows([{"a": 1}, {"a": "x"}, {"a": None}], flags("--output", tmp_path / "a.parquet"))
    assert [row.cells["a"] for row in read_rows(tmp_path / "a.parquet", ["a"])] == ["1", "x", None]


def test_a_text_too_long_for_a_workbook_is_refused_and_not_cut(tmp_path):
    with pytest.raises(InputError, match="Row 2 of 'a' does not fit"):
        write_rows([{"a": "x" * 32_768}], flags("--output", tmp_path / "a.xlsx"))
    assert not list(tmp_path.iterdir())


def test_a_binary_format_needs_a_file_of_its_kind(tmp_path):
    with pytest.raises(InputError, match="cannot be printed"):
        write_rows([], flags("--format", "parquet"))
    with pytest.raises(InputError, match="cannot hold csv"):
        write_rows([], flags("--format", "csv", "--output", tmp_path / "a.xlsx"))


@pytest.mark.parametrize(
    "cell", ["a;=1+1;", "a\n=1+1", "a\t-SUM(A1)", 'a;"=1"', "\ufeff=1", ["a;=1"]]
)
def test_csv_starts_no_formula_under_another_separator(printed, cell):
    output = printed([{"n": 1, str(cell): cell}], "--format", "csv")
    pieces = re.split(r"[,;\t\r\n]", output)
    assert not [piece for piece in pieces if piece.lstrip('"\ufeff').startswith(tuple("=+-@"))]


def test_csv_leaves_ordinary_punctuation(printed):
    cells = ["fine ;-)", "to do:\n- call Al (soon)", "1,-2", "a; b = c", "hi,@al"]
    output = printed([{"text": cell} for cell in cells], "--format", "csv")
    assert [cell for [cell] in csv.reader(io.StringIO(output))][1:] == cells


def test_csv_in_a_terminal_is_spelled_out(printed, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert printed([{"\x1b[2J": "\x9b"}], "--format", "csv").split() == ["\\x1b[2J", "\\x9b"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.xlsx", "a.parquet"])
@pytest.mark.parametrize("count", [1, 5000])
def test_a_full_disk_is_one_message_and_keeps_the_old_file(tmp_path, count, name):
    path, limits = tmp_path / name, resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_text("old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (5, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot be written \(File too large"):
            write_rows([{"a": "text"}] * count, flags("--output", path))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")  # noqa: PTH110
@pytest.mark.parametrize("arguments", ["--help", "data", "data --format=csv", "data --format=json"])
def test_a_full_standard_output_is_one_message(arguments):
    command = [sys.executable, "-m", "deontic_jax", *arguments.split()]
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 2 and "Standard output cannot be written (No space" in message
