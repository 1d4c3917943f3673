"""The JSON objects in which a model or a run keeps its settings."""

import json
from pathlib import Path
from typing import Any

from deontic_jax.errors import InputError


def read_json(path: Path) -> dict[str, Any]:
    """A damaged file is the user's to replace, so it raises an InputError."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path}: {error}. Copy or download it again.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} does not hold a JSON object. Copy or download it again.")
    return content


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
