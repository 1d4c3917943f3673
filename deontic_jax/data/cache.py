"""Where downloads, prepared corpora and other results that can be made again are kept."""

import os
from pathlib import Path

from deontic_jax.paths import user_path


def cache_dir() -> Path:
    """`DEONTIC_CACHE`, or else `deontic_jax` in the user's cache folder. It may not exist yet."""
    if chosen := os.environ.get("DEONTIC_CACHE"):
        return user_path(chosen).absolute()
    xdg = Path(os.environ.get("XDG_CACHE_HOME", ""))
    # The XDG specification has relative paths ignored.
    return (xdg if xdg.is_absolute() else Path.home() / ".cache") / "deontic_jax"
