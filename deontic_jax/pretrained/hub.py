"""The files of a model, in a local folder or on the Hugging Face hub."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from deontic_jax.errors import InputError
from deontic_jax.paths import user_path


class ModelFiles:
    """Finds a model's files by name. The network is used only for what the cache lacks."""

    def __init__(self, name: str | os.PathLike[str]):
        self.name = os.fspath(name)
        folder = user_path(self.name)
        self.is_local = folder.is_dir()
        if not self.is_local and (folder.exists() or self.name.startswith(("/", ".", "~"))):
            raise InputError(
                f"The model {self.name} is not a folder. "
                "Give a hub id, a Hugging Face model folder, a run's workdir or an export."
            )
        config = folder / "config.json" if self.is_local else self._fetch("config.json", "main")
        if config is None or not config.is_file():
            raise InputError(
                f"{self.name} has no config.json, so it is not a run's workdir, an export or a "
                "Hugging Face model. Give one of those, or make one with `deontic train`."
            )
        self._folder = config.parent
        # The raw file: transformers' config classes overwrite some of its values.
        self.config: dict[str, Any] = read_json(config)

    def find(self, filename: str) -> Path | None:
        """The path of one of the model's files, or None if it has no such file."""
        if self.is_local:
            path = self._folder / filename
            return path if path.is_file() else None
        # A snapshot's folder is named after its commit, so all files come from one revision.
        return self._fetch(filename, revision=self._folder.name)

    def require(self, filename: str) -> Path:
        """The path of a file that the model cannot do without."""
        if path := self.find(filename):
            return path
        raise InputError(f"{self.name} lacks {filename}. Copy the whole folder again.")

    def save_config(self, folder: Path) -> None:
        write_json(folder / "config.json", self.config)

    def _fetch(self, filename: str, revision: str) -> Path | None:
        import huggingface_hub as hub
        from huggingface_hub import errors

        try:
            cached = hub.try_to_load_from_cache(self.name, filename, revision=revision)
            if cached is not None:  # A path, or the cache's mark for a file known to be absent.
                return Path(cached) if isinstance(cached, str) else None
            with _without_telemetry():
                checksum = None
                # Unlike a download, which retries aloud for half a minute, this asks once.
                with contextlib.suppress(errors.RemoteEntryNotFoundError):  # The download marks it.
                    url = hub.hf_hub_url(self.name, filename, revision=revision)
                    checksum = hub.get_hf_file_metadata(url).etag
                path = Path(hub.hf_hub_download(self.name, filename, revision=revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:  # The client lets its HTTP library's own errors through.
            if revision != "main" and _status(error) == 404:  # A mirror may give no reason.
                return None
            raise InputError(self._explain(error, filename)) from error
        if not _matches(path, checksum or ""):  # Over HTTP, the client compares only the size.
            for kept in (path.resolve(), path):
                kept.unlink(missing_ok=True)
            raise InputError(
                f"{filename} of {self.name} arrived with another checksum than the hub lists, and "
                "was removed. Try again, and check any proxy and HF_ENDPOINT."
            )
        return path

    def _explain(self, error: Exception, filename: str) -> str:
        from huggingface_hub.errors import HFValidationError

        if isinstance(error, HFValidationError) or _status(error) in (401, 403, 404):
            return (
                f"Unknown model {self.name!r}: it is no folder here, and the Hugging Face hub does "
                "not serve it. Check the spelling (owner/name); a private or gated model needs "
                "HF_TOKEN."
            )
        if isinstance(error, OSError) and error.errno:
            return (
                f"Cannot store {filename} of {self.name}: {error.strerror}. "
                "Set HF_HOME to a folder that is writable and has room."
            )
        return (
            f"Cannot download {filename} of {self.name}: it is no folder here, and the Hugging "
            "Face hub is out of reach. Check the name, the network and HF_HUB_OFFLINE, or copy the "
            "model here and give its folder."
        )


@contextlib.contextmanager
def _without_telemetry() -> Iterator[None]:
    """The client reads its variable only once, at an import that may not have been ours."""
    from huggingface_hub import constants

    before, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = before


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _matches(path: Path, etag: str) -> bool:
    """The hub tags a large file with its SHA-256, and any other with its id in git."""
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", etag):  # A mirror's tag may be no checksum.
        return True
    algorithm = "sha1" if len(etag) == 40 else "sha256"
    digests = hashlib.new(algorithm), hashlib.new(algorithm, b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            for digest in digests:
                digest.update(chunk)
    return any(digest.hexdigest() == etag for digest in digests)


def import_transformers() -> ModuleType:
    """It takes seconds, so call this late."""
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")  # Its notice about PyTorch.
    import transformers

    return transformers


def read_json(path: Path) -> dict[str, Any]:
    """A JSON object that a model or a run keeps; a damaged one is the user's to replace."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path}: {error}. Copy or download it again.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} does not hold a JSON object. Copy or download it again.")
    return content


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
