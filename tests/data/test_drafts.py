import errno
import os
import signal
import subprocess
import sys

import pytest

from deontic_jax.data.drafts import drafted


def make_file(draft):
    draft.write_text("new")


def make_folder(draft):
    (draft / "inner").mkdir(parents=True)
    (draft / "inner" / "file").write_text("new")


def test_a_file_is_replaced_only_at_the_end_and_through_a_link(tmp_path):
    path, link = tmp_path / "file", tmp_path / "link"
    path.write_text("old")
    link.symlink_to(path)
    with drafted(link) as draft:
        make_file(draft)
        assert path.read_text() == "old"
    assert path.read_text() == "new" and link.is_symlink()
    assert sorted(tmp_path.iterdir()) == [path, link]


def test_a_folder_replaces_only_an_empty_one(tmp_path):
    (path := tmp_path / "folder").mkdir()
    with drafted(path) as draft:
        make_folder(draft)
    with pytest.raises(OSError), drafted(path) as draft:
        draft.mkdir()
    assert (path / "inner" / "file").read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("make", [make_file, make_folder, lambda draft: None])
def test_an_interrupted_draft_leaves_nothing(tmp_path, make):
    with pytest.raises(KeyboardInterrupt), drafted(tmp_path / "out") as draft:
        make(draft)
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_disk_that_turns_out_full_costs_nothing(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "file").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"), drafted(path) as draft:
        make_file(draft)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_command_and_leaves_no_draft(tmp_path, number):
    os.mkfifo(tmp_path / "rules.txt")
    (tmp_path / "out.csv").write_text("old")
    command = [sys.executable, "-m", "deontic_jax", "invert", "rules.txt", "--output", "out.csv"]
    before = signal.signal(number, signal.SIG_DFL)  # Under nohup, it would be ignored.
    with subprocess.Popen(command, cwd=tmp_path) as process:
        signal.signal(number, before)
        with (tmp_path / "rules.txt").open("w"):  # Returns once the command reads.
            assert list(tmp_path.glob(".*.part"))
            process.send_signal(number)
        assert process.wait() == -number
    assert not list(tmp_path.glob(".*")) and (tmp_path / "out.csv").read_text() == "old"


def test_a_signal_that_is_handled_or_ignored_stays_so(tmp_path):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with drafted(tmp_path / "out") as draft:
        make_file(draft)
        signal.raise_signal(signal.SIGHUP)
    assert signal.signal(signal.SIGHUP, before) == signal.SIG_IGN
    assert (tmp_path / "out").read_text() == "new"
