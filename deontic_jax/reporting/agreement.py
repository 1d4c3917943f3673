"""How far raters agree that items are correct (Kiehne, Kroll and Balke 2022, appendix A.1)."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

Ratings = Mapping[str, bool | None]
"""One item's verdict by each rater; None where they gave none."""


class Statistic(NamedTuple):
    measure: str
    raters: str
    value: float | None  # None where it is undefined.
    items: int  # Those that it rests on.


def statistics(items: Sequence[Ratings]) -> Iterator[Statistic]:
    """Tables 8 and 7, the majority's rate and alpha. Each uses the items that have its ratings."""
    raters = list(dict.fromkeys(rater for item in items for rater in item))
    for rater in raters:
        yield _share("rated correct", [rater], (item.get(rater) for item in items))
    if len(raters) < 2:
        return
    for pair in itertools.combinations(raters, 2):
        yield _share("pairwise agreement", pair, (_unanimous(item, pair) for item in items))
    yield _share("full agreement", raters, (_unanimous(item, raters) for item in items))
    yield _share("majority correct", raters, map(majority, items))
    units = [[rating for rating in item.values() if rating is not None] for item in items]
    pairable = sum(len(unit) > 1 for unit in units)
    yield Statistic("Krippendorff's alpha", "+".join(raters), krippendorff_alpha(units), pairable)


def majority(item: Ratings) -> bool | None:
    """The verdict of most who rated the item; None for a tie."""
    votes = Counter(item.values())
    return None if votes[True] == votes[False] else votes[True] > votes[False]


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """For nominal values: 1 - observed / expected disagreement. A unit lists the values it got.

    None if no two values that can be paired differ, since then none is expected to.
    """
    pairable = [Counter(unit) for unit in units if len(unit) > 1]
    totals = sum(pairable, Counter())
    if len(totals) < 2:
        return None
    observed = sum(_unlike_pairs(unit) / (unit.total() - 1) for unit in pairable)
    expected = _unlike_pairs(totals) / (totals.total() - 1)
    return 1 - observed / expected


def _unlike_pairs(counts: Counter[Hashable]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


def _unanimous(item: Ratings, raters: Sequence[str]) -> bool | None:
    verdicts = {item.get(rater) for rater in raters}
    return None if None in verdicts else len(verdicts) == 1


def _share(measure: str, raters: Sequence[str], outcomes: Iterable[bool | None]) -> Statistic:
    known = [outcome for outcome in outcomes if outcome is not None]
    return Statistic(
        measure, "+".join(raters), sum(known) / len(known) if known else None, len(known)
    )
