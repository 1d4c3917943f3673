"""A folder of JSON files, on this machine or in a bucket."""

import contextlib
import json
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from deontic_jax.data.drafts import drafted
from deontic_jax.errors import InputError


class Folder:
    """Its `str` is the path or URL as the user gave it."""

    def __init__(self, url: str | os.PathLike[str]):
        self._url = os.fspath(url)
        try:  # Other workers write here too, so no listing may be remembered.
            self._files, self._path = fsspec.core.url_to_fs(self._url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError(f"Cannot open {self._url}: {error}") from error
        self.name = posixpath.basename(self._path.rstrip("/"))

    def __str__(self) -> str:
        return self._url

    def __truediv__(self, name: str) -> "Folder":
        return Folder(posixpath.join(self._url, name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Folder) and hash(self) == hash(other)

    def __hash__(self) -> int:
        return hash(self._files.unstrip_protocol(self._path))

    def has(self, name: str) -> bool:
        with self._explained("read", name) as path:
            return self._files.exists(path)

    def read_json(self, name: str) -> dict[str, Any] | None:
        """None if there is no such file."""
        content = self._read(name)
        return None if content is None else self._object(content, name)

    def read_lines(self, name: str) -> list[dict[str, Any]]:
        """A JSON Lines file, without a last line that is still being written."""
        return [self._object(line, name) for line in (self._read(name) or b"").split(b"\n")[:-1]]

    def write(self, name: str, text: str) -> None:
        """No reader sees a part of the file."""
        content = text.encode(errors="backslashreplace")
        with self._explained("write", name) as path:
            if not isinstance(self._files, LocalFileSystem):
                self._files.pipe_file(path, content)  # A bucket shows only whole objects.
                return
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with drafted(Path(path)) as draft:
                draft.write_bytes(content)

    def remove(self, name: str) -> None:
        """Removes a file or a tree, unless it is gone or another worker is removing it."""
        with self._explained("remove", name) as path, contextlib.suppress(FileNotFoundError):
            if self._files.exists(path):
                self._files.rm(path, recursive=True)

    def _read(self, name: str) -> bytes | None:
        with self._explained("read", name) as path:
            try:
                return self._files.cat_file(path)
            except (FileNotFoundError, NotADirectoryError):
                return None

    def _object(self, content: bytes, name: str) -> dict[str, Any]:
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(content), dict):
                return found
        raise InputError(f"{self / name} is damaged: it is not a JSON object. Copy it again.")

    @contextlib.contextmanager
    def _explained(self, verb: str, name: str) -> Iterator[str]:
        try:
            yield posixpath.join(self._path, name)
        except Exception as error:  # A bucket's client has errors of its own.
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"Cannot {verb} {self / name}: {cause}. Check the path and your rights to it."
            ) from error
