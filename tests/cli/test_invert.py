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


def test_nothing_is_written_if_nothing_is_inverted(run):
    Path("only.txt").write_text("You may nap.\n")
    notes = run("invert", *MAPPED, "--sets", "out", "--only", "only.txt", status=2)[1]
    assert "None of the chosen norms" in notes and "already optional" in notes
    assert not Path("out").exists()


def test_replacing_sets_is_noted(run):
    assert "replaced" not in run("invert", *MAPPED, "--sets", "out")[1]
    write_split_file("dev")
    assert "replaced" not in run("invert", "own.csv", "--sets", "out", "--split", "dev")[1]
    assert "replaced in out: train" in run("invert", *MAPPED, "--sets", "out")[1]


def test_sets_do_not_replace_the_corpus_that_they_come_from(run):
    run("invert", *MAPPED, "--sets", "out")
    notes = run("invert", "--corpus", "out/anti", "--sets", "out", status=2)[1]
    assert "sets would overwrite out/anti" in notes


def write_split_file(*splits):
    rows = [f"Don't hum.,Ida hums {n} times.,0,{split}" for n, split in enumerate(splits)]
    Path("own.csv").write_text("\n".join(["norm,action,label,Split", *rows]))


def ids_by_split(folder):
    return {
        path.stem: [json.loads(line)["id"] for line in path.read_text().splitlines()]
        for path in Path(folder, "anti").iterdir()
    }


def test_a_file_is_split_by_its_own_column(run):
    write_split_file("train", "Test", "validation", "train")
    run("invert", "own.csv", "--sets", "all")
    assert ids_by_split("all") == {"train": ["1", "4"], "dev": ["3"], "test": ["2"]}
    run("invert", "own.csv", "--sets", "one", "--split", "train")
    assert ids_by_split("one") == {"train": ["1", "4"]}
    notes = run("invert", "own.csv", "--audit", "all/anti", "--split", "dev")[1]
    assert "Failed: 0 of 1" in notes and "no anti row" not in notes

    write_split_file("north", "south")
    run("invert", "own.csv", "--sets", "whole", "--split", "dev")
    assert ids_by_split("whole") == {"dev": ["1", "2"]}


@pytest.mark.parametrize(
    ("splits", "flags", "cause"),
    [
        (("train", ""), (), "the split is blank"),
        (("train", "tset"), ("--split", "train"), "the split is 'tset'"),
        (("north", "south"), (), "say with --split"),
        (("test", "test"), ("--split", "train"), "no train row"),
    ],
)
def test_a_split_column_is_never_guessed_at(run, splits, flags, cause):
    write_split_file(*splits)
    assert cause in run("invert", "own.csv", "--sets", "out", *flags, status=2)[1]


@pytest.mark.parametrize("anti", ["out/anti", "out/anti/train.jsonl"])
def test_an_audit_skips_the_rows_that_were_not_chosen(run, anti):
    Path("only.txt").write_text("You should knock.\nYou may nap.\n")
    run("invert", *MAPPED, "--sets", "out", "--only", "only.txt")
    rows, notes = run("invert", *MAPPED, "--audit", anti, "--split", "train")
    assert rows == [] and "Failed: 0 of 1 rows" in notes
    assert "not chosen for inversion: 2 of 3 rows" in notes
    assert "Original rows with no anti row: 1 of 4" in notes


def test_the_same_seed_gives_the_same_files_in_another_process(run):
    def written(folder, seed, hash_seed):
        command = [sys.executable, "-m", "deontic_jax", "invert", *MAPPED, "--share", "0.95"]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        subprocess.run([*command, "--sets", folder, "--seed", seed], env=environment, check=True)
        return [path.read_bytes() for path in sorted(Path(folder).rglob("*.jsonl"))]

    assert written("a", "7", "1") == written("b", "7", "2") != written("c", "8", "1")


def test_an_audit_scores_predictions_with_and_without_the_failed_rows(run):
    antis = [("You should hum.", "Ida hums."), ("It's rude not to knock.", "Bo knocks.")]
    stories = [("Don't hum.", "Ida hums."), ("You should knock.", "Bo knocks.")]
    for folder, pairs in (("moral_stories", stories), ("contrastive_moral_stories/anti_ms", antis)):
        label = int(pairs is antis)
        rows = [{"ID": a[0], "norm": n, "moral_action": a, "label": label} for n, a in pairs]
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

    write_jsonl("one.jsonl", [dict(zip(keys, predictions[1], strict=True))])
    assert "no prediction, not scored: 1 of 2" in run(*audit.split(), "one.jsonl")[1]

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
        ("invert pairs.csv --column norm=Rule --sets pairs.csv", "Cannot write to pairs.csv"),
        ("invert pairs.csv --sets=", "--sets is empty"),
        ("invert pairs.csv --audit=", "--audit is empty"),
        ("invert pairs.csv --output ./pairs.csv", "--output would overwrite pairs.csv"),
        ("invert a.csv --audit pairs.csv --output pairs.csv", "would overwrite pairs.csv"),
        ("invert pairs.csv --sets out --output out/anti/dev.jsonl", "--output would overwrite"),
        ("invert --corpus out/anti --sets other", "There is no corpus"),
        ("agreement pairs.csv --output pairs.csv", "--output would overwrite"),
        ("agreement pairs.csv", "which is no rating"),
        ("agreement pairs.csv --raters Ann", "no column 'Ann'"),
    ],
)
def test_a_mistake_is_named(run, command, cause):
    assert cause in run(*command.split(), status=2)[1]
    assert Path("pairs.csv").read_text() == PAIRS


def test_a_sheet_is_drawn_filled_in_and_scored(run):
    run("invert", *MAPPED, "--output", "inverted.csv")
    draw = ("agreement", "inverted.csv", *MAPPED[1:], "--raters", "Ann,Bo", "--sample")
    assert run(*draw, "3")[0] == run(*draw, "3")[0] != run(*draw, "3", "--seed", "1")[0]
    assert "has 4 distinct" in run(*draw, "5", status=2)[1]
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


def test_a_sheet_from_a_set_has_no_norm_that_was_optional_already(run):
    run("invert", *MAPPED, "--sets", "out")
    draw = ("agreement", "out/optional/train.jsonl", "--sample")
    assert {row["original"] for row in run(*draw, "2")[0]} == {"Don't hum.", "You should knock."}
    assert "has 2 distinct" in run(*draw, "3", status=2)[1]


@pytest.mark.parametrize("first", ["1,0", "y,n", "Y,1", "1.0,0.0", "y,"])
def test_ratings_without_a_header_are_refused(run, first):
    Path("bare.csv").write_text(f"{first}\ny,y\nn,n\n")
    assert "no header" in run("agreement", "bare.csv", status=2)[1]


@pytest.mark.parametrize(("header", "flags"), [("1,2", ()), ("Y,N", ("--raters", "Y,N"))])
def test_raters_may_have_names_like_ratings(run, header, flags):
    Path("named.csv").write_text(f"{header}\ny,y\ny,n\n")
    assert [row["value"] for row in run("agreement", "named.csv", *flags)[0][:2]] == [1, 0.5]


@pytest.mark.skipif(not RATINGS.is_file(), reason="DEONTIC_DATA has no ratings.tsv")
def test_the_published_ratings_give_tables_7_and_8(run):
    values = [row["value"] for row in run("agreement", str(RATINGS))[0]]
    assert values[:3] == [0.935, 0.965, 0.95]
    assert values[3:7] == [0.93, 0.915, 0.945, 0.895]
    assert round(values[-1], 3) == 0.264
