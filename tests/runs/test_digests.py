"""A damaged file is refused or computed again, and a run goes on only over what it began with."""

import json
import re
import shutil
import tarfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import safetensors.numpy
from ml_collections import ConfigDict

from deontic_jax import InputError, Tagger, load, train
from deontic_jax.api.export import export
from deontic_jax.data.corpora import find_corpus, load_corpus
from tests.conftest import food_pairs, small_talk, write_jsonl
from tests.reference.stored import FOLDER


def flip(path, at=None):
    """One bit: by default in the middle, or else the last of the first `at` in the file."""
    content = bytearray(path.read_bytes())
    content[content.index(at) + len(at) - 1 if at else len(content) // 2] ^= 1
    path.write_bytes(content)


def largest(folder):
    return max((p for p in folder.rglob("*") if p.is_file()), key=lambda p: p.stat().st_size)


def unfinish(workdir):
    (workdir / "results.json").unlink()
    return ConfigDict(json.loads((workdir / "config.json").read_text()))


def retrain(folder):
    """Saves other weights, as transformers does."""
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    changed = {name: tensor + 0.5 for name, tensor in tensors.items()}
    safetensors.numpy.save_file(changed, folder / "model.safetensors", {"format": "pt"})


@pytest.fixture
def version_1(tmp_path, monkeypatch):
    with tarfile.open(FOLDER / "workdirs-v1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "at"),
    [
        ("checkpoints/best/200/arrays", None),
        ("checkpoints/best/200/record.json", b'"step": 200'),
        ("model/tokenizer.json", b'"hello'),
        ("model/vocabulary.json", None),
        ("config.json", b'"max_length": 128'),
        ("run.json", b'"greeting'),
    ],
)
def test_a_flipped_bit_in_a_run_is_refused_by_name(tagger_run, tmp_path, name, at):
    run = shutil.copytree(tagger_run, tmp_path / "run")
    file = largest(run / name) if (run / name).is_dir() else run / name
    flip(file, at)
    with pytest.raises(InputError, match=f"{re.escape(str(file))} .*damaged"):
        Tagger(run)


def test_a_damaged_checkpoint_is_not_resumed(tagger_run, tmp_path):
    run = shutil.copytree(tagger_run, tmp_path / "run")
    flip(largest(run / "checkpoints/latest"))
    with pytest.raises(InputError, match="checkpoints/latest/200/.* is damaged"):
        train(unfinish(run), run)


@pytest.mark.parametrize(
    ("name", "at"),
    [
        ("model.safetensors", None),
        ("normmark.safetensors", None),
        ("tokenizer.json", b'"hello'),
        ("deontic.json", b'"max_length": 128'),
    ],
)
def test_a_flipped_bit_in_an_export_is_refused_by_name(tagger_run, tmp_path, name, at):
    export(tagger_run, tmp_path / "export")
    flip(tmp_path / "export" / name, at)
    with pytest.raises(InputError, match=f"{name}(, which)? is damaged"):
        Tagger(tmp_path / "export")


def test_an_export_that_was_trained_further_in_place_opens(judge_run, tmp_path):
    export(judge_run, folder := tmp_path / "export")
    before = load(folder)[1]["head"]["output"]["bias"]
    retrain(folder)
    (folder / "config.json").write_text(
        json.dumps(json.loads((folder / "config.json").read_text()))
    )
    np.testing.assert_allclose(load(folder)[1]["head"]["output"]["bias"], before + 0.5)


def test_damaged_encodings_are_computed_again(configured, tmp_path, monkeypatch):
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "cache"))
    train(configured("probe"), tmp_path / "first")
    whole = {path: path.read_bytes() for path in (tmp_path / "cache/encodings").iterdir()}
    for path, content in whole.items():
        path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    train(configured("probe"), tmp_path / "second")
    first, second = ((tmp_path / x / "predictions.jsonl").read_text() for x in ("first", "second"))
    assert first == second and whole and all(p.read_bytes() == x for p, x in whole.items())


def test_a_damaged_corpus_is_prepared_again(tmp_path):
    (folder := tmp_path / "anti").mkdir()
    write_jsonl(folder / "train.jsonl", food_pairs()[:7])
    rows, corpus = load_corpus(str(folder), "train"), find_corpus(str(folder))
    (file,) = corpus.prepared_dir("train", corpus.fetch("train")).rglob("*.array_record*")
    file.write_bytes(bytes(file.stat().st_size))
    assert load_corpus(str(folder), "train") == rows


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_run_is_refused_over_a_changed_model(configured, tiny_nli, tmp_path, name):
    model = shutil.copytree(tiny_nli, tmp_path / "model")
    config, run = configured("probe", {"model.pretrained": model}), tmp_path / "run"
    train(config, run)
    flip(model / name, {"tokenizer.json": b'"hello', "config.json": b'_prob": 0.0'}.get(name))
    with pytest.raises(InputError, match=f"{name} of model.pretrained .* changed"):
        train(config, run)
    with pytest.raises(InputError, match=f"{name} of model.pretrained .* changed"):
        train(unfinish(run), run)


def test_a_run_is_refused_once_the_test_of_its_sets_has_changed(configured, tmp_path):
    (folder := tmp_path / "anti").mkdir()
    for split in ("train", "dev", "test"):
        write_jsonl(folder / f"{split}.jsonl", food_pairs()[:8])
    changes = dict.fromkeys(("data.train", "data.dev", "data.test"), "")
    config = configured("entailment", changes | {"data.corpus": folder, "training.steps": 1})
    train(config, tmp_path / "run")
    write_jsonl(folder / "test.jsonl", food_pairs()[8:16])
    with pytest.raises(InputError, match="anti/test.jsonl changed"):
        train(config, tmp_path / "run")


@pytest.mark.parametrize(("task", "model"), [("probe", "bert"), ("prompted", "t5")])
def test_a_run_without_digests_is_refused_over_other_weights(version_1, task, model):
    retrain(Path(model))
    with pytest.raises(InputError, match=f"frozen parameter of model.pretrained .{model}. changed"):
        train(unfinish(run := Path("workdirs", task)), run)


def test_a_run_without_digests_is_refused_over_another_tokenizer(version_1):
    flip(Path("bert/tokenizer.json"), b'"hello')
    with pytest.raises(InputError, match="tokenizer of model.pretrained .bert. changed"):
        train(ConfigDict(json.loads(Path("stopped/config.json").read_text())), "stopped")


def test_a_run_without_digests_resumes_under_a_newer_parser(version_1):
    run = Path("workdirs/entailment")
    with mock.patch("deontic_jax.judging.entailment.question", lambda case: (case.action, "meat")):
        results = train(unfinish(run), run)
    assert results["steps"] == 4 and results["copies"]["kept"] > 0


def test_a_report_marks_a_run_that_was_not_checked_for_copies(version_1, configured, deontic):
    files = {"data.train": write_jsonl(Path("train.jsonl"), small_talk(9, 5))}
    changes = files | {"data.dev": "", "data.test": "", "data.keep_copies": False}
    train(configured("tfidf", changes), "new")
    printed = " ".join(deontic("report", "workdirs/tfidf", "new")[1].split())
    assert "Scores may be too high for tfidf: training kept copies" in printed
