"""SIGKILL at seeded moments. The option `--kills 20` makes it the long form."""

import json
import re
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

from deontic_jax import InputError, train
from tests.training.runs import assert_identical, start

EVERY = 7


def reached(workdir):
    path = workdir / "metrics.jsonl"
    return max(
        map(int, re.findall(r'"step": (\d+),', path.read_text() if path.exists() else "")),
        default=0,
    )


def is_saving(workdir):
    folders = (workdir / "checkpoints" / kind for kind in ("latest", "best"))
    return any(path.suffix == ".part" for f in folders if f.exists() for path in f.iterdir())


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, "The run ended before it could be killed."
        time.sleep(0.001)


def test_a_run_that_is_killed_again_and_again_ends_bit_identical(
    configured, tiny_nli, tmp_path, request
):
    kills, rng = request.config.getoption("--kills"), np.random.default_rng(0)
    model = shutil.copytree(tiny_nli, tmp_path / "model")
    noisy = json.loads((model / "config.json").read_text()) | {"hidden_dropout_prob": 0.1}
    (model / "config.json").write_text(json.dumps(noisy))
    changes = {
        "model.pretrained": str(model),
        "training.eval_every": EVERY,
        "training.log_every": 2,
    }
    config = configured("entailment", changes | {"training.steps": (2 * kills + 3) * EVERY})
    train(config, tmp_path / "alone")

    workdir, during_saves = tmp_path / "killed", 0
    for life in range(kills):
        step = 2 * life * EVERY + rng.integers(1, 2 * EVERY)
        step = max(step, reached(workdir) + 1)
        process = start(config, workdir, stderr=subprocess.DEVNULL)
        try:
            if life % 7 == 6:  # While it starts.
                time.sleep(rng.uniform(0, 4))
            else:
                wait_for(lambda step=step: reached(workdir) >= step, process)
            if life % 2 == 0 and life % 7 != 6:
                wait_for(lambda: is_saving(workdir), process)
            if life == 1:
                process.send_signal(signal.SIGSTOP)  # Alive, but going nowhere meanwhile.
                with pytest.raises(InputError, match="A live run holds"):
                    train(config, workdir)
            time.sleep(rng.uniform(0, 0.02 if life else 0))
        finally:
            process.kill()
        assert process.wait() == -signal.SIGKILL
        during_saves += is_saving(workdir)
    print(f"{during_saves} of {kills} kills left a half-written checkpoint.")
    assert during_saves

    assert start(config, workdir, stdout=subprocess.DEVNULL).wait() == 0
    assert_identical(workdir, tmp_path / "alone")
