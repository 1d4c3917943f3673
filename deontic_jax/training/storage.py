"""Where a workdir's files are: in a folder, or in a bucket that a temporary folder mirrors.

Files are always read and written under `path`: `fetch` comes before reading, `publish` after
writing. Names are relative, with slashes.
"""

import atexit
import contextlib
import errno
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from deontic_jax.data.drafts import drafted, flush
from deontic_jax.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Folder:
    def __init__(self, name: str):
        self.name = name
        self.check: Callable[[], None] = lambda: None  # A lease's veto on changes.

    def __str__(self) -> str:
        return self.name

    @functools.cached_property
    def path(self) -> Path:
        return Path(self.name).expanduser()

    def names(self, folder: str = "") -> list[str]:
        """What a folder holds; nothing, if there is none."""
        with self.explained("read"):
            path = self.path / folder
            return [entry.name for entry in path.iterdir()] if path.is_dir() else []

    def fetch(self, name: str) -> Path:
        """The path of a file or folder, which need not exist."""
        return self.path / name

    def write(self, name: str, lines: Iterable[str]) -> None:
        """A text file, whole or not at all."""
        self.check()
        with (
            self.explained(),
            drafted(self.path / name) as draft,
            draft.open("w", encoding="utf-8") as file,
        ):
            file.writelines(f"{line}\n" for line in lines)
        self._upload(name)

    def publish(self, name: str) -> None:
        """Makes a file, or a folder's files, outlast this machine."""
        self.check()
        self._upload(name)

    def _upload(self, name: str) -> None:
        with self.explained():
            for file in self._files(name):
                flush(file)

    def _files(self, name: str) -> list[Path]:
        return [f for f in (self.path / name, *(self.path / name).rglob("*")) if f.is_file()]

    def forget(self, name: str) -> None:
        """Frees the room that a mirrored copy takes."""

    def remove(self, name: str) -> None:
        self.check()
        with self.explained():
            _delete(self.path / name)

    @contextlib.contextmanager
    def explained(self, action: str = "write to") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot {action} {self}: {error.strerror or error}.{self.advice(error.errno)}"
            ) from error

    def advice(self, code: int | None) -> str:
        """What to do about a system error, if anything is known to help."""
        return " Make room, then run the same command again." if code in _NO_ROOM else ""


class Bucket(Folder):
    @functools.cached_property
    def path(self) -> Path:
        mirror = Path(tempfile.mkdtemp(prefix="deontic-"))
        atexit.register(shutil.rmtree, mirror, ignore_errors=True)
        return mirror

    def advice(self, code: int | None) -> str:
        advice = " Its files pass through TMPDIR: make room there, or set it to another folder."
        return advice if code in _NO_ROOM else ""

    def names(self, folder: str = "") -> list[str]:
        with self.remote(folder) as (files, key):
            try:
                listed = files.ls(key, detail=False)
            except FileNotFoundError:
                return []
        return [name for entry in listed if (name := _below(key, entry))]

    def fetch(self, name: str) -> Path:
        self.forget(name)
        with self.remote(name) as (files, key):
            for entry in files.find(key):
                inner = _below(key, entry)
                # Someone else's object may be named to land outside the mirror.
                if inner is not None and ".." not in inner.split("/") and entry[-1] != "/":
                    target = self.path / name / inner
                    target.parent.mkdir(parents=True, exist_ok=True)
                    files.get_file(entry, str(target))
        return self.path / name

    def _upload(self, name: str) -> None:
        for file in self._files(name):
            with self.remote(file.relative_to(self.path).as_posix()) as (files, key):
                files.put_file(str(file), key)

    def forget(self, name: str) -> None:
        _delete(self.path / name)

    def remove(self, name: str) -> None:
        self.check()
        with self.remote(name) as (files, key):
            for entry in files.find(key):
                if _below(key, entry) is not None:
                    files.rm_file(entry)

    @contextlib.contextmanager
    def remote(self, name: str) -> Iterator[tuple[Any, str]]:
        """The bucket's fsspec file system, and its key for `name`."""
        import fsspec

        try:
            files, root = fsspec.url_to_fs(self.name)
            files.invalidate_cache()
            yield files, f"{root}/{name}".rstrip("/")
        except ImportError as error:
            raise InputError(f"{self} needs the gcs extra: pip install '.[gcs]'.") from error
        except Exception as error:  # The client has many types of its own.
            if isinstance(error, OSError) and (advice := self.advice(error.errno)):
                raise InputError(f"Cannot use {self}: {error.strerror}.{advice}") from error
            raise InputError(
                f"Cannot use {self}: {type(error).__name__}: {error}. Check that the bucket "
                "exists, and that this machine's credentials may read and write it."
            ) from error


def open_storage(name: str | os.PathLike[str]) -> Folder:
    name = os.fspath(name)
    if re.match(r"gs://[^/]", name):
        return Bucket(name.rstrip("/"))
    if re.match(r"[a-z][a-z0-9+]+:/", name):  # `Path` leaves one slash of the two.
        raise InputError(f"Cannot open {name}. Give a folder, or gs://BUCKET/FOLDER as text.")
    return Folder(name)


def _below(key: str, entry: str) -> str | None:
    """The entry's name within `key`: empty for `key` itself, None if it lies outside."""
    return entry[len(key) :].strip("/") if f"{entry}/".startswith(f"{key}/") else None


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
