"""Scores as the rows that `train` and `evaluate` print."""

from collections.abc import Iterator, Mapping
from typing import Any


def score_rows(
    split: str, scores: Mapping[str, float], counts: Mapping[str, int]
) -> Iterator[dict[str, Any]]:
    for name, value in scores.items():
        yield {
            "split": split,
            "score": name,
            "value": value,
            "rows": counts.get(name, counts.get("scored")),
        }
