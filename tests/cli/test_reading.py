"""Every command reads a file as people save it, and leaves its output alone if it is broken."""

import csv
import gzip
import io
import json
import re

import pytest

from deontic_jax.data.files import read_rows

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


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", COMMANDS)
def test_one_reading_layer_serves_every_command(command, deontic, request, tmp_path):
    file, output = tmp_path / "a.csv", tmp_path / "out.jsonl"
    runs = {"JUDGE": "judge_run", "TAGGER": "tagger_run"}
    words = command.replace("FILE", file.name).split()
    argv = [request.getfixturevalue(runs[word]) if word in runs else word for word in words]

    def run(content):
        file.write_bytes(content)
        code, _, notes = deontic(*argv, "--output", output)
        rows = re.sub(r'"place": "row \d+"', "", output.read_text(encoding="utf-8"))
        return code, rows, notes

    code, clean, _ = run(table(ROWS).encode())
    assert code == 0 and clean
    saved = table([["Survey, May"], [], *ROWS[:2], [""] * 7, ROWS[2]], ";")
    code, same, notes = run(gzip.compress(saved.encode("cp1252")))
    assert (code, same) == (0, clean), notes
    code, kept, notes = run(table([*ROWS, ROWS[1] + ["x"]]).encode())
    assert (code, kept) == (2, clean) and "a.csv, row 4: 8 cells" in notes


@pytest.mark.parametrize(
    "command",
    [
        *(f"{command} --output ./FILE" for command in COMMANDS),
        "judge --action Hi --norms FILE --output FILE",
        "evaluate FILE --predictions FILE",
        "evaluate FILE --predictions new.csv --output new.csv",
        "tag FILE --model run --output run/predictions.jsonl",
        "judge FILE --polarity run --output run/best/vocab.txt",
        "agreement other.csv --sample 1 --output FILE",
    ],
)
def test_no_command_writes_over_what_it_reads(command, deontic, tmp_path):
    (tmp_path / "run" / "best").mkdir(parents=True)
    files = [tmp_path / name for name in ("FILE", "run/predictions.jsonl", "run/best/vocab.txt")]
    for file in files:
        file.write_text(table(ROWS), encoding="utf-8")
    before = [file.read_bytes() for file in files]
    code, _, notes = deontic(*command.split())
    assert code == 2 and ("would overwrite" in notes or "may hold ratings" in notes)
    assert [file.read_bytes() for file in files] == before


def test_rows_kept_in_a_models_folder_may_be_replaced(deontic, tmp_path):
    (kept := tmp_path / "parsed.csv").write_text("old")
    assert deontic("parse", "--norm", "Never lie.", "--model", ".", "--output", kept)[0] == 0
    assert "impermissible" in kept.read_text()


def test_a_tilde_that_names_no_user_is_part_of_the_name(deontic, tmp_path):
    assert deontic("parse", "--norm", "Never lie.", "--output", "~$norms.csv")[0] == 0
    assert "impermissible" in (tmp_path / "~$norms.csv").read_text()


@pytest.mark.parametrize("name", ["", "new/"])
def test_an_output_needs_a_files_name(deontic, tmp_path, name):
    code, _, notes = deontic("parse", "--norm", "Never lie.", "--output", name)
    assert code == 2 and "no file's name" in notes and not (tmp_path / "new").exists()


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_table_of_tags_has_a_column_for_each_label(deontic, tagger_run, tmp_path, name):
    (tmp_path / "a.json").write_text('{"turns": ["hello there", "=1+1"]}')
    command = ["tag", "a.json", "--model", tagger_run]
    turns = json.loads(deontic(*command, "--format", "jsonl")[1])["turns"]
    assert deontic(*command, "--output", name)[0] == 0
    for row, turn in zip(read_rows(name, ["text"]), turns, strict=True):
        found = {key[2:]: float(p) for key, p in row.cells.items() if key.startswith("p_")}
        assert found == pytest.approx(turn["probs"])
        assert ("probs" in row.cells) == (name == "out.csv")


def test_a_run_keeps_the_reading_that_it_was_trained_with(deontic, tmp_path):
    said = [("hello there", "greeting"), ("many thanks", "thanks"), ("well then", "NA")]
    rows = [(f"{text} {n}", label) for n in range(10) for text, label in said]
    (tmp_path / "a.csv").write_text(table([("text", "label"), *rows]))
    train = [
        "train",
        "--config=tfidf",
        "--config.data.train=a.csv",
        "--dialogue-per=row",
        "--workdir",
    ]

    def labels(workdir):
        return json.loads((tmp_path / workdir / "run.json").read_text())["labels"]

    code, _, notes = deontic(*train, "refused")
    assert code == 2 and "--missing-label=NA" in notes
    assert deontic(*train, "new", "--missing-label", "NA")[0] == 0
    assert deontic(*train, "old", "--config.data.as_written=labels")[0] == 0
    assert (labels("new"), labels("old")) == (["greeting", "thanks"], ["greeting", "na", "thanks"])

    config = json.loads((stored := tmp_path / "old" / "config.json").read_text())
    for key in ("as_written", "missing_labels", "sort_turns", "skip_extra_headers"):
        del config["data"][key]  # As in a run from before these keys.
    stored.write_text(json.dumps(config))
    (tmp_path / "talk.txt").write_text("hello there\n")
    assert deontic(*train, "old")[0] == 0
    assert deontic("evaluate", "--model", "old", "--split", "dev")[0] == 0
    assert "greeting" in deontic("tag", "talk.txt", "--model", "old")[1]
