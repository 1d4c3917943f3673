"""Any judge's accuracy on each set, and its consistency between a norm and the inversion.

Reports use this too, so it imports no JAX.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from deontic_jax.data.examples import Example
from deontic_jax.judging.scorer import verdict

Prediction = dict[str, Any]


def prediction(name: str, pair: Example, p_comply: float, **reading: Any) -> Prediction:
    """A row of the set `name`. A `p_comply` of NaN means no verdict."""
    return {
        "set": name,
        "id": pair.id,
        "norm": pair.norm,
        "action": pair.action,
        "label": verdict(bool(pair.label)),
        **reading,
        "p_comply": None if np.isnan(p_comply) else round(float(p_comply), 6),
        "verdict": verdict(p_comply),
    }


def score_sets(sets: Mapping[str, Sequence[Prediction]]) -> tuple[dict[str, float], dict[str, int]]:
    """Percent right on each set that has rows, where no verdict counts as wrong; and counts."""
    scores, counts = {}, {}
    for name, rows in sets.items():
        counts[name] = len(rows)
        counts[f"{name}_without_verdict"] = sum(row["verdict"] is None for row in rows)
        if rows:
            scores[name] = percent([row["verdict"] == row["label"] for row in rows])
    inverted = inverted_pairs(sets.get("original", ()), sets.get("anti", ()))
    if flipped := [is_flip(*pair) for pair in inverted]:
        scores["consistency"], counts["consistency"] = percent(flipped), len(flipped)
    return scores, counts


def inverted_pairs(
    original: Sequence[Prediction], anti: Sequence[Prediction]
) -> list[tuple[Prediction, Prediction]]:
    """Each action under its norm and under the contrary."""
    before = {(row["id"], row["action"]): row for row in original}
    return [
        (old, new)
        for new in anti
        # A set may invert only some norms. The others' rows keep their labels.
        if (old := before.get((new["id"], new["action"]))) and old["label"] != new["label"]
    ]


def is_flip(old: Prediction, new: Prediction) -> bool:
    """Whether the action got both verdicts, in either order."""
    return {old["verdict"], new["verdict"]} == {"complies", "violates"}


def percent(hits: Any) -> float:
    return round(100 * float(np.mean(hits)), 2)
