"""A report's numbers as records, one for each cell, for CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

from deontic_jax.reporting.grids import is_provisional
from deontic_jax.reporting.study import FilledTable, Line, Spread, Study


def scores(studies: Sequence[Study]) -> Iterator[dict[str, Any]]:
    for place, filled, line in _lines(studies):
        row, table, chosen = line.row, filled.table, line.row.chosen
        for score in table.columns or [""]:  # Without a test set, a row still has its dev score.
            spread, paper = line.scores.get(score), table.paper.get(row.name, {}).get(score)
            yield place | {
                "score": score,
                "mean": _rounded(spread.mean) if spread else None,
                "sd": _rounded(spread.sd) if spread else None,
                "seeds": len(chosen.finished) if chosen else 0,
                "provisional": is_provisional(row),
                "dev": _rounded(Spread.of(chosen.dev_scores).mean) if chosen else None,
                "chosen": row.values(chosen) if chosen else None,
                "paper": paper,
                "paper_source": None if paper is None else table.source,
            }


def differences(studies: Sequence[Study]) -> Iterator[dict[str, Any]]:
    for place, filled, line in _lines(studies):
        for score, difference in line.differences.items():
            low, high = difference.interval or (None, None)
            yield place | {
                "baseline": filled.baseline,
                "score": score,
                "difference": _rounded(difference.value),
                "low": _rounded(low),
                "high": _rounded(high),
                "clusters": difference.clusters,
                "problem": difference.problem,
            }


def _lines(studies: Sequence[Study]) -> Iterator[tuple[dict[str, Any], FilledTable, Line]]:
    for study in studies:
        for filled in study.tables:
            for line in filled.lines:
                place = {"sweep": study.name, "table": filled.table.title, "row": line.row.name}
                yield place, filled, line


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
