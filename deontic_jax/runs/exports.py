"""What an export holds besides a Hugging Face model. Every later release must read it."""

import dataclasses
import math
from pathlib import Path
from typing import Any

from deontic_jax.data.json_files import read_json, write_json
from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles

FORMAT_VERSION = 1

RECORD = "deontic.json"
TAGGER = "normmark.safetensors"  # Every parameter of a tagger but its encoder's, by our own paths.
MARK = "deontic_jax"  # A key in config.json, which stays there when the model is trained further.


@dataclasses.dataclass(frozen=True)
class ExportRecord:
    task: str
    labels: list
    config: dict  # The run's, without its paths.
    best: dict  # The checkpoint's step, dev scores and calibration.
    finished: bool

    @classmethod
    def read(cls, files: ModelFiles) -> "ExportRecord | None":
        """None for a model that is no export."""
        # Asking the hub about every model would keep those in the cache from working offline.
        path = files.find(RECORD) if files.is_local or MARK in files.config else None
        if path is None:
            return None
        content = read_json(path)
        version = content.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"{files.name} is an export of format version {version}, and this release reads "
                f"up to version {FORMAT_VERSION}. Upgrade deontic_jax."
            )
        if version != FORMAT_VERSION or not _is_whole(content):
            raise InputError(f"{path} is damaged. Copy it again, or export the run again.")
        return cls(**{field.name: content[field.name] for field in dataclasses.fields(cls)})

    def write(self, folder: Path) -> None:
        write_json(folder / RECORD, {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)})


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
