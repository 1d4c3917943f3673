"""The anti, optional and conflicting sets, labelled as in Table 3 of Kiehne et al. 2022."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deontic_jax.data.corpora.derived import SETS, split_file
from deontic_jax.data.examples import Example
from deontic_jax.data.files.columns import fold
from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.phrase import Phrase
from deontic_jax.pipelines.inverter import Inversion, Inverter

Row = dict[str, Any]

_EVERY_SET = ", ".join(SETS)
# A user's column of one of these names is kept as `input_...`, so that it is not read as ours.
_RESERVED = {"id", "norm", "action", "label", "variant", "originalnorm"}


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
    splits: Mapping[str, Sequence[Example]],
    inverter: Inverter,
    *,
    only: Collection[str] | None = None,
    share: float = 1.0,
    leave_out: Collection[str] = (),
) -> dict[str, DerivedSplit]:
    """The sets of each split. A norm is treated alike in every split and every row.

    Args:
        only: Invert these norms alone. The others stay in every set as they are.
        share: Invert this share of the norms, chosen by the inverter's seed. Likewise.
        leave_out: These norms go into no set.
    """
    if not 0 < share <= 1:
        raise InputError(f"The share is {share}. It must be above 0 and at most 1, as in 0.3.")
    keys = {norm: _key(norm) for norm in {e.norm: 0 for rows in splits.values() for e in rows}}
    present = set(keys.values())
    excluded = _matched(leave_out, present, "to leave out")
    chosen = present - excluded if only is None else _matched(only, present, "to invert")
    if both := chosen & excluded:
        norm = next(norm for norm, key in keys.items() if key in both)
        raise InputError(f"{quoted(norm)} is chosen both to invert and to leave out. Keep one.")
    chosen = _seeded_share(chosen, share, inverter.seed)
    if not chosen:
        raise InputError("No norm is left to invert. Choose more, or raise the share.")

    inversions = {i.norm: i for i in inverter.norms(n for n, key in keys.items() if key in chosen)}
    dropped = {norm for norm, key in keys.items() if key in excluded}
    return {split: _derive(examples, inversions, dropped) for split, examples in splits.items()}


def _key(norm: str) -> str:
    """The same for two spellings of a norm that differ in case, spacing or the final stop."""
    return Phrase.of(norm).trimmed().spelled()


def _matched(norms: Collection[str], present: set[str], purpose: str) -> set[str]:
    if missing := [norm for norm in norms if _key(norm) not in present]:
        more = f", nor are {len(missing) - 1} more" if len(missing) > 1 else ""
        raise InputError(
            f"The norm {quoted(missing[0])}, chosen {purpose}, is in no row{more}. "
            "Write each as the rows have it; only case, spacing and the final stop may differ."
        )
    return set(map(_key, norms))


def _seeded_share(keys: set[str], share: float, seed: int) -> set[str]:
    """By rank of a hash, so row order is of no account and a larger share adds to a smaller."""
    ranked = sorted(keys, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest())
    return set(ranked[: round(share * len(ranked))])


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
    others = {
        f"input_{name}" if fold(name) in _RESERVED else name: cell
        for name, cell in example.others.items()
    }
    return {
        "id": example.id or str(number),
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


def write_sets(derived: Mapping[str, DerivedSplit], folder: Path) -> None:
    """Writes `SET/SPLIT.jsonl` for each set, and `problems/SPLIT.jsonl`."""
    for split, rows in derived.items():
        for name, content in (rows.sets | {"problems": rows.problems}).items():
            _write(split_file(folder / name, split), content)


def _write(path: Path, rows: Iterable[Row]) -> None:
    text = "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode(errors="backslashreplace"))
        draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Name a folder that you may write to."
        ) from None
