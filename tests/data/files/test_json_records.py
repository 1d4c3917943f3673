import json

import pytest

from deontic_jax.data.files import Source, read_rows
from deontic_jax.errors import InputError

A, B = '{"norm": "None", "action": 7}', '{"Action": NaN, "NORM": "b"}'


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.csv", "a"])
@pytest.mark.parametrize(
    "content",
    [f"{A}\n\n{B}", f"{A}{B}", f" [\n{A},\n{B}\n]\n", f'{{"version": 1, "data": [{A}, {B}]}}'],
)
def test_every_arrangement_reads_the_same(read, content, name):
    assert read(content, name) == [("None", "7"), ("b", "")]


def test_an_array_of_strings_is_a_single_column(read):
    assert read('["a", "b"]', "a.json", ["norm"]) == [("a",), ("b",)]


@pytest.mark.parametrize("indent", [None, 1])
def test_records_may_straddle_chunks(read, indent):
    records = [{"norm": "é😀" * (i % 9), "action": str(i), "x": [False, -1e9]} for i in range(9000)]
    rows = read(json.dumps(records, indent=indent), "a.json")
    assert rows == [(record["norm"], record["action"]) for record in records]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{A}\n\n{{"norm": "a', "line 3: the JSON is cut off"),
        (f"[{A},\n{A}", "line 2, item 3: the JSON is cut off"),
        (f'{A}\n{{"norm": "a",\n{A}\n', "line 2: not valid JSON"),
        ('{"norm": "a", "norm": "b"}', "line 1: the key 'norm' is given twice"),
        (f'[{A}, {{"norm": "a"}}]', "item 2: no column 'action'"),
        ('{"norm": ["a"], "action": "b"}', "line 1: 'norm' holds a list"),
        ('{"norm": "\\ud83d", "action": "b"}', "line 1: .* half a character"),
        (f'{{"norm": {"1" * 5000}}}', "line 1: a number is too long"),
        ("[1]", "'1' is not an object"),
        ("[]", "no rows"),
    ],
    ids=lambda value: value[:30],
)
def test_broken_json_is_refused_with_line_and_cause(read, content, message):
    with pytest.raises(InputError, match=f"a.json.*{message}"):
        read(content, "a.json")


@pytest.mark.parametrize("content", [A, "norm,action\na,b"])
def test_a_mapped_column_must_exist_even_if_optional(tmp_path, content):
    path = tmp_path / "a"
    path.write_text(content)
    with pytest.raises(InputError, match="no column 'gold'"):
        list(read_rows(Source(path, {"label": "gold"}), ["norm"], ["label"]))
