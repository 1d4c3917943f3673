"""What an export holds besides a Hugging Face model. Every later release must read it."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import safetensors

from deontic_jax.data.digests import digest_of, folder_digests, value_digest
from deontic_jax.data.json_files import read_json, write_json
from deontic_jax.errors import InputError
from deontic_jax.pretrained.exporter import WRITER
from deontic_jax.pretrained.hub import ModelFiles

FORMAT_VERSION = 1

RECORD = "deontic.json"
TAGGER = "normmark.safetensors"  # Every parameter of a tagger but its encoder's, by our own paths.
ORIGIN = "origin.safetensors"  # A judge's trained parameters as they began, by our own paths.
MARK = "deontic_jax"  # A key in config.json, which stays there when the model is trained further.

_WEIGHTS, _VOCABULARY = "model.safetensors", "vocabulary.json"
_CHECKED_WEIGHTS = (_WEIGHTS, TAGGER, ORIGIN)
_CHECKED_SETTINGS = ("config.json", "tokenizer.json", _VOCABULARY)
_ONLY_OURS = (TAGGER, ORIGIN, _VOCABULARY)


@dataclasses.dataclass(frozen=True)
class ExportRecord:
    task: str
    labels: list
    config: dict  # The run's, without its paths.
    best: dict  # The checkpoint's step, dev scores and calibration.
    finished: bool
    files: dict = dataclasses.field(default_factory=dict)  # Their digests, if it has any.

    @classmethod
    def read(cls, files: ModelFiles) -> "ExportRecord | None":
        """None for a model that is no export."""
        # Asking the hub about every model would keep those in the cache from working offline.
        is_marked = MARK in files.config
        path = files.find(RECORD, surely=True) if files.is_local or is_marked else None
        if path is None:
            if is_marked and _has_our_weights(files):  # Otherwise transformers saved it again.
                raise InputError(
                    f"{files.name} is an export, but lacks its {RECORD}, which holds the run's "
                    "settings. Copy or upload the whole folder again."
                )
            return None
        content = read_json(path)
        digest = content.pop("digest", None)
        is_changed = digest is not None and digest != value_digest([content])
        content.setdefault("files", {})
        version = content.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"{files.name} is an export of format version {version}, and this release reads "
                f"up to version {FORMAT_VERSION}. Upgrade deontic_jax."
            )
        if version != FORMAT_VERSION or not _is_whole(content):
            raise InputError(f"{path} is damaged. Copy it again, or export the run again.")
        if is_changed:
            raise InputError(
                f"{path} is damaged: its labels or settings differ from those that were exported. "
                "Copy it again, or export the run again."
            )
        record = cls(**{field.name: content[field.name] for field in dataclasses.fields(cls)})
        record.check(files, weights=False)
        return record

    def write(self, folder: Path) -> None:
        """Last, since it lists the digests of the other files."""
        content = {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}
        content["files"] = folder_digests(folder)
        write_json(folder / RECORD, content | {"digest": value_digest([content])})

    def check(self, files: ModelFiles, *, weights: bool) -> None:
        """Refuses damaged weights, or else any other damaged file that decides predictions.

        transformers may have saved a model over ours. Then only the files that it never writes
        are still ours.
        """
        if weights and ORIGIN in self.files:  # Without it, the judge would seem of another kind.
            files.require(ORIGIN)
        for name in _CHECKED_WEIGHTS if weights else _CHECKED_SETTINGS:
            if name in self.files and (path := files.find(name)):
                is_changed = digest_of(path) != self.files[name]
                if is_changed and (name in _ONLY_OURS or _has_our_weights(files)):
                    raise InputError(
                        f"Cannot read {path}, which is damaged: it does not have the digest that "
                        f"{RECORD} lists. Copy it again, or export the run again."
                    )


def _has_our_weights(files: ModelFiles) -> bool:
    try:
        with safetensors.safe_open(files.find(_WEIGHTS) or "", "numpy") as weights:
            return WRITER in (weights.metadata() or {})
    except (OSError, safetensors.SafetensorError):  # The loader explains these.
        return False


def _is_whole(content: dict[str, Any]) -> bool:
    kinds: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(ExportRecord)}
    if not all(isinstance(content.get(name), kind) for name, kind in kinds.items()):
        return False
    config, calibration = content["config"], content["best"].get("calibration")
    if not all(isinstance(x, dict) for x in (config.get("model"), config.get("data"), calibration)):
        return False
    threshold = calibration.get("threshold", None if content["task"] == "entailment" else 0)
    return config.get("task") == content["task"] and (
        isinstance(threshold, int | float) and not math.isnan(threshold)
    )
