"""Digests, by which a damaged or changed file is told from the one that was written."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from deontic_jax.data.json_files import read_json, write_json

DIGESTS = "digests.json"


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_digest(values: Iterable[Any]) -> str:
    """Of JSON values."""
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value, sort_keys=True).encode() + b"\n")
    return digest.hexdigest()[:16]


def folder_digests(folder: Path) -> dict[str, str]:
    """Of every file below it, by its path from there."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder).as_posix(): digest_of(p) for p in files if p.name != DIGESTS}


def seal(folder: Path) -> None:
    """Lists the digests of a folder's files in it."""
    write_json(folder / DIGESTS, folder_digests(folder))


def damaged_in(folder: Path, digests: Mapping[str, Any] | None = None) -> str | None:
    """The first file that is missing or not as `digests`, or else the folder's seal, has it."""
    if digests is None:
        digests = read_json(folder / DIGESTS) if (folder / DIGESTS).is_file() else {}
    # The list may be someone else's, so no name in it is opened unless the folder has it.
    present = {p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()}
    for name, digest in digests.items():
        if name not in present or digest_of(folder / name) != digest:
            return name
    return None
