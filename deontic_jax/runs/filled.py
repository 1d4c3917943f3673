"""A folder that a command fills, and that may also hold the user's own files.

A hidden record lists the digest of each file that the command wrote. Only such a file, unchanged
since, is ever replaced or removed.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from deontic_jax.data.drafts import drafted
from deontic_jax.errors import InputError
from deontic_jax.runs import storage
from deontic_jax.runs.storage import AnyPath


class FilledFolder:
    """Files are named by their path from `root`, which is the folder that the user named.

    Attributes:
        is_recorded: False until a command has kept a record here.
        note: What the last `fill` asked to have remembered.
    """

    def __init__(self, root: AnyPath, record: str):
        self._root, self._record = root, record
        stored = storage.read_object(root / record) or {}
        self.is_recorded, self.note = bool(stored), stored.get("note")
        self._digests: dict[str, list[str]] = stored.get("files", {})
        listed = self._digests.values() if isinstance(self._digests, dict) else [None]
        if not all(isinstance(digests, list) for digests in listed):
            raise InputError(f"{root / record} is damaged. Name a new folder.")

    def foreign(self, texts: Mapping[str, str | None]) -> list[str]:
        """The names under which something lies that is neither ours nor the text that is due."""
        names = []
        for name, text in texts.items():
            path = self._root / name
            if isinstance(path, Path):
                storage.refuse_link(path, self._root)
            if (content := storage.read_bytes(path)) is None or _is_link(path):
                is_foreign = isinstance(path, Path) and os.path.lexists(path)
            else:
                is_due = text is not None and content == _encoded(text)
                is_foreign = not (is_due or _digest(content) in self._digests.get(name, ()))
            if is_foreign:
                names.append(name)
        return names

    def adopt(self, names: Collection[str]) -> None:
        """Lets `fill` replace these files, of which the caller has kept copies."""
        for name in names:
            if (content := storage.read_bytes(self._root / name)) is not None:
                self._digests[name] = [_digest(content)]

    def fill(self, texts: Mapping[str, str], stale: Collection[str] = (), note: Any = None) -> None:
        """Writes `texts` and removes `stale`, or refuses before it changes anything.

        A kill leaves some old files or some new ones, but never both. The record then says that
        the folder is not `whole`, and lets the next `fill` replace either kind.
        """
        if foreign := self.foreign({**dict.fromkeys(stale), **texts}):
            more = f" (and {len(foreign) - 1} more there)" if foreign[1:] else ""
            cause = "has changed since it was written"
            if foreign[0] not in self._digests:
                cause = "is not on record as written by this command"
            raise InputError(
                f"{self._root / foreign[0]}{more} {cause}, and would be lost. "
                "Move it away, or name another folder."
            )
        contents = {name: _encoded(text) for name, text in texts.items()}
        new = {name: [_digest(content)] for name, content in contents.items()}
        old = self._digests
        with storage.explained(self._root), contextlib.ExitStack() as drafts:
            for name, content in contents.items():  # So a full disk shows while the old are there.
                if isinstance(path := self._root / name, Path):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    drafts.enter_context(drafted(path)).write_bytes(content)
            either = {name: old.get(name, []) + new.get(name, []) for name in old | new}
            self._write_record(either, self.note, whole=False)
            for name in (*stale, *texts):
                storage.remove(self._root, name)
        if not isinstance(self._root, Path):
            for name, content in contents.items():
                storage.write_bytes(self._root, name, content)
        kept = {name: digests for name, digests in old.items() if name not in stale}
        self._write_record(kept | new, note, whole=True)

    def _write_record(self, digests: dict[str, list[str]], note: Any, *, whole: bool) -> None:
        record = {"whole": whole, "note": note, "files": digests}
        storage.write_text(self._root, self._record, json.dumps(record, indent=1) + "\n")
        self.is_recorded, self.note, self._digests = True, note, digests


def _is_link(path: AnyPath) -> bool:
    return isinstance(path, Path) and path.is_symlink()


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
