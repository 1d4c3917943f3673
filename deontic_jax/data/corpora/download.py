"""Fetching a publisher's file: it arrives whole and checked, or not at all."""

import hashlib
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

MAX_BYTES = 2 * 1024**3  # Several times the largest corpus, packed or unpacked.
_TIMEOUT_SECONDS = (5, 60)  # To connect, and between two chunks.


class DownloadError(Exception):
    """The cause of a failed download, as a clause. The caller knows what to advise."""


def download(url: str, target: Path, member: str | None = None, sha256: str | None = None) -> None:
    """Saves `url` as `target`; or, given `member`, that one file of the zip archive at `url`.

    No name from an archive is ever used as a path, so it cannot write anywhere but `target`.
    `sha256` is that of the saved file.
    """
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
            received = Path(folder, "received")
            _receive(url, received)
            if member is not None:
                archive, received = received, Path(folder, "unpacked")
                _unpack(archive, member, received)
            _check_content(received, sha256)
            received.replace(target)
    except OSError as error:
        raise DownloadError(f"it cannot be kept in {target.parent} ({error.strerror})") from error


def _receive(url: str, path: Path) -> None:
    import requests

    hooks = {"response": _refuse_downgrade}
    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS, hooks=hooks) as response:
            if response.status_code != 200:
                raise DownloadError(f"the server answered with status {response.status_code}")
            with path.open("wb") as file:
                for chunk in response.iter_content(1 << 20):
                    file.write(chunk)
                    _check_size(file.tell())
    except requests.exceptions.SSLError as error:
        raise DownloadError("no secure connection could be made") from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise DownloadError("there is no connection to the server") from error
    except requests.RequestException as error:  # Also a body shorter than its Content-Length.
        raise DownloadError("the transfer broke off") from error


def _refuse_downgrade(response: Any, **_: Any) -> None:
    following = urljoin(response.url, response.headers.get("Location", ""))
    if urlsplit(response.url).scheme == "https" != urlsplit(following).scheme:
        raise DownloadError("the server redirects to an address that is not secure")


def _unpack(archive: Path, member: str, path: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as zipped:
            if member not in zipped.namelist():
                raise DownloadError(f"the archive does not hold {member}")
            # zipfile reads no more than the declared size, and then compares the CRC.
            _check_size(zipped.getinfo(member).file_size)
            with zipped.open(member) as packed, path.open("wb") as file:
                shutil.copyfileobj(packed, file)
    # RuntimeError is for a password, or an unknown compression.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DownloadError("it is not an intact zip archive") from error


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DownloadError(f"it is larger than the limit of {MAX_BYTES:,} bytes")


def _check_content(path: Path, sha256: str | None) -> None:
    """Keeps a proxy's login page out of the cache, where it would spoil every later run."""
    with path.open("rb") as file:
        start = file.read(1024).lstrip().lower()
        file.seek(0)
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if not start:
        raise DownloadError("the server sent an empty file")
    if start.startswith((b"<!doctype html", b"<html")):
        raise DownloadError("the server sent a web page in place of the data")
    if sha256 not in (None, found):
        raise DownloadError(f"its SHA-256 is {found}, not the expected {sha256}")
