import shutil
from pathlib import Path

import pytest

RUN = ["gpus.sh", "--config", "my config.py", "--workdir=runs/a b"]


def test_it_installs_and_runs_one_process_on_the_chosen_gpus(stage, awkward):
    stage.run(*RUN, "--devices", "1,0", *awkward, "--config.seed", "-3", "--column", "text=a b")
    assert [call.args for call in stage.calls("install.sh")] == [["cuda"]]
    (call,) = stage.calls("deontic")
    assert call.args == [
        *["train", "--config=my config.py", "--workdir=runs/a b"],
        *[*awkward, "--config.seed=-3", "--column=text=a b"],
    ]
    assert call.env["CUDA_VISIBLE_DEVICES"] == "1,0"
    assert call.env["JAX_PLATFORMS"] == "cuda,cpu"
    assert "DEONTIC_CLUSTER" not in call.env


@pytest.mark.parametrize("script", ["gpus.sh", "slurm.sh"])
def test_an_inherited_choice_of_the_cpu_is_pointed_out(stage, script):
    assert "GPUs will be idle" in stage.run(script, *RUN[1:], JAX_PLATFORMS="cpu")
    assert "GPUs will be idle" not in stage.run(script, *RUN[1:])


def test_a_bucket_needs_its_extra(stage):
    stage.run(*RUN, "--workdir", "gs://bucket/run")
    assert [call.args for call in stage.calls("install.sh")] == [["cuda,gcs"]]


@pytest.mark.parametrize(
    ("card", "flags", "extra"),
    [
        ("590.1, 12.0", [], "cuda"),
        ("575.57.08, 8.0", [], "cuda12"),
        ("580.65.06, 7.0", [], "cuda12"),
        ("580.65.06, 8.0", ["--cuda=12"], "cuda12"),
    ],
)
def test_the_cuda_version_suits_the_driver_and_the_cards(stage, card, flags, extra):
    stage.run(*RUN, *flags, CARD=card)
    assert [call.args for call in stage.calls("install.sh")] == [[extra]]


def test_an_installation_keeps_its_cuda_version(stage):
    (stage.checkout / ".venv/lib/python3.11/site-packages/jax_cuda12_plugin").mkdir(parents=True)
    stage.run(*RUN)
    assert [call.args for call in stage.calls("install.sh")] == [["cuda12"]]

    shutil.copy(Path(__file__).parents[2] / "launch/install.sh", stage.checkout / "launch")
    (stage.checkout / ".venv/bin/python").symlink_to(shutil.which("true"))
    assert "two versions would clash" in stage.run(*RUN, "--cuda=13", status=2)


def test_another_installation_is_used_as_it_is(stage):
    stage.run(*RUN, status=2, DEONTIC="deontic", PLAN="2")
    assert [call.name for call in stage.calls()] == ["nvidia-smi", "nvidia-smi", "deontic"]
    assert "was not found" in stage.run(*RUN, status=2, DEONTIC="/no/deontic")


def test_sigterm_reaches_the_run(stage):
    process = stage.start(*RUN, PLAN="wait")
    stage.wait_for("waiting", 1)
    process.terminate()
    assert process.wait(600) == 143
    assert stage.calls("saved")


@pytest.mark.parametrize(
    ("devices", "gpus", "cause"),
    [("0", "0", "finds no GPU"), ("0,2", "2", "no GPU 2"), ("all", "2", "takes GPU numbers")],
)
def test_missing_gpus_are_refused(stage, devices, gpus, cause):
    assert cause in stage.run(*RUN, "--devices", devices, status=2, GPUS=gpus)
    assert not stage.calls("deontic")
