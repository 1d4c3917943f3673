"""Paths as users type them."""

import os
from pathlib import Path


def user_path(name: str | os.PathLike[str]) -> Path:
    """With a leading ~ expanded. `Path.expanduser` would raise for a file such as ~$survey.xlsx."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
