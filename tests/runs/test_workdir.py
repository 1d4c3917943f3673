"""What a run may write over, and what it makes last. Nothing here trains."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from deontic_jax import InputError, default_config
from deontic_jax.errors import WorkdirBusy
from deontic_jax.runs import storage
from deontic_jax.runs.workdir import Workdir


def check_free(folder, *names):
    for name in names:
        (folder / name).touch()
    Workdir(folder).check_free_for(default_config("action"), default_config("action"))


def test_another_programs_lock_does_not_make_its_folder_ours(tmp_path):
    with pytest.raises(InputError, match="holds no run"):
        check_free(tmp_path, ".lock", "config.json", "model.safetensors")


def test_a_draft_does_not_take_a_folder(tmp_path):
    check_free(tmp_path, f".{'a' * 32}.part")
    with pytest.raises(InputError, match="holds no run"):
        check_free(tmp_path, ".mine.part")


def test_a_run_without_its_run_json_is_not_begun_again(tmp_path):
    with pytest.raises(InputError, match="lacks run.json"):
        check_free(tmp_path, ".lock", "config.json", "model", "checkpoints")


def test_published_files_reach_the_disk(tmp_path, monkeypatch):
    synced, file = [], tmp_path / "model/tokenizer.json"
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    file.parent.mkdir()
    file.write_text("{}")
    storage.publish(file.parent, file.parent)
    assert synced == [file.stat().st_ino]


def test_a_checkpoint_that_is_replaced_as_it_is_read_gives_way_to_the_new(tmp_path, monkeypatch):
    writer, reader = (Workdir(tmp_path).checkpoints("best") for _ in range(2))
    writer.save(1, {"x": np.ones(2)}, {"step": 1})

    def overtaken():
        step = type(reader).step(reader)
        if step == 1:
            writer.save(2, {"x": np.full(2, 2.0)}, {"step": 2})
        return step

    monkeypatch.setattr(reader, "step", overtaken)
    arrays, record = reader.restore({"x": np.zeros(2)})
    assert (arrays["x"].tolist(), record) == ([2, 2], {"step": 2})


def test_a_step_without_its_record_is_no_checkpoint_and_is_saved_again(tmp_path):
    checkpoints = Workdir(tmp_path).checkpoints("latest")
    checkpoints.save(1, {}, {"step": 1})
    (checkpoints.path / "2/arrays").mkdir(parents=True)
    assert checkpoints.record() == {"step": 1}
    checkpoints.save(2, {}, {"step": 2})
    assert (checkpoints.record(), storage.names(checkpoints.path)) == ({"step": 2}, ["2"])


def test_a_second_run_is_kept_out_and_one_that_never_began_leaves_nothing(tmp_path):
    with Workdir(tmp_path / "run").locked():
        with pytest.raises(WorkdirBusy), Workdir(tmp_path / "run").locked():
            pass
        assert storage.names(tmp_path / "run") == [".lock"]
    assert storage.names(tmp_path) == []


FULL_DISK = """
import resource, sys
import numpy as np
from deontic_jax import InputError
from deontic_jax.runs.workdir import Workdir

rng = np.random.default_rng(0)  # With many arrays, some writes end after Orbax has given up.
arrays = {f"x{i}": rng.random(300_000 if i % 2 else 3000) for i in range(12)}
checkpoints = Workdir(sys.argv[1]).checkpoints("best")
checkpoints.save(1, arrays, {})
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
try:
    checkpoints.save(2, arrays, {})
except InputError as error:
    print(error)
np.testing.assert_equal(checkpoints.restore(arrays)[0], arrays)
"""


def test_a_full_disk_is_one_message_with_its_cause(tmp_path):
    """In a process of its own, since late errors go to a hook that pytest replaces."""
    command = [sys.executable, "-c", FULL_DISK, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(r": File too large\. .* Make room", done.stdout)
    assert "Traceback" not in done.stderr and "Event loop is closed" not in done.stderr
