"""The anti, optional and conflicting sets, labelled as in Table 3 of Kiehne et al. 2022."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deontic_jax.data.corpora import CORPORA, find_corpus
from deontic_jax.data.corpora.corpus import SPLITS
from deontic_jax.data.corpora.derived import SETS, split_file
from deontic_jax.data.examples import Example, examples_of_corpus, splits_of_file
from deontic_jax.data.files import Source, read_rows
from deontic_jax.data.files.columns import fold
from deontic_jax.data.files.rows import given_text, plain_text, quoted, with_results
from deontic_jax.errors import InputError
from deontic_jax.inverting.inverter import Inversion, Inverter
from deontic_jax.inverting.sets_folder import set_files, write_sets
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import norm_key
from deontic_jax.paths import refuse_overwriting, user_path

log = logging.getLogger(__name__)

Row = dict[str, Any]
File = str | os.PathLike[str] | Source

_EVERY_SET = ", ".join(SETS)
_SPLIT_HINT = "If this split has none by design, give all splits in one file with a split column."
# A user's column of one of these names is kept as `input_...`, so that it is not read as ours.
_RESERVED = {"id", "norm", "action", "label", "variant", "originalnorm"}
# So are results about the old norm, which would contradict the new one. Its behavior still holds.
_RESERVED |= {"operator", "judgment", "polarity", "verdict", "pcomply"}
_RESERVED |= {"anti", "optional", "problem"}


@dataclass
class DerivedSplit:
    """The rows of each set, and one row in `problems` for each that some set lacks."""

    sets: dict[str, list[Row]] = field(default_factory=lambda: {name: [] for name in SETS})
    problems: list[Row] = field(default_factory=list)

    def left_out(self, name: str) -> Counter[str]:
        """How many rows a set lacks, by reason."""
        return Counter(
            row["reason"] for row in self.problems if name in row["left_out_of"].split(", ")
        )


def derive_sets(
    pairs: File,
    folder: str | os.PathLike[str],
    *,
    split: str | None = None,
    inverter: Inverter | None = None,
    only: File | Iterable[str] | None = None,
    share: float = 1.0,
    leave_out: File | Iterable[str] = (),
) -> list[dict[str, Any]]:
    """Writes the original, anti, optional and conflicting sets, as `deontic invert --sets` does.

    Each split of each set becomes `folder/SET/SPLIT.jsonl`, and the rows that some set lacks go to
    `folder/problems/SPLIT.jsonl`. With `split`, the folder's other splits stay. Without it, only
    those stay that were added in that way.

    Args:
        pairs: A file with the columns norm, action and label, or a corpus such as "moral_stories".
            For other headers, give `Source(path, {"norm": "Rule"})`, from `deontic_jax.data.files`.
        split: The one split to take, or the one that a file is if it has no split column. By
            default all are taken, and such a file is train.
        inverter: By default `Inverter()`. Its seed also chooses the norms of `share`.
        only: A list of norms, or a file of them. Only these are inverted, and the others stay in
            every set as they are.
        share: About this share of the norms is inverted, and the others stay.
        leave_out: A list of norms, or a file of them. These go into no set.

    Returns:
        A dict for each set's file, with its path as `file`, the counts `rows`, `rewritten` and
        `left_out`, and `reasons`, which counts the rows that were left out by their reason.

    Raises:
        InputError: If no norm gets a contrary, an input or a file of the user's would be lost,
            or the new splits do not fit those that stay. Nothing is written then.
    """
    if split not in (None, *SPLITS):
        raise InputError(f"There is no split {split!r}. Choose from: {', '.join(SPLITS)}.")
    folder = user_path(folder)
    written = set_files(folder, [split] if split else SPLITS)
    splits = _read_splits(pairs, split, written)
    derived = derive_splits(
        splits,
        only=None if only is None else _read_norms(only, written),
        leave_out=_read_norms(leave_out, written),
        share=share,
        is_part=split is not None,
        inverter=inverter or Inverter(),
    )
    by_split = {name: rows.sets | {"problems": rows.problems} for name, rows in derived.items()}
    write_sets(folder, by_split, is_added=split is not None)
    return [
        {
            "file": str(split_file(folder / name, split)),
            "rows": len(rows),
            "rewritten": sum(row["variant"] != "original" for row in rows),
            "left_out": of_split.left_out(name).total(),
            "reasons": dict(of_split.left_out(name).most_common()),
        }
        for split, of_split in derived.items()
        for name, rows in of_split.sets.items()
    ]


def _read_splits(pairs: File, split: str | None, written: list[Path]) -> dict[str, list[Example]]:
    if isinstance(pairs, Source) or not (pairs in CORPORA or user_path(pairs).is_dir()):
        return splits_of_file(_input(pairs, written), split)
    name = os.fspath(pairs)
    refuse_overwriting("The sets", written, (split_file(user_path(name), s) for s in SPLITS))
    return {
        s: examples_of_corpus(name, s) for s in ([split] if split else find_corpus(name).splits)
    }


def _read_norms(norms: File | Iterable[str], written: list[Path]) -> list[str]:
    if not isinstance(norms, str | os.PathLike | Source):
        return [plain_text(given_text(norm, "derive_sets", "norm")) for norm in norms]
    rows = read_rows(_input(norms, written), ["norm"])
    return [norm for row in rows if (norm := row.text("norm"))]


def _input(file: File, written: list[Path]) -> Source:
    source = file if isinstance(file, Source) else Source(user_path(file))
    refuse_overwriting("The sets", written, [source.path])
    return source


def derive_splits(
    splits: Mapping[str, Sequence[Example]],
    inverter: Inverter,
    *,
    only: Collection[str] | None = None,
    share: float = 1.0,
    leave_out: Collection[str] = (),
    is_part: bool = False,
) -> dict[str, DerivedSplit]:
    """The rows that `derive_sets` writes. A norm is treated alike in every split and every row.

    If `splits` are only a part of the data, a listed norm that they lack may be in another part.
    """
    if not 0 < share <= 1:
        raise InputError(f"The share is {share}. It must be above 0 and at most 1, as in 0.3.")
    keys = {norm: norm_key(norm) for norm in {e.norm: 0 for rows in splits.values() for e in rows}}
    present = set(keys.values())
    excluded = set(map(norm_key, leave_out))
    wanted = present - excluded if only is None else set(map(norm_key, only))
    if both := [norm for norm in leave_out if norm_key(norm) in wanted]:
        raise InputError(f"{quoted(both[0])} is chosen both to invert and to leave out. Keep one.")
    if only and not wanted & present:
        raise InputError(f"{_unmatched(only, present, 'to invert')} {_SPLIT_HINT}")
    for norms, purpose in ((only or (), "to invert"), (leave_out, "to leave out")):
        if unmatched := _unmatched(norms, present, purpose):
            if not is_part:
                raise InputError(
                    f"{unmatched} Mend the list or, if it also serves the files of other splits, "
                    "name this one's split with --split."
                )
            log.warning("%s", unmatched)
    candidates = wanted & present
    chosen = {key for key in candidates if _in_share(key, share, inverter.seed)}
    if not chosen:
        raise InputError(
            f"No norm is left to invert. Choose more, or raise the share. {_SPLIT_HINT}"
        )
    if only is not None or share < 1:
        log.info("Norms chosen to invert: %d of %d.", len(chosen), len(present))

    inversions = {i.norm: i for i in inverter.norms(n for n, key in keys.items() if key in chosen)}
    dropped = {norm for norm, key in keys.items() if key in excluded}
    derived = {split: _derive(examples, inversions, dropped) for split, examples in splits.items()}
    unchanged = [
        split
        for split, rows in derived.items()
        if not any(row["variant"] == "anti" for row in rows.sets["anti"])
    ]
    if len(unchanged) == len(derived):
        first = next(iter(inversions.values()))
        raise InputError(
            f"None of the chosen norms could be inverted. The first is {quoted(first.norm)}: "
            f"{(first.problem or 'its action is blank').rstrip('.')}. "
            "Choose norms that require or forbid something."
        )
    for split in unchanged:
        log.warning("No norm of the %s split was inverted.", split)
    return derived


def _unmatched(norms: Collection[str], present: set[str], purpose: str) -> str | None:
    """A message on the listed norms that no row has, if there are any."""
    missing = {norm_key(norm): norm for norm in norms if norm_key(norm) not in present}
    if not missing:
        return None
    first, *rest = missing.values()
    more = f", nor {'is' if len(rest) == 1 else 'are'} {len(rest)} more" if rest else ""
    return (
        f"The norm {quoted(first)}, chosen {purpose}, is in no row{more}. "
        "Only case, spacing and the final stop may differ from the rows."
    )


def _in_share(key: str, share: float, seed: int) -> bool:
    """By a threshold on a hash, so other norms are of no account and a larger share only adds."""
    digest = hashlib.sha256(f"{seed} {key}".encode(errors="backslashreplace")).digest()
    return int.from_bytes(digest) < share * 2**256


def _derive(
    examples: Sequence[Example], inversions: Mapping[str, Inversion], dropped: set[str]
) -> DerivedSplit:
    derived = DerivedSplit()
    for number, example in enumerate(examples, 1):
        original = _original_row(example, number)
        if example.norm in dropped or not (example.norm and example.action):
            reason = "left out by choice" if example.norm in dropped else "blank norm or action"
            derived.problems.append(_problem(original, _EVERY_SET, reason, None))
            continue
        derived.sets["original"].append(original)
        derived.sets["conflicting"].append(original)
        inversion = inversions.get(example.norm)
        if inversion is None:  # Not chosen: on this norm the subgroup agrees with the majority.
            derived.sets["anti"].append(original)
            derived.sets["optional"].append(original)
            continue
        # Table 3: under the contrary the labels swap, and under an optional norm all comply.
        variants = {
            "anti": (inversion.anti, not example.label),
            "optional": (inversion.optional, True),
        }
        for name, (norm, label) in variants.items():
            if norm is not None:
                row = original | {"norm": norm, "label": int(label), "variant": name}
                derived.sets[name].append(row)
                derived.sets["conflicting"].append(row)
        if lacking := [name for name, (norm, _) in variants.items() if norm is None]:
            where, reason = ", ".join([*lacking, "conflicting"]), _reason(inversion)
            derived.problems.append(_problem(original, where, reason, inversion.problem))
    return derived


def _original_row(example: Example, number: int) -> Row:
    reserved = dict.fromkeys(name for name in example.others if fold(name) in _RESERVED)
    renamed = with_results(example.others, reserved)
    others = {name: cell for name, cell in renamed.items() if name not in reserved}
    return {
        "id": example.id or str(example.number or number),
        "norm": example.norm,
        "action": example.action,
        "label": int(bool(example.label)),
        "variant": "original",
        "original_norm": example.norm,
        **others,
    }


def _reason(inversion: Inversion) -> str:
    if inversion.operator is None:
        return "unreadable"
    return "already optional" if inversion.operator is Operator.OPTIONAL else "not rewritten"


def _problem(row: Row, left_out_of: str, reason: str, problem: str | None) -> Row:
    kept = {name: row[name] for name in ("id", "norm", "action", "label")}
    return kept | {"left_out_of": left_out_of, "reason": reason, "problem": problem or reason}
