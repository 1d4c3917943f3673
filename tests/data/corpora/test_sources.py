import dataclasses
import hashlib
import io
import socket
import zipfile

import pooch
import pytest
import requests

from deontic_jax.data.cache import cache_dir
from deontic_jax.data.corpora import CORPORA, download
from deontic_jax.data.corpora.sources import CorpusFile
from deontic_jax.errors import InputError

ROWS = b"norm\nBe kind.\n"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def files_under(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def served(publisher, body, member=None):
    if body is not None:
        publisher.files["/file"] = body
    return CorpusFile(("rules/all.csv",), f"{publisher.url}/file", member)


def test_a_file_is_downloaded_once_and_only_on_request(publisher):
    source = served(publisher, ROWS)
    assert source.find() == [] and publisher.requests == []
    [path] = source.fetch()
    assert path.read_bytes() == ROWS and path.name == "all.csv"
    assert source.fetch() == [path] and publisher.requests == ["/file"]


def test_a_download_is_silent_and_as_readable_as_any_new_file(publisher, tmp_path, monkeypatch):
    printed = io.StringIO()
    monkeypatch.setattr(pooch.get_logger().handlers[0], "stream", printed)
    [path] = served(publisher, ROWS).fetch()
    (tmp_path / "new").touch()
    assert path.stat().st_mode == (tmp_path / "new").stat().st_mode
    assert not printed.getvalue()


def test_only_the_named_member_is_unpacked(publisher, tmp_path):
    members = {"../../../stray": b"x", str(tmp_path / "absolute"): b"x", "r/all.csv": ROWS}
    [path] = served(publisher, zipped(members), "r/all.csv").fetch()
    assert path.read_bytes() == ROWS
    assert files_under(tmp_path) == [path]


@pytest.mark.parametrize(
    ("body", "member", "cause"),
    [
        (None, None, "status 404"),
        (b"", None, "empty file"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", None, "web page"),
        (ROWS, "all.csv", "not an intact zip"),
        (zipped({"all.csv": ROWS}).replace(b"kind", b"rude"), "all.csv", "not an intact zip"),
        (zipped({"other.csv": ROWS}), "all.csv", "does not hold all.csv"),
    ],
    ids=["missing", "empty", "login page", "no zip", "bad crc", "no member"],
)
def test_a_bad_download_is_refused_and_leaves_nothing(publisher, tmp_path, body, member, cause):
    with pytest.raises(InputError, match=f"{cause}.*DEONTIC_DATA"):
        served(publisher, body, member).fetch()
    assert files_under(tmp_path) == []


def test_a_download_must_have_its_checksum(publisher, tmp_path):
    source = served(publisher, ROWS.upper())
    source = dataclasses.replace(source, sha256=hashlib.sha256(ROWS).hexdigest())
    with pytest.raises(InputError, match="its SHA-256 is .*DEONTIC_DATA"):
        source.fetch()
    assert files_under(tmp_path) == []
    publisher.files["/file"] = ROWS
    assert source.fetch()[0].read_bytes() == ROWS


def test_the_checksums_are_those_of_the_files_that_were_measured(real_data):
    sources = {s for corpus in CORPORA.values() for split in corpus.splits.values() for s in split}
    for source in filter(lambda source: source.sha256, sources):
        for path in source.find():
            assert hashlib.sha256(path.read_bytes()).hexdigest() == source.sha256


def test_no_redirect_leaves_https(monkeypatch, tmp_path):
    asked = []

    def send(adapter, request, **_):  # In place of the connection.
        asked.append(request.url)
        response = requests.Response()
        response.request, response.url, response.raw = request, request.url, io.BytesIO()
        response.status_code, response.headers["Location"] = 302, "http://127.0.0.1/file"
        return response

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send)
    with pytest.raises(download.DownloadError, match="not secure"):
        download.download("https://127.0.0.1/file", tmp_path / "file")
    assert asked == ["https://127.0.0.1/file"]


def test_a_cache_that_cannot_be_written_is_named(publisher, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match="cannot be kept in .*cache"):
        served(publisher, ROWS).fetch()


def test_a_broken_transfer_is_not_kept(publisher):
    source = served(publisher, ROWS)
    publisher.withheld = 5
    with pytest.raises(InputError, match="broke off"):
        source.fetch()
    publisher.withheld = 0
    assert source.fetch()[0].read_bytes() == ROWS


def test_size_is_limited_packed_and_unpacked(publisher, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 1000)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("all.csv", ROWS * 100)
    assert buffer.tell() < 1000
    for body, member in [(ROWS * 100, None), (buffer.getvalue(), "all.csv")]:
        with pytest.raises(InputError, match="larger than the limit"):
            served(publisher, body, member).fetch()


def test_no_connection_says_what_to_do(publisher):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # Ours, but not listening.
        source = CorpusFile(("rules/all.csv",), f"http://127.0.0.1:{deaf.getsockname()[1]}/file")
        with pytest.raises(InputError, match="no connection.*rules/all.csv.*DEONTIC_DATA"):
            source.fetch()


def test_a_local_corpus_is_never_completed_by_a_download(publisher, put):
    source = served(publisher, ROWS)
    put("rules/other.csv", "norm")
    with pytest.raises(InputError, match="all.csv does not exist. Save http"):
        source.fetch()
    path = put("rules/all.csv", "norm")
    assert source.fetch() == [path] and publisher.requests == []


def test_a_corpus_that_the_local_folder_lacks_is_downloaded(publisher, put):
    put("another_corpus/all.csv", "norm")
    assert served(publisher, ROWS).fetch()[0].read_bytes() == ROWS


def test_a_mistyped_data_folder_is_refused(publisher, monkeypatch, tmp_path):
    monkeypatch.setenv("DEONTIC_DATA", str(tmp_path / "tpyo"))
    with pytest.raises(InputError, match="tpyo, which is not a folder"):
        served(publisher, ROWS).fetch()


def test_the_cache_follows_the_environment(monkeypatch, tmp_path):
    monkeypatch.delenv("DEONTIC_CACHE", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert cache_dir() == tmp_path / ".cache/deontic_jax"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert cache_dir() == tmp_path / "xdg/deontic_jax"
    monkeypatch.setenv("DEONTIC_CACHE", "~/mine")
    assert cache_dir() == tmp_path / "mine"
