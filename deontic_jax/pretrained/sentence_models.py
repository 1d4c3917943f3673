"""How a sentence-transformers model makes its one vector for a sentence."""

import json

from deontic_jax.data.json_files import read_json
from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles

# Dividing by the root of the length gives the mean's direction, and so its cosines.
_POOLINGS = {"mean": "mean", "mean_sqrt_len": "mean", "cls": "first", "max": "max"}
_STAGES = ("Transformer", "Pooling", "Normalize")


def own_pooling(files: ModelFiles) -> str:
    """A pooling of `SentenceEncoder`. As in that library, a plain encoder gets the mean."""
    folder = "1_Pooling"
    for kind, path in _stages(files):
        if kind not in _STAGES:
            raise _unsupported(files, f"has a {kind} stage")
        folder = path if kind == "Pooling" else folder
    if not folder.replace("_", "").isalnum():
        raise _unsupported(files, f"keeps its pooling in {folder!r}")
    if (file := files.find(f"{folder}/config.json", surely=True)) is None:
        if any(kind == "Pooling" for kind, _ in _stages(files)):
            raise InputError(f"{files.name} lacks {folder}/config.json. Copy the whole folder.")
        return "mean"
    settings = read_json(file)
    named = settings.get("pooling_mode") or [
        key.removeprefix("pooling_mode_") for key, is_on in settings.items()
        if key.startswith("pooling_mode_") and is_on
    ]  # fmt: skip
    modes = [
        str(mode).removesuffix("_tokens").removesuffix("_token")
        for mode in (named if isinstance(named, list) else [named])
    ]
    if len(modes) != 1 or modes[0] not in _POOLINGS:
        raise _unsupported(files, f"pools by {' and '.join(modes) or 'nothing'}")
    return _POOLINGS[modes[0]]


def _stages(files: ModelFiles) -> list[tuple[str, str]]:
    """The class and the folder of each."""
    if (file := files.find("modules.json", surely=True)) is None:
        return []
    try:
        stages = json.loads(file.read_bytes())
        return [(stage["type"].rpartition(".")[2], str(stage["path"])) for stage in stages]
    except (AttributeError, KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(f"{file} is damaged ({error!r}). Copy or download it again.") from error


def _unsupported(files: ModelFiles, fact: str) -> InputError:
    return InputError(
        f"{files.name} {fact}, so its sentence vectors cannot be reproduced. Choose a model that "
        "ends with the mean, the maximum or the first of its tokens."
    )
