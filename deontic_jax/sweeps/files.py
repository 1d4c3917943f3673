"""The JSON and text files of sweeps and reports, in a folder or a bucket."""

import contextlib
import json
import os
import posixpath
from pathlib import Path
from typing import Any

from deontic_jax.errors import InputError
from deontic_jax.training.storage import Bucket, Folder, open_storage


def path_in(folder: Folder, *names: str) -> str:
    return posixpath.join(str(folder), *names)


def inside(folder: Folder, *names: str) -> Folder:
    return open_storage(path_in(folder, *names))


def full_name(folder: Folder) -> str:
    """The same however the user wrote it."""
    return str(folder if isinstance(folder, Bucket) else folder.path.resolve())


def folder_name(folder: Folder) -> str:
    return Path(os.path.normpath(Path(str(folder)).absolute())).name  # Also of ".", or of a link.


def holds(folder: Folder, name: str) -> bool:
    return name in folder.names()


def read_json(folder: Folder, name: str) -> dict[str, Any] | None:
    """None if there is no such file."""
    content = _read(folder, name)
    return None if content is None else _object(content, path_in(folder, name))


def read_lines(folder: Folder, name: str) -> list[dict[str, Any]]:
    """A JSON Lines file, without a last line that is still being written."""
    path, lines = path_in(folder, name), (_read(folder, name) or b"").split(b"\n")
    return [_object(line, path) for line in lines[:-1]]


def write_text(folder: Folder, name: str, text: str) -> None:
    """Makes the folder if need be. No reader sees a part of the file."""
    with folder.explained():
        folder.path.mkdir(parents=True, exist_ok=True)
    text = text.encode(errors="backslashreplace").decode()
    folder.write(name, [text.removesuffix("\n")] if text else [])


def _read(folder: Folder, name: str) -> bytes | None:
    with folder.explained(f"read {name} in"):
        try:
            return folder.fetch(name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        finally:
            folder.forget(name)


def _object(content: bytes, path: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(content), dict):
            return found
    raise InputError(f"{path} is damaged: it is not a JSON object. Copy it again.")
