"""Workdirs in a bucket, with a file system in memory standing in for gs://."""

import errno
import time

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from deontic_jax import InputError, Judge, train
from deontic_jax.errors import WorkdirBusy
from deontic_jax.runs import locks
from deontic_jax.runs.storage import open_storage
from tests.training.runs import assert_identical, run

SHORT = {"training.steps": 9, "training.eval_every": 3, "model.trainable_layers": 1}


@pytest.fixture
def bucket(monkeypatch):
    class StandIn(MemoryFileSystem):
        protocol, store, pseudo_dirs, cachable = "gs", {}, [""], False
        fails_at = None

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix("gs://"))

        def mkdirs(self, path, exist_ok=False):
            """A bucket has no folders."""

        def put_file(self, local, key):
            if StandIn.fails_at and StandIn.fails_at in key:
                raise ConnectionError("the line went dead")
            super().put_file(local, key)

    monkeypatch.setattr(fsspec, "url_to_fs", lambda url: (StandIn(), StandIn._strip_protocol(url)))
    monkeypatch.setattr(locks, "_BEAT_SECONDS", 0.1)
    return StandIn


def assert_busy(name):
    with pytest.raises(WorkdirBusy), locks.locked(open_storage(name)):
        pass


def test_a_run_in_a_bucket_survives_a_stop_and_a_broken_upload(configured, bucket, tmp_path):
    config = configured("entailment", SHORT)
    assert run(config, "gs://b/run", stop_at=1) == 143
    bucket.fails_at = "latest/6/record.json"
    assert "Cannot use gs://b/run: ConnectionError" in run(config, "gs://b/run")
    assert "/b/run/checkpoints/latest/3/record.json" in bucket.store
    bucket.fails_at = None
    train(config, "gs://b/run/")

    bucket().get("/b/run", str(tmp_path / "copy"), recursive=True)
    train(config, tmp_path / "alone")
    assert_identical(tmp_path / "copy", tmp_path / "alone")
    pair = "Never eat cake.", "Ann eats cake."
    assert Judge("gs://b/run")(*pair) == Judge(tmp_path / "alone")(*pair)


def test_a_lease_keeps_a_second_run_out_until_its_holder_is_dead(bucket, monkeypatch):
    monkeypatch.setattr(locks, "_BEATS_TO_LAPSE", 100)
    with locks.locked(open_storage("gs://b/run")):
        assert_busy("gs://b/run")

    monkeypatch.setattr(locks, "_BEATS_TO_LAPSE", 2)
    bucket().pipe("/b/run/.lock", b"a run that was killed")
    with locks.locked(open_storage("gs://b/run")):
        assert b"killed" not in bucket().cat("/b/run/.lock")


def test_a_run_that_lost_its_lease_changes_nothing_more(bucket, monkeypatch):
    storage = open_storage("gs://b/run")
    with locks.locked(storage), pytest.raises(WorkdirBusy):
        monkeypatch.setattr(locks._Lease, "_write", lambda *_: None)  # It sleeps.
        time.sleep(0.05)
        bucket().pipe("/b/run/.lock", b"its successor")
        storage.write("results.json", ["{}"])
    assert list(bucket.store) == ["/b/run/.lock"]


def test_a_disk_without_file_locks_gets_a_lease(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(locks.fcntl, "flock", unsupported)
    monkeypatch.setattr(locks, "_BEAT_SECONDS", 0.1)
    monkeypatch.setattr(locks, "_BEATS_TO_LAPSE", 100)
    with locks.locked(open_storage(tmp_path)):
        assert_busy(tmp_path)


def test_no_object_lands_outside_the_mirror(bucket):
    storage = open_storage("gs://b/run")
    bucket.store["/b/run/model/../../escaped"] = bucket().open("/b/run/model/config.json", "wb")
    bucket().pipe("/b/run/model/config.json", b"{}")
    assert [path.name for path in storage.fetch("model").iterdir()] == ["config.json"]
    assert not (storage.path.parent / "escaped").exists()


@pytest.mark.parametrize("name", ["s3://b/run", "gs:/b/run", "gs://"])
def test_another_address_does_not_become_a_local_folder(name):
    with pytest.raises(InputError, match="gs://BUCKET/FOLDER"):
        open_storage(name)


def test_a_full_mirror_is_not_blamed_on_the_bucket(bucket, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    bucket().pipe("/b/run/run.json", b"{}")
    monkeypatch.setattr(bucket, "get_file", full)
    with pytest.raises(InputError, match="No space left on device. Its files pass through TMPDIR"):
        open_storage("gs://b/run").fetch("run.json")


def test_a_model_in_a_bucket_must_be_a_run(bucket):
    with pytest.raises(InputError, match="gs://b/typo holds no run"):
        Judge("gs://b/typo")
