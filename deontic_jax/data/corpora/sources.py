"""Finding a corpus's files: in the folder named by `DEONTIC_DATA`, or else at the publisher."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from deontic_jax.data.cache import cache_dir
from deontic_jax.data.corpora.download import DownloadError, download
from deontic_jax.data.digests import digest_of
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path


@dataclass(frozen=True)
class CorpusFile:
    """One published file, and the places where a copy of it may lie.

    Attributes:
        patterns: Globs under `DEONTIC_DATA`. The first that matches anything is used. Messages
            name the first of all, so it has no wildcard.
        url: The publisher's address, or None for data that is never downloaded.
        member: The file's name in the archive, when `url` is a zip.
        sha256: What a download must have. A user's own copy may differ.
        root: A folder to look in instead of `DEONTIC_DATA`.
    """

    patterns: tuple[str, ...]
    url: str | None = None
    member: str | None = None
    sha256: str | None = None
    root: Path | None = None

    def find(self) -> list[Path]:
        """The files already on this machine. Empty if there are none; never downloads."""
        if root := self._local_root():
            matches = (sorted(root.glob(pattern)) for pattern in self.patterns)
            return next(filter(None, matches), [])
        if self.url and self._download_path.exists():
            return [self._download_path]
        return []

    def fetch(self) -> list[Path]:
        """The files, downloaded first if need be."""
        found = self.find()
        if self.sha256 and found == [self._download_path] and digest_of(found[0]) != self.sha256:
            found.pop().unlink()  # It was damaged in the cache.
        if found:
            return found
        url = self.download_url()
        if url is None:
            raise InputError(self._absence())
        try:
            download(url, self._download_path, self.member, self.sha256)
        except DownloadError as error:
            raise InputError(
                f"Cannot download {url}: {error}. Try again, or fetch it another way, save "
                f"{self.member or 'it'} as {self.patterns[0]} inside a folder, and set "
                "DEONTIC_DATA to that folder."
            ) from error
        return [self._download_path]

    def download_url(self) -> str | None:
        """The address to fetch from. None if the user keeps this corpus, so releases never mix."""
        return None if self._local_root() else self.url

    def _local_root(self) -> Path | None:
        """`DEONTIC_DATA`, if it has a folder for this corpus."""
        root = self.root or _data_dir()
        folders = {PurePosixPath(pattern).parts[0] for pattern in self.patterns}
        return root if root and any((root / folder).exists() for folder in folders) else None

    @property
    def _download_path(self) -> Path:
        address = hashlib.sha256(f"{self.url} {self.member}".encode()).hexdigest()[:16]
        return cache_dir() / "downloads" / address / PurePosixPath(self.patterns[0]).name

    def _absence(self) -> str:
        root = self.root or _data_dir()
        if root is None:
            return (
                f"{self.patterns[0]} cannot be downloaded. Set DEONTIC_DATA to a folder that "
                "holds it; docs/data.md gives the layout."
            )
        missing = f"{root / self.patterns[0]} does not exist"
        if self.url is None:
            return f"{missing} and cannot be downloaded; docs/data.md says what to put there."
        what = f"{self.member} from {self.url}" if self.member else self.url
        return f"{missing}. Save {what} there, or unset DEONTIC_DATA to have it downloaded."


def _data_dir() -> Path | None:
    if not (chosen := os.environ.get("DEONTIC_DATA")):
        return None
    root = user_path(chosen).absolute()
    if not root.is_dir():
        raise InputError(
            f"DEONTIC_DATA is {chosen}, which is not a folder. Set it to a folder of corpora, "
            "or unset it to have them downloaded."
        )
    return root
