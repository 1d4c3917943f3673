import errno
import json
import re
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest
import safetensors.numpy
from huggingface_hub import constants

from deontic_jax import InputError, Judge, Tagger, load, train
from deontic_jax.api.export import export
from deontic_jax.judging import nli
from deontic_jax.judging.entailment import entailment_task
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.stored import open_model
from tests.conftest import food_pairs, small_talk

# Written by the first release that could export. Later releases must read them as they are.
VERSION_1 = Path(__file__).parents[1] / "reference" / "exports-v1"


@pytest.fixture(scope="module")
def judge_export(judge_run, tmp_path_factory):
    export(judge_run, folder := tmp_path_factory.mktemp("empty"))
    return folder


@pytest.fixture(scope="module")
def tagger_export(tagger_run, tmp_path_factory):
    export(tagger_run, folder := tmp_path_factory.mktemp("exports") / "new" / "tagger")
    return folder


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def assert_same_params(ours, theirs):
    jax.tree.map(np.testing.assert_array_equal, ours, theirs)


def test_an_export_judges_as_its_run_does(judge_run, judge_export):
    def outcome(judge):
        norms, actions = ([row[key] for row in food_pairs()] for key in ("norm", "action"))
        verdicts = list(judge.pairs(zip(norms, actions, strict=True)))
        return judge.threshold, verdicts, list(judge.rulebook(norms[::20], actions))

    assert outcome(Judge(judge_export)) == outcome(Judge(judge_run))
    assert load(judge_export)[0] == load(judge_run)[0]
    with pytest.raises(InputError, match="knows its labels"):
        Judge(judge_export, labels=["neutral", "entailment", "contradiction"])
    with pytest.raises(InputError, match="entailment task, which cannot tag"):
        Tagger(judge_export)


def test_an_export_tags_and_scores_as_its_run_does(tagger_run, tagger_export, deontic, jsonl):
    file = jsonl("talk.jsonl", small_talk(6, 3))
    for command in ("tag", "evaluate"):
        code, out, _ = deontic(command, file, "--model", tagger_run, "--format=jsonl")
        assert code == 0
        scores = re.sub(r'.*"(trained_on|unseen_.*)".*\n', "", out)  # These need the run's data.
        assert deontic(command, file, "--model", tagger_export, "--format=jsonl")[:2] == (0, scores)
    assert_same_params(load(tagger_export)[1], load(tagger_run)[1])
    code, _, err = deontic("evaluate", "--model", tagger_export)
    assert code == 2 and "Give a file" in err


def test_an_export_names_no_local_path(judge_export, tagger_export, tmp_path_factory):
    files = [*judge_export.iterdir(), *tagger_export.iterdir()]
    for private in (tmp_path_factory.getbasetemp().name, ".jsonl", "tiny_nli"):
        assert not [path for path in files if private.encode() in path.read_bytes()]


def test_an_export_starts_a_new_run(judge_run, judge_export, tagger_export, tiny_nli, configured):
    task = entailment_task(configured("entailment", {"model.pretrained": judge_export}))
    assert_same_params(task.initial_params(), load(judge_run)[1])
    assert task.labels == ["contradiction", "entailment", "neutral"]
    assert_same_params(load(tagger_export, head=False)[1], load(tiny_nli, head=False)[1])


def test_a_new_head_is_remembered_to_know_no_nli(tagger_export, judge_export, configured, tmp_path):
    changes = {"model.pretrained": tagger_export, "training.steps": 1, "data.test": ""}
    train(configured("entailment", changes), tmp_path / "run")
    export(tmp_path / "run", tmp_path / "export")
    files = ModelFiles(tmp_path / "export")
    assert files.config["id2label"] == {"0": "entailment", "1": "neutral", "2": "contradiction"}
    assert not nli.was_pretrained_on_nli(files)
    assert nli.was_pretrained_on_nli(ModelFiles(judge_export))


def test_an_unfinished_run_exports_its_best_checkpoint(judge_run, deontic, tmp_path):
    run = shutil.copytree(judge_run, tmp_path / "run")
    assert "not finished" not in deontic("export", run, "--output", tmp_path / "whole")[2]
    step = json.loads((run / "results.json").read_text())["best_step"]
    (run / "results.json").unlink()
    code, out, err = deontic("export", run, "--output", tmp_path / "early")
    assert (code, out) == (0, "") and f"best checkpoint so far, from step {step}" in err
    shutil.rmtree(run / "checkpoints")
    code, _, err = deontic("export", run, "--output", tmp_path / "none")
    assert code == 2 and "no checkpoint" in err
    assert {path.name for path in tmp_path.iterdir()} == {"run", "whole", "early"}


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("../mine", "not an empty folder"),
        ("..", "not an empty folder"),
        ("../mine/below", "Cannot export to"),
        (".", "inside it"),
        ("gs://bucket/model", "on this machine"),
    ],
)
def test_a_bad_output_costs_nothing(judge_run, deontic, tmp_path, monkeypatch, output, message):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    code, _, err = deontic("export", judge_run, "--output", output)
    assert code == 2 and message in err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["here", "mine"]
    assert (tmp_path / "mine").read_text() == "mine"


def test_a_full_disk_or_a_wrong_source_leaves_nothing(judge_run, tiny_nli, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(InputError, match="not a run's workdir"):
        export(tiny_nli, tmp_path / "out")
    monkeypatch.setattr(Tokenizer, "save", full)
    with pytest.raises(InputError, match="No space left"):
        export(judge_run, tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2, "task": None}, "format version 2.*Upgrade"),
        ({"format_version": "1"}, "damaged"),
        ({"labels": "entailment"}, "damaged"),
        ({"config": {}}, "damaged"),
        ({"best": {"calibration": {}}}, "damaged"),
        ({"labels": ["entailment", "neutral", "contradiction"]}, "labels .* differ"),
    ],
)
def test_a_newer_or_damaged_record_is_refused(judge_export, tmp_path, changes, message):
    folder = shutil.copytree(judge_export, tmp_path / "export")
    edit_json(folder / "deontic.json", **changes)
    with pytest.raises(InputError, match=message):
        Judge(folder)


def test_an_export_without_its_record_is_never_silently_zero_shot(judge_export, tmp_path, caplog):
    folder = shutil.copytree(judge_export, tmp_path / "export")
    (folder / "deontic.json").unlink()
    with pytest.raises(InputError, match="lacks its deontic.json"):
        Judge(folder)
    weights = folder / "model.safetensors"  # As transformers saves them.
    safetensors.numpy.save_file(safetensors.numpy.load_file(weights), weights, {"format": "pt"})
    assert Judge(folder).threshold != Judge(judge_export).threshold
    assert "lacks its deontic.json" in caplog.text


@pytest.mark.parametrize("name", ["deontic.json", "normmark.safetensors", "vocabulary.json"])
def test_a_lost_or_cut_file_of_a_tagger_is_named(tagger_export, tmp_path, name):
    folder = shutil.copytree(tagger_export, tmp_path / "export")
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        Tagger(folder)
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"lacks .*{name}"):
        Tagger(folder)


def test_exports_of_version_1_give_what_their_runs_gave():
    expected = json.loads((VERSION_1 / "expected.json").read_text())
    judge = Judge(VERSION_1 / "judge")
    p_comply = [verdict.p_comply for verdict in judge.pairs(expected["pairs"])]
    assert p_comply == pytest.approx(expected["p_comply"], abs=1e-4)
    assert judge.threshold == expected["threshold"]
    tags = Tagger(VERSION_1 / "tagger")(expected["turns"])
    assert [tag.probs for tag in tags] == [pytest.approx(p, abs=1e-4) for p in expected["probs"]]


def test_a_hub_id_is_asked_for_a_record_only_if_it_is_an_export(
    judge_export, tiny_nli, tmp_path, monkeypatch
):
    for name, folder in (("export", judge_export), ("plain", tiny_nli)):
        cached, commit = tmp_path / f"models--owner--{name}", "0" * 40
        shutil.copytree(folder, cached / "snapshots" / commit)
        (cached / "refs").mkdir()
        (cached / "refs" / "main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert open_model("owner/export").calibration == open_model(judge_export).calibration != {}
    assert open_model("owner/plain").task is None
    next(tmp_path.glob("*export/snapshots/*/deontic.json")).unlink()
    with pytest.raises(InputError, match="Cannot download deontic.json .* out of reach"):
        open_model("owner/export")


def test_an_export_keeps_the_revision_that_its_run_began_from(judge_run, tmp_path):
    run = shutil.copytree(judge_run, tmp_path / "run")
    config = json.loads((run / "config.json").read_text())
    config["model"]["pretrained"] = "owner/model@refs/pr/1"
    (run / "config.json").write_text(json.dumps(config))
    export(run, tmp_path / "export")
    assert open_model(tmp_path / "export").config.model.pretrained == "owner/model@refs/pr/1"
