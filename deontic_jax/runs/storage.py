"""The files of a run, a sweep or a report: in a folder, or in a bucket that a folder mirrors.

Files are always read and written under `path`: `fetch` comes before reading, `publish` after
writing. Names are relative, with slashes.
"""

import atexit
import contextlib
import errno
import functools
import json
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from deontic_jax.data.drafts import drafted, flush
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Folder:
    """It may be someone else's, so no change follows a link out of the folder that the user named.

    Attributes:
        root: That folder, which is this one or holds it.
    """

    def __init__(self, name: str, root: "Folder | None" = None):
        self.name, self.root = name, root or self
        self.check: Callable[[], None] = lambda: None  # A lease's veto on changes.

    def __str__(self) -> str:
        return self.name

    @functools.cached_property
    def path(self) -> Path:
        return user_path(self.name)

    @property
    def full_name(self) -> str:
        """The same however the user wrote it."""
        return str(self.path.resolve())

    @property
    def base_name(self) -> str:
        return Path(os.path.normpath(Path(self.name).absolute())).name  # Also of ".", or of a link.

    def name_of(self, *names: str) -> str:
        """Of something in the folder, as the user would write it."""
        return posixpath.join(self.name, *names)

    def inside(self, *names: str) -> "Folder":
        return Folder(self.name_of(*names), self.root)

    def names(self, folder: str = "") -> list[str]:
        """What a folder holds; nothing, if there is none."""
        with self.explained("read"):
            path = self.path / folder
            return [entry.name for entry in path.iterdir()] if path.is_dir() else []

    def fetch(self, name: str) -> Path:
        """The path of a file or folder, which need not exist."""
        return self.path / name

    def read_json(self, name: str) -> dict[str, Any] | None:
        """None if there is no such file."""
        content = self._read(name)
        return None if content is None else _object(content, self.name_of(name))

    def read_jsonl(self, name: str) -> list[dict[str, Any]]:
        """Without a last line that is still being written."""
        lines = (self._read(name) or b"").split(b"\n")
        return [_object(line, self.name_of(name)) for line in lines[:-1]]

    def _read(self, name: str) -> bytes | None:
        with self.explained(f"read {name} in"):
            try:
                path = self.fetch(name)  # As a link to a device or a pipe, it would never end.
                return path.read_bytes() if path.is_file() else None
            except FileNotFoundError:
                return None
            finally:
                self.forget(name)

    def write(self, name: str, lines: Iterable[str]) -> None:
        """A text file, whole or not at all. Makes the folder if need be."""
        self.check()
        self._refuse_link(self.path / name)
        with self.explained():
            self.path.mkdir(parents=True, exist_ok=True)
            with (
                drafted(self.path / name) as draft,
                draft.open("w", encoding="utf-8", errors="backslashreplace") as file,
            ):
                file.writelines(f"{line}\n" for line in lines)
        self._upload(name)

    def write_text(self, name: str, text: str) -> None:
        self.write(name, [text.removesuffix("\n")] if text else [])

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
        self._refuse_link((self.path / name).parent)  # Removing a link itself harms nothing.
        with self.explained():
            _delete(self.path / name)

    def refuse_links(self) -> None:
        """For a writer that goes to `path` itself."""
        for parent, folders, files in os.walk(self.path):
            for link in filter(Path.is_symlink, (Path(parent, name) for name in folders + files)):
                self._refuse_link(link)

    def _refuse_link(self, path: Path) -> None:
        target = Path(os.path.realpath(path))
        if not target.is_relative_to(os.path.realpath(self.root.path)):
            raise InputError(
                f"{path} leads to {target}, and nothing outside {self.root} is changed through a "
                "link. Remove the link, or put a copy in its place."
            )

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

    @property
    def full_name(self) -> str:
        return self.name

    def inside(self, *names: str) -> Folder:
        return Bucket(self.name_of(*names))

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


def _object(content: bytes, name: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(content), dict):
            return found
    raise InputError(f"{name} is damaged: it is not a JSON object. Copy it again.")


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
