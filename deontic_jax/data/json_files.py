"""The JSON objects in which a model or a run keeps its settings."""

import contextlib
import json
from pathlib import Path
from typing import Any

from deontic_jax.errors import InputError


def read_json(path: Path) -> dict[str, Any]:
    """A damaged file is the user's to replace, so it raises an InputError."""
    try:
        return json_object(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}. Copy or download it again.") from error


def json_object(content: bytes, path: object) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(content), dict):
            return found
    raise InputError(
        f"Cannot read {path}, which is damaged: it is not a JSON object. Copy or download it again."
    )


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
