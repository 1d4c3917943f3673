"""Someone else's folder runs no code, changes no file outside it, and opens no connection."""

import ast
import inspect
import json
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

import deontic_jax
from deontic_jax import InputError, Tagger, train
from deontic_jax.api.definitions import call_in_file
from deontic_jax.runs.storage import read_object
from deontic_jax.sweeps.folder import Plan, PlannedPoint, Run, check_folder
from tests.conftest import food_pairs, small_talk, unsealed_copy
from tests.reporting.test_report import store

SOURCES = Path(deontic_jax.__file__).parent


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Records as well as refuses, since a library may swallow the refusal."""
    calls = []

    def refuse(*args, **_):
        calls.append(args)
        raise OSError("This test has no network.")

    for name in ("connect", "connect_ex", "sendto", "bind"):
        monkeypatch.setattr(socket.socket, name, refuse)
    for name in ("getaddrinfo", "gethostbyname", "gethostbyaddr"):
        monkeypatch.setattr(socket, name, refuse)
    monkeypatch.setattr(socket, "has_ipv6", False)  # Or importing urllib3 binds a socket to try it.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    yield
    assert calls == []


@pytest.fixture
def mine(tmp_path):
    """A folder of the user's, which must stay as it is."""
    folder = tmp_path / "mine"
    (folder / "checkpoints/latest").mkdir(parents=True)
    (folder / "notes").write_text("my notes")
    before = sorted(folder.rglob("*"))
    yield folder
    assert sorted(folder.rglob("*")) == before and (folder / "notes").read_text() == "my notes"


@pytest.fixture
def theirs(tagger_run, tmp_path):
    return unsealed_copy(tagger_run, tmp_path / "theirs")


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def link(path, target):
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def test_a_workdir_is_used_without_its_code_or_the_model_that_it_names(
    theirs, deontic, configured, tmp_path
):
    marker, export = tmp_path / "marker", tmp_path / "export"
    for name in ("config.py", "model/theirs.py"):
        (theirs / name).write_text(f"open({str(marker)!r}, 'w')")
    code = {"auto_map": {"AutoConfig": "theirs.X", "AutoTokenizer": ["theirs.X", "theirs.X"]}}
    edit(theirs / "model/config.json", lambda config: config.update(code))
    edit(theirs / "config.json", lambda config: config["model"].update(pretrained="owner/model"))
    for command in (
        ["evaluate", "--model", theirs, "--split", "dev"],
        ["report", theirs],
        ["export", theirs, "--output", export],
        ["tag", configured("normmark").data.dev, "--model", export],
    ):
        assert deontic(*command)[0] == 0
    assert not marker.exists()
    assert "auto_map" not in (export / "config.json").read_text()


def test_commands_on_local_files_need_no_network(deontic, jsonl, tiny_nli, monkeypatch, tmp_path):
    (tmp_path / "moral_stories").mkdir()
    story = {"ID": "a1", "norm": "Be kind.", "moral_action": "Al helps.", "label": 1}
    jsonl("moral_stories/dev.jsonl", [story])
    monkeypatch.setenv("DEONTIC_DATA", str(tmp_path))
    pairs = jsonl("pairs.jsonl", food_pairs()[:2])
    chats = jsonl("chats.jsonl", small_talk(8, 0))
    for command in (
        ["parse", pairs],
        ["invert", pairs],
        ["judge", pairs, "--model", tiny_nli],
        ["train", "--config=tfidf", f"--config.data.train={chats}", "--workdir", tmp_path / "run"],
        ["data"],
        ["data", "moral_stories"],
    ):
        assert deontic(*command)[0] == 0


def test_a_stored_config_cannot_have_a_file_of_yours_read(theirs, mine, deontic, monkeypatch):
    monkeypatch.setenv("HOME", str(mine))
    for name in (str(mine / "notes"), "~/notes"):
        edit(theirs / "config.json", lambda config, name=name: config["data"].update(test=name))
        code, out, err = deontic("evaluate", "--model", theirs)
        assert (code, out) == (2, "") and f"{name} changed since the run" in err


def test_a_checkpoint_cannot_name_arrays_outside_it(theirs):
    (metadata,) = theirs.glob("checkpoints/best/*/arrays/_METADATA")
    metadata.write_text(metadata.read_text().replace("backbone", "../../backbone"))
    with pytest.raises(InputError, match="is damaged"):
        Tagger(theirs)


@pytest.mark.parametrize(("name", "target"), [("report", ""), ("report/report.html", "notes")])
def test_a_report_is_not_written_through_a_link(mine, deontic, tmp_path, name, target):
    store(tmp_path / "sweep", [("plain", 1, 0, None, 0)], [])
    link(tmp_path / "sweep" / name, mine / target)
    code, _, err = deontic("report", tmp_path / "sweep")
    assert code == 2 and "is changed through a link" in err


@pytest.mark.parametrize(
    ("name", "target"), [("metrics.jsonl", "notes"), (".lock", "new"), ("checkpoints/latest", "")]
)
def test_a_run_is_not_resumed_through_a_link(theirs, mine, configured, name, target):
    (theirs / "results.json").unlink()
    link(theirs / name, mine / target)
    with pytest.raises(InputError, match="through a link"):
        train(configured("normmark"), theirs)


def test_a_sweep_neither_trains_nor_prunes_through_a_link(mine, tmp_path):
    link(tmp_path / "sweep/runs/p0", mine)
    sweep = tmp_path / "sweep"
    with pytest.raises(InputError, match="through a link"):
        check_folder(Plan("study", "none", [], []), sweep)
    with pytest.raises(InputError, match="through a link"):
        Run.in_sweep(PlannedPoint("p0", "plain", {}), sweep).remove("checkpoints")


def test_the_named_folder_may_be_a_link_and_hold_links_to_itself(deontic, tmp_path):
    store(tmp_path / "sweep", [("plain", 1, 0, None, 0)], [])
    link(tmp_path / "short", tmp_path / "sweep")
    link(tmp_path / "sweep/report", tmp_path / "sweep/pages")
    (tmp_path / "sweep/pages").mkdir()
    assert deontic("report", tmp_path / "short")[0] == 0
    assert (tmp_path / "sweep/pages/report.html").exists()


def test_a_device_in_place_of_a_file_is_not_read(tmp_path):
    link(tmp_path / "run.json", os.devnull)
    assert read_object(tmp_path / "run.json") is None


def test_only_config_and_sweep_files_are_run():
    runs_code = re.compile(r"(pickle|joblib|dill|marshal|shelve|runpy)\b|(eval|exec)$")
    found = set()
    for path in SOURCES.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        if not re.search(rf"{runs_code.pattern}|\b(eval|exec)\(|trust_remote_code", text):
            continue
        for node in ast.walk(ast.parse(text)):
            match node:
                case ast.alias(name) | ast.ImportFrom(name) | ast.Call(ast.Name(name)):
                    if runs_code.match(name):
                        found.add((str(path), name))
                case ast.keyword("allow_pickle" | "trust_remote_code", value):
                    assert ast.unparse(value) == "False", path
    assert found == {(inspect.getsourcefile(call_in_file), "runpy")}
