"""What all launchers share."""

import shlex
import subprocess

import pytest

RUN = ["--config", "normmark", "--workdir", "gs://bucket/run"]
TRAIN = ["train", "--config=normmark", "--workdir=gs://bucket/run"]
LAUNCHERS = [
    ["gpus.sh"],
    ["slurm.sh"],
    ["tpu.sh", "--tpu", "pod", "--zone", "z", "--create", "--delete"],
]
pytestmark = pytest.mark.parametrize("launcher", LAUNCHERS, ids=lambda words: words[0])


def test_help_is_the_header(stage, launcher):
    text = stage.run(launcher[0], "--help")
    assert f"Usage: launch/{launcher[0]}" in text
    assert "--dry-run" in text
    assert "pipefail" not in text


def test_a_dry_run_runs_nothing_and_prints_a_command_to_paste(stage, launcher, awkward):
    rest = ["--", "--version=v"] if "--create" in launcher else []
    text = stage.run(*launcher, *RUN, *awkward, "--dry-run", *rest)
    assert not stage.calls()
    assert not list(stage.folder.iterdir())

    (line,) = (
        line for line in text.splitlines() if "deontic train" in line and "--check" not in line
    )
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {line}"], text=True)
    assert words.split("\0")[:-1][-len(TRAIN + awkward) :] == TRAIN + awkward


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("--config normmark", "Give --config and --workdir"),
        ("--config --workdir gs://b/r", "--config is unknown or lacks a value"),
        ("--config c --workdir gs://b/r --config.seed", "--config.seed is unknown or lacks"),
        ("--config c --workdir gs://b/r --nodse 2", "--nodse is unknown"),
        ("--config c --workdir gs://b/r --dry-run=no", "--dry-run is unknown or takes no value"),
        ("--config c --workdir gs://b/r stray word", "stray is unknown"),
        ("--config c --workdir gs://b/r \x1b[2J", "?[2J is unknown"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(stage, launcher, args, cause):
    assert cause in stage.run(*launcher, *shlex.split(args), status=2)
    assert not stage.calls()
