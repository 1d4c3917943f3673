"""`--check`, which the launchers run before they queue or pay."""

import json
import shutil
import sys

import pytest
import safetensors.numpy

from deontic_jax.pretrained import loader, tensors

SWEEP = """
from deontic_jax import Point, Sweep, default_config

def get_sweep():
    config, points = default_config("entailment"), []
    config.data.train = {data!r}
    for config.model.pretrained in {models!r}:
        for config.training.batch_size in (16, 4):
            points.append(Point(config, row="tiny"))
    return Sweep(points)
"""


@pytest.fixture
def model(tiny_nli, tmp_path):
    return shutil.copytree(tiny_nli, tmp_path / "model")


@pytest.fixture
def check(deontic, configured, model, tmp_path):
    def run(task, *flags):
        named = f"--config.model.pretrained={model}", f"--config.data.train={data(task)}"
        looking = "--check", "--format=jsonl", "--workdir", tmp_path / "run"
        return deontic("train", "--config", task, *named, *looking, *flags)

    def data(task):
        return configured("entailment" if task in ("entailment", "action") else task).data.train

    return run


def test_a_sound_run_passes_and_nothing_is_written(check, tmp_path):
    code, out, error = check("action", "--devices=8", "--config.training.batch_size=5")
    assert (code, json.loads(out)["needs_pytorch"]) == (0, False)
    assert "3 of 8 devices idle" in error
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--config.training.epocs=2", "Unknown config key"),
        ("--config.data.test=no.csv", "no.csv"),
        (f"--workdir={__file__}/runs/a", "no folder that you may write to"),
    ],
)
def test_a_mistake_is_found(check, flag, cause):
    code, _, error = check("action", flag)
    assert code == 2 and cause in error


@pytest.mark.parametrize("task", ["entailment", "normmark"])
def test_weights_that_were_cut_off_are_found(check, model, task):
    (weights := model / "model.safetensors").write_bytes(weights.read_bytes()[:-100])
    code, _, error = check(task)
    assert code == 2 and "model.safetensors is damaged" in error


def test_weights_in_pytorchs_format_are_refused_without_it_or_reported(check, model, monkeypatch):
    (model / "model.safetensors").rename(model / "pytorch_model.bin")
    monkeypatch.setitem(sys.modules, "torch", None)
    code, _, error = check("action")
    assert code == 2 and "PyTorch's format" in error
    assert check("lstm")[0] == 0  # It uses only the tokenizer.

    monkeypatch.setattr(tensors, "_read_pytorch", safetensors.numpy.load_file)
    assert json.loads(check("action")[1])["needs_pytorch"]


def test_a_sweep_reads_each_model_once_and_names_the_point_at_fault(
    deontic, configured, tiny_nli, model, tmp_path, monkeypatch
):
    read = []
    monkeypatch.setattr(loader, "read_tensors", lambda x: read.append(x) or tensors.read_tensors(x))
    text = SWEEP.format(
        data=configured("entailment").data.train, models=[str(tiny_nli), str(model)]
    )
    (file := tmp_path / "sweep.py").write_text(text)
    command = "sweep", file, "--workdir", tmp_path / "out", "--check", "--format=jsonl"
    code, out, error = deontic(*command, "--devices=8")
    assert (code, len(out.splitlines()), len(read)) == (0, 4, 2)
    assert error.count("4 of 8 devices idle") == 1
    assert not (tmp_path / "out").exists()

    code, _, error = deontic(*command, "--workdir", file / "out")
    assert code == 2 and "no folder that you may write to" in error

    (model / "model.safetensors").unlink()
    code, _, error = deontic(*command)
    assert code == 2 and "Point 2 (tiny)" in error and "has no weights" in error
