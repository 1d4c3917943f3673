"""A copy of the launchers, with a recording stand-in for every program that they call."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest

HERE = Path(__file__).parent
PROGRAMS = "date deontic gcloud nvidia-smi python3 sbatch scontrol sleep squeue srun sudo systemctl"


class Call(NamedTuple):
    name: str
    args: list
    env: dict


class Stage:
    def __init__(self, path):
        self.path = path
        self.checkout = path / "a checkout"
        self.folder = path / "my work"
        self.started = []
        for folder in (path / "bin", path / "calls", self.folder, self.checkout / "deontic_jax"):
            folder.mkdir(parents=True)
        for name in ("setup.py", "pyproject.toml", "README.md", "deontic_jax/__init__.py", ".env"):
            (self.checkout / name).touch()
        shutil.copytree(HERE.parents[1] / "launch", self.checkout / "launch")
        shutil.copy(HERE / "stand_in.sh", self.checkout / "launch/install.sh")
        for name in PROGRAMS.split():
            (path / "bin" / name).symlink_to(HERE / "stand_in.sh")
        self.env = {"STAGE": str(path), "PATH": f"{path / 'bin'}:{os.environ['PATH']}"}
        self.set_clock(hours=0)
        # A real gcloud or sbatch must never be reached.
        assert shutil.which("gcloud", path=self.env["PATH"]) == str(path / "bin/gcloud")

    def set_clock(self, hours):
        (self.path / "next clock").write_text(f"{10**9 + round(3600 * hours)}\n")
        (self.path / "next clock").replace(self.path / "clock")

    def start(self, script, *args, **env):
        process = subprocess.Popen(
            [self.checkout / "launch" / script, *args],
            cwd=self.folder,
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def run(self, script, *args, status=0, **env):
        """What the launcher printed, on both streams."""
        process = self.start(script, *args, **env)
        out, err = process.communicate(timeout=600)
        assert process.returncode == status, err
        return out + err

    def calls(self, name=None):
        found = []
        for file in sorted((self.path / "calls").iterdir()):
            words, _, variables = file.read_bytes().decode().partition("\0<environment>\0")
            program, *args = words.split("\0")
            env = dict(pair.split("=", 1) for pair in variables.split("\0") if pair)
            found.append(Call(program, args, env))
        return [call for call in found if name in (None, call.name)]

    def wait_for(self, name, count):
        self.wait_until(lambda: len(self.calls(name)) >= count)

    def wait_until(self, is_so):
        deadline = time.monotonic() + 600
        while not is_so():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def stage(tmp_path):
    if sys.platform != "linux":
        pytest.skip("The stand-ins and the TPU workers' script need Linux.")
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, lambda *_: None)  # Unlike ignoring, this is not inherited.
    stage = Stage(tmp_path)
    yield stage
    (tmp_path / "over").touch()  # Ends the stand-ins that wait.
    for process in stage.started:
        process.kill()
        process.communicate()


@pytest.fixture
def awkward():
    """Overrides that a shell, or a parser of lists, would change."""
    values = ["two  words", 'it\'s "so"', "$(touch x) `touch x` $HOME", "a,b;c|d&", "one\ntwo\n"]
    values += ["", "*", "~", "back\\slash\\n", "%j %USER%", "礼貌", "-n", ":", "a=b"]
    return [f"--config.key{n}={value}" for n, value in enumerate(values)]
