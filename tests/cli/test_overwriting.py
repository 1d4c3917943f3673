"""No output lands on what a command reads, however the command comes to read it."""

import hashlib
import json
import py_compile
import subprocess
import sys
from pathlib import Path

import pytest

NAMES = ("train.jsonl", "test.jsonl", "sets/anti/dev.jsonl", "encoder/config.json", "run/model/x")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in (*NAMES, "run/run.json"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("{}")
    data = {"train": "train.jsonl", "test": str(tmp_path / "test.jsonl"), "corpus": "sets/anti"}
    Path("run/config.json").write_text(
        json.dumps({"data": data, "model": {"pretrained": "encoder"}})
    )
    Path("link.jsonl").symlink_to("test.jsonl")
    Path("twin.jsonl").hardlink_to("train.jsonl")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(deontic, command):
    before = contents()
    code, _, notes = deontic(*command.split())
    assert (code, "would overwrite" in notes, contents()) == (2, True, before), notes


@pytest.mark.parametrize(
    "target", [*NAMES, "link.jsonl", "twin.jsonl", "run/../test.jsonl", "run/results.json"]
)
@pytest.mark.parametrize(
    "command",
    [
        "evaluate --model run --predictions",
        "evaluate --model run --output",
        "tag other.txt --model run --output",
        "judge other.csv --polarity run --output",
        "invert other.csv --model run --output",
    ],
)
def test_what_a_run_holds_or_names_is_kept(deontic, command, target):
    assert_refused(deontic, f"{command} {target}")


def test_two_outputs_are_two_files(deontic):
    Path("later.csv").symlink_to("new.csv")
    assert_refused(deontic, "evaluate a.csv --predictions later.csv --output sets/../new.csv")


@pytest.mark.parametrize("target", ["mine.py", "beside_mine.py", "rates.txt"])
@pytest.mark.parametrize("command", ["train --dry-run --config", "sweep --list --workdir new"])
def test_a_config_and_all_that_it_reads_are_kept(deontic, command, target):
    Path("mine.py").write_text("import beside_mine\nopen('rates.txt').read()")
    Path("rates.txt").write_text("0.1")
    Path("beside_mine.py").write_text("")
    py_compile.compile("beside_mine.py")
    sys.modules.pop("beside_mine", None)
    assert_refused(deontic, f"{command} mine.py --output {target}")


@pytest.mark.parametrize("target", ["train.jsonl", "new/sweep.json", "new/runs/a/results.json"])
def test_a_sweeps_data_and_folder_are_kept(deontic, target):
    Path("mine.py").write_text(
        "from deontic_jax import Point, Sweep, default_config\n"
        "def get_sweep(): return Sweep([Point(default_config('tfidf'), 'a')])"
    )
    flags = f"--list --workdir new --config.data.train=train.jsonl --output {target}"
    assert_refused(deontic, f"sweep mine.py {flags}")


@pytest.mark.parametrize("command", ["data", "data moral_stories"])
def test_a_corpus_is_kept(deontic, monkeypatch, tmp_path, command):
    monkeypatch.setenv("DEONTIC_DATA", str(tmp_path))
    Path("moral_stories").mkdir()
    Path("moral_stories/test.jsonl").write_text("{}")
    assert_refused(deontic, f"{command} --output moral_stories/test.jsonl")


def test_the_file_on_standard_input_is_kept():
    Path("rules.txt").write_text("Never lie.")
    command = [sys.executable, "-m", "deontic_jax", "parse", "-", "--output", "rules.txt"]
    with Path("rules.txt").open() as file:
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert (done.returncode, Path("rules.txt").read_text()) == (2, "Never lie.")


def test_an_earlier_output_is_replaced(deontic):
    for norm in ("Never lie.", "Never hum."):
        assert deontic("parse", "--norm", norm, "--output", "run/parsed.csv")[0] == 0
        assert norm in Path("run/parsed.csv").read_text()


def test_a_runs_data_is_kept_from_another_folder_too(deontic, monkeypatch):
    Path("train.jsonl").write_text("mine")
    digest = hashlib.sha256(b"mine").hexdigest()[:16]
    Path("run/run.json").write_text(json.dumps({"files": {"train.jsonl": digest}}))
    monkeypatch.chdir("sets")
    assert_refused(deontic, "evaluate other.jsonl --model ../run --output ../train.jsonl")
