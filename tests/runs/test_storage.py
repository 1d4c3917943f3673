"""Workdirs in a bucket, with a file system in memory standing in for gs://."""

import errno
import fcntl
import importlib
import sys

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from deontic_jax import InputError, Judge, train
from deontic_jax.errors import WorkdirBusy
from deontic_jax.runs import locks, storage
from deontic_jax.runs.workdir import Workdir
from tests.training.runs import assert_identical, run

SHORT = {"training.steps": 9, "training.eval_every": 3, "model.trainable_layers": 1}


@pytest.fixture
def bucket(monkeypatch):
    class StandIn(MemoryFileSystem):
        protocol, store, pseudo_dirs, cachable = "gs", {}, [""], False
        root_marker, fails_at = "", None  # As in gcsfs, a key begins with its bucket's name.

        @classmethod
        def _strip_protocol(cls, path):
            return path.removeprefix("gs://").rstrip("/")

        def mkdirs(self, path, exist_ok=False):
            """A bucket has no folders."""

        def put_file(self, local, key):
            if StandIn.fails_at and StandIn.fails_at in key:
                raise ConnectionError("the line went dead")
            super().put_file(local, key)

    monkeypatch.setitem(sys.modules, "gcsfs", None)  # So that nothing can reach a real bucket.
    monkeypatch.setattr(importlib.import_module("fsspec.registry"), "registry", {"gs": StandIn})
    monkeypatch.setattr(locks, "BEAT_SECONDS", 0.1)
    return StandIn


def assert_busy(name):
    with pytest.raises(WorkdirBusy), Workdir(name).locked():
        pass


def test_a_run_in_a_bucket_survives_a_stop_and_a_broken_upload(configured, bucket, tmp_path):
    config = configured("entailment", SHORT)
    assert run(config, "gs://b/run", stop_at=1) == 143
    bucket.fails_at = "latest/6/record.json"
    assert "gs://b/run/checkpoints/latest/6/record.json: ConnectionError" in run(
        config, "gs://b/run"
    )
    assert "b/run/checkpoints/latest/3/record.json" in bucket.store
    bucket.fails_at = None
    train(config, "gs://b/run/")

    bucket().get("b/run", str(tmp_path / "copy"), recursive=True)
    train(config, tmp_path / "alone")
    assert_identical(tmp_path / "copy", tmp_path / "alone")
    pair = "Never eat cake.", "Ann eats cake."
    assert Judge("gs://b/run")(*pair) == Judge(tmp_path / "alone")(*pair)


def test_a_lease_keeps_a_second_run_out_until_its_holder_is_dead(bucket, monkeypatch):
    monkeypatch.setattr(locks, "BEATS_TO_LAPSE", 100)
    with Workdir("gs://b/run").locked():
        assert_busy("gs://b/run")

    monkeypatch.setattr(locks, "BEATS_TO_LAPSE", 2)
    bucket().pipe("b/run/.lock", b"a run that was killed")
    with Workdir("gs://b/run").locked():
        assert b"killed" not in bucket().cat("b/run/.lock")


def test_a_run_that_lost_its_lease_changes_nothing_more(bucket, monkeypatch):
    monkeypatch.setattr(locks, "BEAT_SECONDS", 1000)  # It sleeps through every beat.
    monkeypatch.setattr(locks.time, "sleep", lambda seconds: None)
    workdir = Workdir("gs://b/run")
    with workdir.locked():
        bucket().pipe("b/run/.lock", b"its successor")
        with pytest.raises(WorkdirBusy):
            workdir.finish({}, [])
        with pytest.raises(WorkdirBusy):
            workdir.checkpoints("best").save(1, {}, {})
    assert list(bucket.store) == ["b/run/.lock"]
    assert bucket().cat("b/run/.lock") == b"its successor"


def test_a_disk_without_file_locks_gets_a_lease(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    monkeypatch.setattr(locks, "BEAT_SECONDS", 0.1)
    monkeypatch.setattr(locks, "BEATS_TO_LAPSE", 100)
    with Workdir(tmp_path).locked():
        assert_busy(tmp_path)


def test_no_object_lands_outside_the_local_copy(bucket):
    bucket.store["b/run/model/../../escaped"] = bucket().open("b/run/model/config.json", "wb")
    bucket().pipe("b/run/model/config.json", b"{}")
    with storage.fetched(storage.open_path("gs://b/run/model")) as folder:
        assert [path.name for path in folder.iterdir()] == ["config.json"]
        assert not (folder.parents[1] / "escaped").exists()


def test_a_failing_network_is_not_taken_for_an_empty_workdir(bucket, monkeypatch):
    def dead(*_, **__):
        raise ConnectionError("the line went dead")

    for call in ("info", "ls", "cat_file"):
        monkeypatch.setattr(bucket, call, dead)
    workdir = Workdir("gs://b/run")
    for question in (workdir.holds_run, workdir.checkpoints("latest").step):
        with pytest.raises(InputError, match="the line went dead"):
            question()


def test_a_name_is_no_pattern_and_no_prefix(bucket):
    keys = ["b/run1/old/x", "b/run[1]/older", "b/run[1]/old/x"]
    for key in keys:
        bucket().pipe_file(key, b"")
    storage.remove(storage.open_path("gs://b/run[1]"), "old")
    assert list(bucket.store) == keys[:2]


@pytest.mark.parametrize("name", ["s3://b/run", "gs:/b/run", "gs://"])
def test_another_address_does_not_become_a_local_folder(name):
    with pytest.raises(InputError, match="gs://BUCKET/FOLDER"):
        Workdir(name)


def test_a_full_temporary_folder_is_not_blamed_on_the_bucket(bucket, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    bucket().pipe("b/run/model/config.json", b"{}")
    monkeypatch.setattr(bucket, "get_file", full)
    with pytest.raises(InputError, match="No space left on device. Its files pass through TMPDIR"):
        Workdir("gs://b/run").model_files()


def test_a_model_in_a_bucket_must_be_a_run(bucket):
    with pytest.raises(InputError, match="gs://b/typo holds no run"):
        Judge("gs://b/typo")
