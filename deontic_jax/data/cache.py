"""Where downloads, prepared corpora and other results that can be made again are kept."""

import hashlib
import os
from pathlib import Path

from deontic_jax.data.drafts import drafted
from deontic_jax.paths import user_path

_DIGEST_SIZE = 32


def cache_dir() -> Path:
    """`DEONTIC_CACHE`, or else `deontic_jax` in the user's cache folder. It may not exist yet."""
    if chosen := os.environ.get("DEONTIC_CACHE"):
        return user_path(chosen).absolute()
    xdg = Path(os.environ.get("XDG_CACHE_HOME", ""))
    # The XDG specification has relative paths ignored.
    return (xdg if xdg.is_absolute() else Path.home() / ".cache") / "deontic_jax"


def write_entry(path: Path, content: bytes | memoryview) -> None:
    """Stores the content, and its digest after it. An OSError is the caller's to explain."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with drafted(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.write(hashlib.sha256(content).digest())


def read_entry(path: Path) -> bytes | None:
    """None if it is absent or damaged, so that it is computed again."""
    try:
        with path.open("rb") as file:
            content, digest = file.read(max(path.stat().st_size - _DIGEST_SIZE, 0)), file.read()
    except OSError:
        return None
    return content if hashlib.sha256(content).digest() == digest else None
