"""Digests of the files that a config leads to: the user's data, a corpus and a pretrained model.

Nothing is downloaded, and a file that is not on this machine has no digest.
"""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from deontic_jax.data.digests import digest_of
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path

FILE_SPLITS = ("train", "dev", "test", "unlabelled")  # The keys of `data` that name a file.

Digest = Callable[[str], str | None]

_MODEL_FILE = re.compile(
    r"config\.json|(pytorch_)?model.*\.(safetensors|bin)|tokenizer(_config)?\.json"
    r"|vocab\.(txt|json)|merges\.txt|.*\.model"
)


def file_digest(name: str) -> str | None:
    """None unless it is a file that can be read."""
    path = user_path(name)
    if not (os.access(path, os.R_OK) and path.is_file()):  # The latter alone may raise.
        return None
    blob = path.resolve()
    if blob.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", blob.name):
        return blob.name[:16]  # The hub's cache names a large file after its digest.
    return digest_of(path)[:16]


def file_digests(config: ConfigDict) -> dict[str, str]:
    """Of the data files that the config names."""
    names = (config.data.get(split, "") for split in (*FILE_SPLITS, "labels"))
    return {name: digest for name in names if (digest := file_digest(name))}


def source_digests(config: Mapping[str, Any], digest: Digest = file_digest) -> dict[str, str]:
    """Of the corpus and the model of a config by dotted key, under names that survive a move."""
    files = (*corpus_files(config), *model_files(config.get("model.pretrained", "")))
    return {name: found for name, path in files if (found := digest(str(path)))}


def changed_source(
    run: Mapping[str, Any], config: Mapping[str, Any], digest: Digest = file_digest
) -> str | None:
    """The name of a file that is not what the run with this run.json began with."""
    before = run.get("sources", {})
    now = source_digests(config, digest) if before else {}
    return next((name for name in now if before.get(name, now[name]) != now[name]), None)


def corpus_files(config: Mapping[str, Any]) -> Iterator[tuple[str, Path]]:
    from deontic_jax.data.corpora import CORPORA  # Opening a model needs no corpus.
    from deontic_jax.data.corpora.derived import SETS, split_file

    name = "" if config.get("data.train") else config.get("data.corpus", "")
    splits = [split for split in FILE_SPLITS if not config.get(f"data.{split}")]
    if not config.get("data.use_test", True):
        splits = [split for split in splits if split != "test"]
    sets = config.get("data.test_sets", "")
    if corpus := CORPORA.get(name):
        with contextlib.suppress(InputError):  # DEONTIC_DATA may name no folder on this machine.
            for split in filter(corpus.is_on_disk, (s for s in splits if s in corpus.splits)):
                found = [path for source in corpus.splits[split] for path in source.find()]
                for number, path in enumerate(corpus.inputs(found), 1):
                    yield f"{path.name} (file {number} of the {split} split of {name})", path
    elif name:
        yield from ((f"{name}/{s}.jsonl", split_file(user_path(name), s)) for s in splits)
        if sets == "" and "data.test_sets" in config and "test" in splits:
            sets = str(Path(name).parent)
    if sets not in ("", "published"):
        for own in SETS:
            yield f"{sets}/{own}/test.jsonl", split_file(user_path(sets) / own, "test")


def model_files(name: str) -> Iterator[tuple[str, Path]]:
    import huggingface_hub as hub

    folder, (repo, _, revision) = user_path(name), name.partition("@")
    if name and not folder.is_dir():
        with contextlib.suppress(ValueError):  # It is no hub id either.
            cached = hub.try_to_load_from_cache(repo, "config.json", revision=revision or None)
            folder = Path(cached).parent if isinstance(cached, str) else folder
    for path in sorted(folder.glob("*")) if name else ():
        if _MODEL_FILE.fullmatch(path.name):
            yield f"{path.name} of model.pretrained ({name})", path
