"""Every command reads a file as people save it, and leaves its output alone if it is broken."""

import csv
import gzip
import io

import pytest

ROWS = [
    ["dialogue_id", "norm", "action", "label", "text", "Al", "Bo"],
    ["007", "Don't eat meat.", "Zoë eats meat, twice.", "0", "None", "1", "1"],
    ["7", "You should eat fish.", "Bob eats\nfish.", "1", "hello there", "0", "1"],
]
COMMANDS = [
    "parse FILE",
    "judge FILE --model JUDGE",
    "judge FILE --norms FILE --model JUDGE",
    "invert FILE --built-in-phrases",
    "invert FILE --built-in-phrases --sets sets",
    "invert FILE --audit FILE",
    "tag FILE --model TAGGER",
    "evaluate FILE --model JUDGE",
    "agreement FILE --raters Al,Bo",
]


def table(rows, delimiter=","):
    csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("command", COMMANDS)
def test_one_reading_layer_serves_every_command(command, deontic, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file, output = tmp_path / "a.csv", tmp_path / "out.jsonl"
    runs = {"JUDGE": "judge_run", "TAGGER": "tagger_run"}
    words = command.replace("FILE", file.name).split()
    argv = [request.getfixturevalue(runs[word]) if word in runs else word for word in words]

    def run(content):
        file.write_bytes(content)
        code, _, notes = deontic(*argv, "--output", output)
        return code, output.read_text(encoding="utf-8"), notes

    code, clean, _ = run(table(ROWS).encode())
    assert code == 0 and clean
    saved = table([["Survey, May"], [], *ROWS[:2], [""] * 7, ROWS[2]], ";")
    assert run(gzip.compress(saved.encode("cp1252")))[:2] == (0, clean)
    code, kept, notes = run(table([*ROWS, ROWS[1] + ["x"]]).encode())
    assert (code, kept) == (2, clean) and "a.csv, row 4: 8 cells" in notes
