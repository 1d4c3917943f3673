"""Fetching a publisher's file: it arrives whole and checked, or not at all.

pooch downloads it, compares its checksum and moves it into place. The rest is what pooch lacks: it
has no limit on size, follows a redirect to HTTP, keeps a login page where no checksum is known, and
unpacks an archive in place, under the archive's own names.
"""

import functools
import io
import logging
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO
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
    import pooch
    import requests

    logger = pooch.get_logger()  # It prints advice for programmers, through a handler of its own.
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        receive = functools.partial(_receive, member=member)
        pooch.retrieve(url, sha256, target.name, target.parent, downloader=receive)
    except requests.exceptions.SSLError as error:
        raise DownloadError("no secure connection could be made") from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise DownloadError("there is no connection to the server") from error
    except requests.RequestException as error:  # Also a body shorter than its Content-Length.
        raise DownloadError("the transfer broke off") from error
    except OSError as error:
        reason = error.strerror or "Permission denied"  # pooch rewrites that one.
        raise DownloadError(f"it cannot be kept in {target.parent} ({reason})") from error
    except ValueError as error:
        raise DownloadError(f"its SHA-256 is not the expected {sha256}") from error
    finally:
        logger.setLevel(level)


def _receive(url: str, draft: str, _: Any, *, member: str | None) -> None:
    """Fills pooch's temporary file, which takes the target's place only if this returns."""
    import pooch

    get = pooch.HTTPDownloader(
        chunk_size=1 << 20, timeout=_TIMEOUT_SECONDS, hooks={"response": _check_response}
    )
    Path(draft).unlink()  # pooch's file is for its owner alone, and a cache may be shared.
    with _LimitedFile(io.FileIO(draft, "x+")) as file:
        if member is None:
            get(url, file, None)
        else:
            folder = Path(draft).parent
            with _LimitedFile(tempfile.TemporaryFile(buffering=0, dir=folder)) as archive:
                get(url, archive, None)
                _unpack(archive, member, file)
        file.seek(0)
        start = file.read(1024).lstrip().lower()
    if not start:
        raise DownloadError("the server sent an empty file")
    if start.startswith((b"<!doctype html", b"<html")):  # It would spoil every later run.
        raise DownloadError("the server sent a web page in place of the data")


class _LimitedFile(io.BufferedRandom):
    def write(self, chunk: Any) -> int:
        if self.tell() + len(chunk) > MAX_BYTES:
            raise DownloadError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        return super().write(chunk)


def _check_response(response: Any, **_: Any) -> None:
    following = urljoin(response.url, response.headers.get("Location", ""))
    if urlsplit(response.url).scheme == "https" != urlsplit(following).scheme:
        raise DownloadError("the server redirects to an address that is not secure")
    if response.status_code != 200 and not response.is_redirect:
        raise DownloadError(f"the server answered with status {response.status_code}")


def _unpack(archive: BinaryIO, member: str, file: BinaryIO) -> None:
    try:
        with zipfile.ZipFile(archive) as zipped:
            if member not in zipped.namelist():
                raise DownloadError(f"the archive does not hold {member}")
            with zipped.open(member) as packed:  # It compares the CRC at the end.
                shutil.copyfileobj(packed, file)
    # RuntimeError is for a password, or an unknown compression.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DownloadError("it is not an intact zip archive") from error
