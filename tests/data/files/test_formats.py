import gzip
import io

import pytest

from deontic_jax.data.files import limits, read_rows, with_results
from deontic_jax.errors import InputError


def pipe(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(buffer := io.BytesIO(content)))
    return buffer


@pytest.mark.parametrize(
    "content",
    [
        b"Be kind, always.\n",
        b"Rules\n\nid;norm\n1;Be kind, always.\n",
        b'{"norm": "Be kind, always."}',
        gzip.compress(b"norm\n", mtime=0) + gzip.compress(b"Be kind, always.", mtime=0),
        gzip.compress(b"Be kind, always.", mtime=0) + bytes(512),
    ],
)
def test_standard_input_is_sniffed(monkeypatch, content):
    pipe(monkeypatch, content)
    [row] = read_rows("-", ["norm"])
    assert row.text("norm") == "Be kind, always."
    assert row.where.startswith("standard input, ")


@pytest.mark.parametrize(
    ("header", "line"), [(b"id,norm\n", b"1,a\n"), (b"", b'{"norm": "a"}\n'), (b"", b"a\n")]
)
def test_rows_come_before_the_file_is_read_whole(monkeypatch, header, line):
    buffer = pipe(monkeypatch, header + line * 500_000)
    rows = read_rows("-", ["norm"])
    assert next(rows).text("norm") == "a"
    assert buffer.tell() < 200_000


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="a.csv: no such file"):
        next(read_rows(tmp_path / "a.csv", ["norm"]))
    with pytest.raises(InputError, match="is a folder"):
        next(read_rows(tmp_path, ["norm"]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"norm,action\nsome text,and more text\0\n", "line 2: a zero byte"),
        (gzip.compress(b"norm,action\na,b\n", mtime=0)[:-4], "cut off"),
        (gzip.compress(b"norm,action\na,b\n", mtime=0)[:-8] + b"12345678", "damaged"),
    ],
)
def test_what_is_not_a_table_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "norm,action\na," + "b" * (limits.CELL_CHARACTERS + 1), "row 2: a cell is longer"),
        (lambda: f'{{"action": 1, "norm": "{"a" * 1_000_001}"}}', "'norm' is longer"),
        (lambda: "a" * (limits.LINE_CHARACTERS + 1), "line 1: longer"),
        (lambda: '{"norm": "' + "a" * limits.LINE_CHARACTERS, "a JSON object is longer"),
        (lambda: "norm,action" + "," * limits.COLUMNS, "row 1: more columns"),
        (lambda: "norm,action\n" + "a,b\n" * 50 + f'"{"a" * 900_000}\n",' * 18, "52: the row is"),
        (lambda: '{"a": ' * 65 + "1" + "}" * 65, "nested deeper"),
        (lambda: '{"a": ' * 100_000, "nested deeper"),
        (lambda: gzip.compress(b'{"norm": 1, "action": 2}' + b" " * 20_000_000), "500 times"),
    ],
)
def test_limits_are_stated_when_passed(read, make, message):
    with pytest.raises(InputError, match=message):
        read(make())


def test_a_cell_at_the_limit_is_read(read):
    action = "b" * limits.CELL_CHARACTERS
    assert read(f"norm,action\na,{action}\n") == [("a", action)]


def test_results_never_overwrite_a_cell():
    merged = with_results({"verdict": "a", "input_verdict": "b"}, {"verdict": "c"})
    assert merged == {"input_input_verdict": "a", "input_verdict": "b", "verdict": "c"}


def test_a_long_run_of_accents_is_read(read):
    """Sorted whole, as Unicode's normal forms ask, these would take a minute."""
    [(norm, action)] = read("norm,action\nZoe\u0308,x" + "\u0301" * 100_000 + "\u0316" * 100_000)
    assert (norm, len(action)) == ("Zoë", 200_001)
