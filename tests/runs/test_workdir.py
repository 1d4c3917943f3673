"""What a run may write over, and what it makes last. Nothing here trains."""

import os
import resource
import sys

import numpy as np
import pytest

from deontic_jax import InputError, default_config
from deontic_jax.runs.checkpoints import Checkpoints, _ignore_late_replies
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
    Workdir(tmp_path).storage.publish("model")
    assert synced == [file.stat().st_ino]


def test_a_checkpoint_that_is_replaced_as_it_is_read_gives_way_to_the_new(tmp_path, monkeypatch):
    writer, reader = (Workdir(tmp_path).checkpoints("best") for _ in range(2))
    writer.save(1, {"x": np.ones(2)}, {"step": 1})

    def overtaken():
        name = Checkpoints._newest(reader)
        if name.endswith("/1"):
            writer.save(2, {"x": np.full(2, 2.0)}, {"step": 2})
        return name

    monkeypatch.setattr(reader, "_newest", overtaken)
    arrays, record = reader.restore({"x": np.zeros(2)})
    assert (arrays["x"].tolist(), record) == ([2, 2], {"step": 2})


def test_a_full_disk_is_one_message_with_its_cause(tmp_path, caplog, monkeypatch):
    strays = []  # With many arrays, some writes end after Orbax has given up.
    monkeypatch.setattr(sys, "unraisablehook", strays.append)
    _ignore_late_replies.cache_clear()
    rng = np.random.default_rng(0)
    arrays = {f"x{i}": rng.random(300_000 if i % 2 else 3000) for i in range(12)}
    checkpoints = Workdir(tmp_path).checkpoints("best")
    checkpoints.save(1, arrays, {})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        with pytest.raises(InputError, match=r": File too large\. .* Make room"):
            checkpoints.save(2, arrays, {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    checkpoints.restore(arrays)  # The earlier one is whole, and the late writes have time to end.
    assert "Traceback" not in caplog.text and not strays
