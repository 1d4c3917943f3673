"""What a process does differently beside an accelerator, with stand-ins for the hardware."""

import os
import subprocess
import sys
import tracemalloc
from unittest import mock

import jax
import numpy as np
import pytest

from deontic_jax.api.training import without_weights
from deontic_jax.cli.allocator import reuse_freed_memory
from deontic_jax.runs.checkpoints import Checkpoints
from deontic_jax.training import hosts
from deontic_jax.training.devices import replicate, to_host
from deontic_jax.training.learner import Learner


def test_a_missing_accelerator_is_an_error_and_not_a_run_on_the_cpu(tmp_path):
    command = [sys.executable, "-m", "deontic_jax", "train", "--config=action", "--workdir=run"]
    hidden = {"JAX_PLATFORMS": "cuda,cpu", "CUDA_VISIBLE_DEVICES": "", "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | hidden, capture_output=True, text=True
    )
    assert done.returncode == 2 and "JAX_PLATFORMS asks for cuda" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("backend", "processes", "is_kept"), [("gpu", 2, False), ("gpu", 1, True), ("tpu", 2, True)]
)
def test_processes_that_autotune_together_use_no_cache(monkeypatch, backend, processes, is_kept):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    monkeypatch.setattr(jax, "process_count", lambda: processes)
    monkeypatch.setattr(hosts, "gather", lambda value: [value])
    try:
        hosts.join()
        assert jax.config.jax_enable_compilation_cache == is_kept
    finally:
        jax.config.update("jax_enable_compilation_cache", True)


@pytest.mark.parametrize(
    ("platforms", "installed", "is_tuned"),
    [
        ("", None, True),
        ("", "jax_plugins", False),
        ("", "libtpu", False),
        ("cpu", "jax_plugins", True),
        ("cuda,cpu", None, False),
        ("tpu,cpu", None, False),
    ],
)
def test_the_allocator_is_tuned_only_for_the_cpu(monkeypatch, platforms, installed, is_tuned):
    monkeypatch.setenv("JAX_PLATFORMS", platforms)
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", "2.36"))
    with (
        mock.patch("importlib.util.find_spec", lambda name: name == installed),
        mock.patch("ctypes.CDLL") as library,
    ):
        reuse_freed_memory()
    assert library().mallopt.called == is_tuned


def test_only_a_view_of_a_device_is_copied_again(monkeypatch):
    array = replicate(np.ones(1000, np.float32))
    assert not np.shares_memory(to_host(array), np.asarray(array))
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")  # Where `asarray` is JAX's copy.
    assert np.shares_memory(to_host(array), np.asarray(array))


def test_saving_makes_no_further_copy(tmp_path):
    checkpoints = Checkpoints(tmp_path, "latest", lambda: None)
    arrays = {"weights": np.zeros(2**24, np.float32), "step": np.int32(3)}
    checkpoints.save(1, {"weights": np.zeros(1)}, {})  # Imports Orbax.
    tracemalloc.start()
    try:
        checkpoints.save(2, arrays, {})
        assert tracemalloc.get_traced_memory()[1] < arrays["weights"].nbytes / 4
    finally:
        tracemalloc.stop()
    np.testing.assert_equal(checkpoints.restore(arrays)[0], arrays)


@pytest.mark.parametrize("is_sharded", [False, True])
def test_only_the_first_host_holds_what_is_saved(configured, monkeypatch, is_sharded):
    config = configured("entailment", {"training.shard_optimizer": is_sharded})
    task = without_weights(config)
    learner = Learner(task, config)
    learner.place(task.initial_params())
    assert jax.tree.map(np.shape, learner.saved()) == jax.tree.map(np.shape, learner.shapes)
    monkeypatch.setattr(hosts, "is_first", lambda: False)
    assert learner.saved() is None
