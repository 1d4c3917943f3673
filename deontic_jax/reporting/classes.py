"""A tagger's scores in detail: by class, and with intervals."""

from collections.abc import Iterator, Sequence

from deontic_jax.reporting.bootstrap import interval
from deontic_jax.reporting.predictions import Item, Labels, Scored


def with_classes(rows: Sequence[Item], predictions: Sequence[Item]) -> Iterator[Item]:
    """The rows of overall scores, and then those of each label."""
    labels = Labels(predictions)
    for row in rows:
        yield _with_interval(row, labels.scored(row["score"]))
    for name, size, scored in labels.by_class():
        counts, score = scored.tally
        value = round(float(score(counts.sum(0, keepdims=True))[0]), 2)
        yield _with_interval(rows[0] | {"score": name, "value": value, "rows": size}, scored)


def _with_interval(row: Item, scored: Scored | None) -> Item:
    low, high = interval(scored, row["value"]) or (None, None)
    return row | {"low": low, "high": high}
