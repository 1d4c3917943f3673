"""The folder of derived sets. Each split in it is whole, and agrees with the others."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from deontic_jax.data.corpora.corpus import SPLITS
from deontic_jax.data.corpora.derived import RECORD, SETS, split_file
from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError
from deontic_jax.norms.parser import norm_key
from deontic_jax.runs import storage
from deontic_jax.runs.filled import FilledFolder

log = logging.getLogger(__name__)

Split = Mapping[str, Sequence[dict[str, Any]]]  # The rows of each set, and of "problems".

_ADVICE = "Name a new folder, or give all splits in one file with a split column."


def set_files(folder: Path, splits: Iterable[str]) -> list[Path]:
    """The files that these splits have."""
    return [split_file(folder / name, split) for split in splits for name in (*SETS, "problems")]


def write_sets(folder: Path, splits: Mapping[str, Split], *, is_added: bool) -> None:
    """A split that `is_added` joins those that are there, and stays until it is written again.

    Otherwise `splits` are all that their source has, so any others that it once had are stale.
    """
    filled = FilledFolder(folder, RECORD)
    added = [split for split in SPLITS if isinstance(filled.note, list) and split in filled.note]
    present = [s for s in SPLITS if any(path.is_file() for path in set_files(folder, [s]))]
    kept = [split for split in present if split not in splits and (is_added or split in added)]
    stale = [split for split in present if split not in (*splits, *kept)]
    for other in kept:
        _check_fit(folder, splits, other)

    texts = {
        str(split_file(Path(name), split)): "".join(
            json.dumps(row, ensure_ascii=False) + "\n" for row in rows
        )
        for split, sets in splits.items()
        for name, rows in sets.items()
    }
    added = [split for split in added if split in kept] + (list(splits) if is_added else [])
    filled.fill(texts, [str(path) for path in set_files(Path(), stale)], note=added)
    if replaced := [split for split in present if split in splits]:
        log.info("Earlier splits replaced in %s: %s.", folder, ", ".join(replaced))
    if stale:
        log.info("Earlier splits removed from %s: %s.", folder, ", ".join(stale))


def _check_fit(folder: Path, splits: Mapping[str, Split], other: str) -> None:
    """Refuses splits that take rows of the split `other`, or that contradict its labels."""
    if lacking := [split_file(folder / n, other) for n in SETS if _is_absent(folder / n, other)]:
        raise InputError(
            f"{lacking[0]} is missing, so the {other} split is incomplete. Write that split again "
            "first, or name a new folder."
        )
    theirs = _pairs(_stored(folder / "original", other))
    inverted = _inverted(_stored(folder / "anti", other))
    for split, sets in splits.items():
        # A source may itself repeat a row, which is then in both splits already.
        repeated = _pairs(_stored(folder / "original", split))
        if moved := (_pairs(sets["original"]) & theirs) - repeated:
            raise InputError(
                f"{len(moved)} of the new {split} rows are in the {other} split of {folder}, such "
                f"as {quoted(min(moved)[1])}. {_ADVICE}"
            )
        for norm, is_inverted in _inverted(sets["anti"]).items():
            if inverted.get(norm, is_inverted) != is_inverted:
                raise InputError(
                    f"{quoted(norm)} would be inverted in only one of {split} and {other} in "
                    f"{folder}. Use the same --only, --share and --seed. {_ADVICE}"
                )


def _is_absent(folder: Path, split: str) -> bool:
    return not split_file(folder, split).is_file()


def _stored(folder: Path, split: str) -> list[dict[str, Any]]:
    return storage.read_objects(split_file(folder, split))


def _pairs(rows: Iterable[Mapping[str, Any]]) -> set[tuple[str, str]]:
    return {(norm_key(str(row.get("norm"))), norm_key(str(row.get("action")))) for row in rows}


def _inverted(anti: Iterable[Mapping[str, Any]]) -> dict[str, bool]:
    """By the original norm."""
    return {norm_key(str(row.get("original_norm"))): row.get("variant") == "anti" for row in anti}
