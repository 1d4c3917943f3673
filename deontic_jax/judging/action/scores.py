"""Any judge's accuracy on each set, and its consistency between a norm and the inversion."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from deontic_jax.data.examples import Example
from deontic_jax.training.task import Evaluation

Prediction = dict[str, Any]


def verdict(p_comply: float) -> str | None:
    return None if np.isnan(p_comply) else "complies" if p_comply >= 0.5 else "violates"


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


def score_sets(sets: Mapping[str, Sequence[Prediction]]) -> Evaluation:
    """Percent right on each set that has rows, where no verdict counts as wrong."""
    scores, counts = {}, {}
    for name, rows in sets.items():
        counts[name] = len(rows)
        counts[f"{name}_without_verdict"] = sum(row["verdict"] is None for row in rows)
        if rows:
            scores[name] = percent([row["verdict"] == row["label"] for row in rows])
    if flipped := flips(sets.get("original", ()), sets.get("anti", ())):
        scores["consistency"], counts["consistency"] = percent(flipped), len(flipped)
    return Evaluation(scores, counts, [row for rows in sets.values() for row in rows])


def flips(original: Sequence[Prediction], anti: Sequence[Prediction]) -> list[bool]:
    """For each action whose norm was inverted, whether it got both verdicts, in either order."""
    before = {(row["id"], row["action"]): row for row in original}
    return [
        {old["verdict"], new["verdict"]} == {"complies", "violates"}
        for new in anti
        # A set may invert only some norms. The others' rows keep their labels.
        if (old := before.get((new["id"], new["action"]))) and old["label"] != new["label"]
    ]


def percent(hits: Any) -> float:
    return round(100 * float(np.mean(hits)), 2)
