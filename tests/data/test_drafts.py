import errno
import os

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
