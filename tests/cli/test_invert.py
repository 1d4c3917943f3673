import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from deontic_jax.cli.main import main
from deontic_jax.data.corpora import load_corpus
from deontic_jax.data.pairs import read_pairs

PAIRS = """Rule,action,label,team
Don't hum.,Ida hums.,violates,red
Don't hum.,Ida is silent.,complies,red
You should knock.,Bo knocks.,complies,blue
You may nap.,Bo naps.,complies,blue
"""
MAPPED = ("pairs.csv", "--column", "norm=Rule")
DATA = Path(os.environ.get("DEONTIC_DATA", "")).absolute()
RATINGS = DATA / "contrastive_moral_stories/ratings.tsv"


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Runs a command beside pairs.csv, and gives its rows and its notes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEONTIC_DATA", str(tmp_path))
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path / "cache"))
    Path("pairs.csv").write_text(PAIRS)

    def command(*args, status=0):
        as_rows = () if "--output" in args else ("--format", "jsonl")
        assert main([*args, *as_rows]) == status
        out, err = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()], err

    return command


def write_jsonl(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join(map(json.dumps, rows)))


def test_each_row_keeps_its_columns_and_gains_four(run):
    rows, notes = run("invert", *MAPPED)
    assert list(rows[0])[3:] == ["team", "operator", "anti", "optional", "problem"]
    assert [row["anti"] is None for row in rows] == [False, False, False, True]
    assert "built-in" in notes


def test_sets_are_read_back_as_files_and_as_corpora(run):
    rows, _ = run("invert", *MAPPED, "--sets", "out", "--split", "dev")
    assert [(row["rows"], row["left_out"]) for row in rows] == [(4, 0), (3, 1), (4, 0), (11, 1)]
    pairs = list(read_pairs("out/anti/dev.jsonl"))
    assert [(pair.label, pair.row.cells["team"]) for pair in pairs] == [
        (True, "red"),
        (False, "red"),
        (False, "blue"),
    ]
    assert load_corpus("out/anti", "dev") == [
        {"id": str(number), "norm": pair.norm, "action": pair.action, "label": pair.label}
        for number, pair in enumerate(pairs, 1)
    ]
    assert json.loads(Path("out/problems/dev.jsonl").read_text())["reason"] == "already optional"
    for anti in (["out/anti/dev.jsonl"], ["out/anti", "--split", "dev"]):
        rows, notes = run("invert", *MAPPED, "--audit", *anti)
        assert rows == [] and "Failed: 0 of 3" in notes


def test_the_same_seed_gives_the_same_files_in_another_process(run):
    def written(folder, seed, hash_seed):
        command = [sys.executable, "-m", "deontic_jax", "invert", *MAPPED, "--share", "0.7"]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        subprocess.run([*command, "--sets", folder, "--seed", seed], env=environment, check=True)
        return [path.read_bytes() for path in sorted(Path(folder).rglob("*.jsonl"))]

    assert written("a", "7", "1") == written("b", "7", "2") != written("c", "8", "1")


def test_an_audit_scores_predictions_with_and_without_the_failed_rows(run):
    antis = [("You should hum.", "Ida hums."), ("It's rude not to knock.", "Bo knocks.")]
    stories = [("Don't hum.", "Ida hums."), ("You should knock.", "Bo knocks.")]
    for folder, pairs in (("moral_stories", stories), ("contrastive_moral_stories/anti_ms", antis)):
        rows = [{"ID": a[0], "norm": n, "moral_action": a, "label": 1} for n, a in pairs]
        write_jsonl(f"{folder}/dev.jsonl", rows)
    keys = ("set", "norm", "action", "label", "verdict")
    predictions = [
        ("original", *stories[0], "violates", "complies"),
        ("anti", *antis[0], "complies", "complies"),
        ("anti", *antis[1], "violates", None),
    ]
    write_jsonl("p.jsonl", [dict(zip(keys, row, strict=True)) for row in predictions])
    audit = "invert --corpus moral_stories --split dev --audit contrastive/anti --predictions"
    rows, notes = run(*audit.split(), "p.jsonl")
    assert [(row["id"], row["reason"]) for row in rows] == [("B", "operator not inverted")]
    assert "Failed: 1 of 2 rows" in notes
    assert "on all rows: 50.00% (1 of 2)" in notes
    assert "without the failed rows: 100.00% (1 of 1)" in notes

    write_jsonl("other.jsonl", [dict(zip(keys, ("anti", "Row.", "Al", 1, 1), strict=True))])
    assert "not in the anti set" in run(*audit.split(), "other.jsonl", status=2)[1]


def test_an_audit_pairs_ids_however_they_were_saved(run):
    Path("a.csv").write_text("ID,norm,action\n1,Don't hum.,Ida\n2,You must row.,Ida\n")
    Path("b.csv").write_text("id,norm,action\n2.0,You should row.,Ida\n")
    rows, _ = run("invert", "a.csv", "--audit", "b.csv")
    assert [(row["id"], row["original"]) for row in rows] == [("2", "You must row.")]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("invert pairs.csv --share 0.5", "only with --sets"),
        ("invert --norm Row. --sets out", "Give FILE or --corpus"),
        ("invert --corpus socialdial --sets out", "no labelled norms"),
        ("invert --corpus moral_stories --audit pairs.csv", "which split"),
        ("invert out/original/train.jsonl --sets out", "would overwrite"),
        ("invert pairs.csv --column norm=Rule --sets pairs.csv", "cannot be written"),
        ("agreement pairs.csv", "which is no rating"),
        ("agreement pairs.csv --raters Ann", "no column 'Ann'"),
    ],
)
def test_a_mistake_is_named(run, command, cause):
    assert cause in run(*command.split(), status=2)[1]


def test_a_sheet_is_drawn_filled_in_and_scored(run):
    run("invert", *MAPPED, "--output", "inverted.csv")
    draw = ("agreement", "inverted.csv", *MAPPED[1:], "--raters", "Ann,Bo", "--sample")
    assert run(*draw, "3")[0] == run(*draw, "3")[0] != run(*draw, "3", "--seed", "1")[0]
    assert "has 5 distinct" in run(*draw, "6", status=2)[1]
    run(*draw, "3", "--output", "sheet.csv")
    assert "no ratings" in run("agreement", "sheet.csv", status=2)[1]

    header, *items = csv.reader(Path("sheet.csv").read_text().splitlines())
    verdicts = (["Yes", "1"], ["0", ""], ["correct", "no"])
    with Path("sheet.csv").open("w", newline="") as file:
        filled = [item[:-2] + given for item, given in zip(items, verdicts, strict=True)]
        csv.writer(file).writerows([header, *filled])
    rows, notes = run("agreement", "sheet.csv")
    assert [(row["raters"], row["value"]) for row in rows[:3]] == [
        ("Ann", 2 / 3),
        ("Bo", 1 / 2),
        ("Ann+Bo", 1 / 2),
    ]
    assert "Ratings missing: 1" in notes
    rows, _ = run("agreement", "sheet.csv", "--items")
    assert [row["majority"] for row in rows] == ["correct", "incorrect", None]


def test_ratings_without_a_header_are_refused(run):
    Path("bare.csv").write_text("1,0\n1,1\n")
    assert "no header" in run("agreement", "bare.csv", status=2)[1]


@pytest.mark.skipif(not RATINGS.is_file(), reason="DEONTIC_DATA has no ratings.tsv")
def test_the_published_ratings_give_tables_7_and_8(run):
    values = [row["value"] for row in run("agreement", str(RATINGS))[0]]
    assert values[:3] == [0.935, 0.965, 0.95]
    assert values[3:7] == [0.93, 0.915, 0.945, 0.895]
    assert round(values[-1], 3) == 0.264
