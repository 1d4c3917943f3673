"""The files of a model, in a local folder or on the Hugging Face hub.

huggingface_hub downloads and caches them, and knows when it is offline. It would retry a dead
network for half a minute and keep a file with a wrong checksum, so we ask for the checksum first.
"""

import contextlib
import hashlib
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub as hub

from deontic_jax.data.json_files import read_json, write_json
from deontic_jax.errors import InputError
from deontic_jax.paths import protect, user_path

log = logging.getLogger(__name__)

# OWNER/NAME, and perhaps @REVISION: a branch, a tag or a commit.
HUB_ID = re.compile(r"\w[\w.-]*(/[\w.-]+)?(@\w[\w.+-]*(/\w[\w.+-]*)*)?")

# The judge's two models.
SHORT_NAMES = {
    "base": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "large": "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
}


def full_name(name: str) -> str:
    """The hub id behind a short name, unless a folder that is no workdir has that name."""
    short, at, revision = name.partition("@")
    is_short = short in SHORT_NAMES and (Path(name, "run.json").exists() or not Path(name).is_dir())
    return SHORT_NAMES[short] + at + revision if is_short else name


class ModelFiles:
    """Finds a model's files by name. The network is used only for what the cache lacks."""

    def __init__(self, name: str | os.PathLike[str]):
        self.name = os.fspath(name)
        self._repo, _, revision = full_name(self.name).partition("@")
        self._no_answer: InputError | None = None  # Once the hub has failed, it is not asked again.
        folder = user_path(self.name)
        self.is_local = folder.is_dir()
        config: Path | None = folder / "config.json"
        if not self.is_local:
            if folder.exists() or self.name.startswith(("/", ".", "~")):
                raise InputError(
                    f"The model {self.name} is not a folder. "
                    "Give a hub id, a Hugging Face model folder, a run's workdir or an export."
                )
            config = self._fetch("config.json", revision or "main")
        if config is None or not config.is_file():
            raise InputError(
                f"{self.name} has no config.json, so it is not a run's workdir, an export or a "
                "Hugging Face model. Give one of those, or make one with `deontic train`."
            )
        self._folder = config.parent
        # The raw file: transformers' config classes overwrite some of its values.
        self.config: dict[str, Any] = read_json(config)

    def find(self, *filenames: str, surely: bool = False) -> Path | None:
        """One of these files, or None if the model has none. One that is on disk comes first.

        Without the hub, a file that is not in the cache counts as absent, unless that must be
        known `surely` because a default would silently take the file's place.
        """
        for filename in filenames:
            if (self._folder / filename).is_file():
                protect([self._folder / filename])  # Native code reads it, unseen by Python.
                return self._folder / filename
        if self.is_local or (self._no_answer and not surely):
            return None
        # A snapshot's folder is named after its commit, so all files come from one revision.
        commit = self._folder.name
        listed = _listed_files(self._repo, commit)
        candidates = [name for name in filenames if listed is None or name in listed]
        try:
            return next(filter(None, (self._fetch(name, commit) for name in candidates)), None)
        except _NoAnswer as error:
            if listed is not None or surely:
                raise
            # Nothing tells a file that the model lacks from one that was never downloaded.
            self._no_answer = error
            log.warning(
                "The hub gave no answer, so the cache of %s is used as it stands.", self.name
            )
            return None

    def require(self, *filenames: str, otherwise: str = "") -> Path:
        """As `find`, for what the model cannot do without. `otherwise` is the error's message."""
        if path := self.find(*filenames):
            return path
        lack = otherwise or f"{self.name} lacks {filenames[0]}. Copy the whole folder again."
        raise self._no_answer or InputError(lack)

    def save_config(self, folder: Path) -> None:
        write_json(folder / "config.json", self.config)

    def _fetch(self, filename: str, revision: str) -> Path | None:
        """From the cache or else the hub; None if the model has no such file."""
        from huggingface_hub import errors

        try:
            if not HUB_ID.fullmatch(self.name):
                raise errors.HFValidationError(self.name)
            cached = hub.try_to_load_from_cache(self._repo, filename, revision=revision)
            if cached is not None:  # A path, or the cache's mark for a file known to be absent.
                return Path(cached) if isinstance(cached, str) else None
            checksum = ""
            # The download that follows marks an absent file in the cache.
            with _without_telemetry(), contextlib.suppress(errors.RemoteEntryNotFoundError):
                url = hub.hf_hub_url(self._repo, filename, revision=revision)
                checksum = hub.get_hf_file_metadata(url).etag or ""
        except Exception as error:  # The client lets its HTTP library's own errors through.
            if filename != "config.json" and _status(error) == 404:  # A mirror may give no reason.
                return None
            raise _NoAnswer(self._explain(error, filename)) from error
        return self._download(filename, revision, checksum)

    def _download(self, filename: str, revision: str, checksum: str) -> Path | None:
        from huggingface_hub import errors

        try:
            with _without_telemetry():
                path = Path(hub.hf_hub_download(self._repo, filename, revision=revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:
            raise InputError(self._explain(error, filename)) from error
        if not _matches(path, checksum):
            for kept in (path.resolve(), path):
                kept.unlink(missing_ok=True)
            raise InputError(
                f"{filename} of {self.name} arrived with another checksum than the hub lists, and "
                "was removed. Try again, and check any proxy and HF_ENDPOINT."
            )
        return path

    def _explain(self, error: Exception, filename: str) -> str:
        from huggingface_hub import errors

        if isinstance(error, errors.RevisionNotFoundError):
            return (
                f"{self._repo} has no revision {self.name.partition('@')[2] or 'main'!r}. "
                "After the @, give one of its branches, tags or commits."
            )
        if isinstance(error, errors.HFValidationError) or _status(error) in (401, 403, 404):
            return (
                f"Unknown model {self.name!r}: it is no folder here, and the Hugging Face hub does "
                "not serve it. Check the spelling (owner/name or owner/name@revision); a private "
                "or gated model needs HF_TOKEN."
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


class _NoAnswer(InputError):
    """The hub did not say whether the model has a file."""


def _listed_files(repo: str, commit: str) -> set[str] | None:
    """The names of all of a commit's files, if `hf download` left a list of them in the cache."""
    from huggingface_hub import errors

    try:
        return {file.path for file in hub.get_cached_repo_tree(repo, revision=commit)}
    except errors.CachedRepoTreeNotFoundError:
        return None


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
