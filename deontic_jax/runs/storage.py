"""The files of a run, a sweep or a report, on a disk or in a bucket.

A path on a disk is pathlib's, and one in a bucket is universal-pathlib's. Ask about the latter only
through this module: its own `is_file` and `is_dir` answer False when the network fails, so a run
would begin again over its checkpoints, and its recursive removal reads brackets as a pattern.
"""

import contextlib
import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from deontic_jax.data.drafts import drafted, flush
from deontic_jax.data.json_files import json_object
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path

if TYPE_CHECKING:
    from upath import UPath

AnyPath: TypeAlias = "Path | UPath"


def open_path(name: str | os.PathLike[str]) -> AnyPath:
    """A folder's name, or gs://BUCKET/FOLDER."""
    name = os.fspath(name)
    if re.match(r"gs://[^/]", name):
        from upath import UPath

        return UPath(name.rstrip("/"), use_listings_cache=False)  # Other machines write there too.
    if re.match(r"[a-z][a-z0-9+]+:/", name):  # `Path` leaves one slash of the two.
        raise InputError(f"Cannot open {name}. Give a folder, or gs://BUCKET/FOLDER as text.")
    return user_path(name)


def names(folder: AnyPath) -> list[str]:
    """What a folder holds; nothing, if there is none."""
    with explained(folder, "read"), contextlib.suppress(FileNotFoundError, NotADirectoryError):
        if isinstance(folder, Path):
            return [entry.name for entry in folder.iterdir()]
        listed = _below(folder, folder.fs.ls(folder.path, detail=False))
        return [name.strip("/") for name in listed.values() if name]
    return []


def check_writable(folder: AnyPath) -> None:
    """Refuses a folder on a disk that could not be made or filled. It writes nothing."""
    if isinstance(folder, Path):
        nearest = next(filter(os.path.lexists, (folder, *folder.absolute().parents)))
        if not (os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()):
            raise InputError(
                f"Cannot write {folder}: {nearest} is no folder that you may write to."
            )


def read_bytes(path: AnyPath) -> bytes | None:
    """None if there is no such file."""
    with explained(path, "read"), contextlib.suppress(FileNotFoundError):
        if not isinstance(path, Path):
            return path.fs.cat_file(path.path)
        if path.is_file():  # As a link to a device or a pipe, it would never end.
            return path.read_bytes()
    return None


def read_object(path: AnyPath) -> dict[str, Any] | None:
    """The JSON object in a file, or None if there is no such file."""
    content = read_bytes(path)
    return None if content is None else json_object(content, path)


def read_objects(path: AnyPath) -> list[dict[str, Any]]:
    """The lines of a JSONL file, without a last one that is still being written."""
    return [json_object(line, path) for line in (read_bytes(path) or b"").split(b"\n")[:-1]]


def write_text(root: AnyPath, name: str, text: str) -> None:
    write_bytes(root, name, text.encode("utf-8", "backslashreplace"))


def write_bytes(root: AnyPath, name: str, content: bytes) -> None:
    """Writes a file, whole or not at all, below the folder that the user named."""
    path = root / name
    with explained(path):
        if not isinstance(path, Path):
            path.fs.pipe_file(path.path, content)
            return
        refuse_link(path, root)
        path.parent.mkdir(parents=True, exist_ok=True)
        with drafted(path) as draft:
            draft.write_bytes(content)


def remove(root: AnyPath, name: str) -> None:
    """Removes a file or a folder, if it is there, below the folder that the user named."""
    path = root / name
    with explained(path, "remove"):
        if not isinstance(path, Path):
            for key in _below(path, path.fs.find(path.path)):
                path.fs.rm_file(key)
            return
        refuse_link(path.parent, root)  # Removing a link itself harms nothing.
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


@contextlib.contextmanager
def staged(path: AnyPath) -> Iterator[Path]:
    """Where a library can write `path`: in place on a disk, and in TMPDIR for a bucket."""
    if isinstance(path, Path):
        yield path
    else:
        with tempfile.TemporaryDirectory(prefix="deontic-") as scratch:
            yield Path(scratch, "copy")


@contextlib.contextmanager
def fetched(path: AnyPath) -> Iterator[Path]:
    """Where a library can read the file or folder `path`, which need not exist."""
    with staged(path) as local:
        if not isinstance(path, Path):
            with explained(path, "read"):
                for key, name in _below(path, path.fs.find(path.path)).items():
                    # Someone else's object may be named to land outside the copy.
                    if ".." not in name.split("/") and not key.endswith("/"):
                        target = local / name.lstrip("/")
                        target.parent.mkdir(parents=True, exist_ok=True)
                        path.fs.get_file(key, str(target))
        yield local


def publish(local: Path, path: AnyPath) -> None:
    """Makes the file or folder that was staged for `path` outlast this machine."""
    with explained(path):
        for file in filter(Path.is_file, (local, *local.rglob("*"))):
            if isinstance(path, Path):
                flush(file)
            else:
                path.fs.put_file(str(file), path.joinpath(*file.relative_to(local).parts).path)


def refuse_links(root: AnyPath) -> None:
    """The folder may be someone else's, and libraries that write in it follow links."""
    if isinstance(root, Path):
        for parent, folders, files in os.walk(root):
            for link in filter(Path.is_symlink, (Path(parent, name) for name in folders + files)):
                refuse_link(link, root)


@contextlib.contextmanager
def explained(path: AnyPath, action: str = "write to") -> Iterator[None]:
    """Turns a failure of the disk or the bucket into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # A bucket's client has many types of its own.
        if isinstance(error, OSError) and (isinstance(path, Path) or advice(path, error.errno)):
            cause = f"{error.strerror or error}.{advice(path, error.errno)}"
        elif isinstance(path, Path):
            raise
        elif isinstance(error, ImportError):
            cause = "a bucket needs the gcs extra: pip install '.[gcs]'."
        else:
            cause = (
                f"{type(error).__name__}: {error}. Check that the bucket exists, and that this "
                "machine's credentials may read and write it."
            )
        raise InputError(f"Cannot {action} {path}: {cause}") from error


def advice(path: AnyPath, code: int | None) -> str:
    """What to do if the system's error code means a full disk; otherwise nothing."""
    if code not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return ""
    if isinstance(path, Path):
        return " Make room, then run the same command again."
    return " Its files pass through TMPDIR: make room there, or set it to another folder."


def refuse_link(path: Path, root: AnyPath) -> None:
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(os.path.realpath(str(root))):
        raise InputError(
            f"{path} leads to {target}, and nothing outside {root} is changed through a link. "
            "Remove the link, or put a copy in its place."
        )


def _below(path: "UPath", keys: Iterable[str]) -> dict[str, str]:
    """The keys at or below `path`, with their names from there. A listing may hold others too."""
    prefix = path.path.rstrip("/") + "/"
    return {key: key[len(prefix) :] for key in keys if f"{key}/".startswith(prefix)}
