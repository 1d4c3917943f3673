"""Scores a judge's verdicts under a rulebook against the breaches that a user has labelled."""

import copy
import itertools
import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from deontic_jax.data.files import Row, Source, read_rows
from deontic_jax.data.files.rows import as_text, plain_text, quoted
from deontic_jax.errors import InputError
from deontic_jax.norms.documents import Rule

if TYPE_CHECKING:
    from deontic_jax.judging.judge import Judge, Verdict

log = logging.getLogger(__name__)

Breach = frozenset[tuple[str | None, str | None]]
"""The norm and place of each rule that a label stands for. It is empty if none was found."""


class Labelled(NamedTuple):
    action: str
    breaches: list[Breach]
    row: Row


class Tally(NamedTuple):
    hits: int
    of: int

    @property
    def percent(self) -> float | None:
        return round(100 * self.hits / self.of, 2) if self.of else None


class Outcome(NamedTuple):
    """A labelled action with its verdicts."""

    labelled: Labelled
    accusations: list["Verdict"]
    problem: str | None  # Why the action could not be judged at all.

    @property
    def found(self) -> int:
        accused = {(v.norm, v.place) for v in self.accusations}
        return sum(bool(breach & accused) for breach in self.labelled.breaches)

    @property
    def is_right(self) -> bool:
        """Whether the rules that are reported as violated are exactly the labelled ones."""
        labelled = frozenset().union(*self.labelled.breaches)
        is_just = all((v.norm, v.place) in labelled for v in self.accusations)
        return is_just and self.found == len(self.labelled.breaches) and not self.problem

    def at(self, threshold: float) -> "Outcome":
        """As it would be under a higher threshold."""
        return self._replace(
            accusations=[v for v in self.accusations if _relevance(v) >= threshold]
        )


def outcomes_of(
    judge: "Judge", rules: list[Rule], labelled: Sequence[Labelled], threshold: float | None = None
) -> list[Outcome]:
    """`threshold` stands in for the judge's own."""
    judge = copy.copy(judge)  # It shares the model, with the answers that it remembers.
    judge.threshold = judge.threshold if threshold is None else threshold
    judged = judge.rulebook(rules, [each.action for each in labelled])
    return [
        Outcome(
            each,
            [v for v in verdicts if v.verdict == "violates"],
            None if any(v.verdict for v in verdicts) else verdicts[0].problem,
        )
        for each, verdicts in zip(labelled, judged, strict=True)
    ]


def tallies(outcomes: Sequence[Outcome]) -> dict[str, Tally]:
    innocent = [outcome for outcome in outcomes if not outcome.labelled.breaches]
    breaches = sum(len(outcome.labelled.breaches) for outcome in outcomes)
    return {
        "exactly_right": Tally(sum(outcome.is_right for outcome in outcomes), len(outcomes)),
        "breaches_found": Tally(sum(outcome.found for outcome in outcomes), breaches),
        "innocent_accused": Tally(sum(bool(each.accusations) for each in innocent), len(innocent)),
    }


def best_threshold(outcomes: Sequence[Outcome], current: float) -> float:
    """The one with the most actions exactly right. Of equally good ones, the nearest `current`.

    Args:
        outcomes: Under the lowest threshold that is worth trying.
    """
    gains: dict[float, int] = {}  # In right actions, as the threshold rises past a relevance.
    for outcome in outcomes:
        for level in set(map(_relevance, outcome.accusations)) - {math.inf}:
            gain = outcome.at(math.nextafter(level, math.inf)).is_right - outcome.at(level).is_right
            gains[level] = gains.get(level, 0) + gain
    levels = sorted(gains)
    if not levels:
        return current
    edges = [levels[0] - abs(levels[0]) - 1e-3, *levels, levels[-1] + 1e-3]
    totals = itertools.accumulate((gains[level] for level in levels), initial=0)
    candidates = []
    for i, (total, (low, high)) in enumerate(zip(totals, itertools.pairwise(edges), strict=True)):
        holds_current = (low < current or not i) and (current <= high or i == len(levels))
        candidates.append((total, current if holds_current else _plainest_between(low, high)))
    return max(candidates, key=lambda each: (each[0], -abs(each[1] - current)))[1]


def _plainest_between(low: float, high: float) -> float:
    """The middle, with no more digits than it takes to stay inside."""
    rounded = (round((low + high) / 2, digits) for digits in range(2, 17))
    return next((value for value in rounded if low < value <= high), high)


def _relevance(verdict: "Verdict") -> float:
    return math.inf if verdict.relevance is None else verdict.relevance


def read_labelled(
    source: Source | str | Path, rules: Sequence[Rule], texts: Mapping[str, str]
) -> Iterator[Labelled]:
    """Rows with `action` and `broken`. `texts` is all that the rulebook says, by place."""
    labels = _Labels(rules, texts)
    for row in read_rows(source, ["action", "broken"]):
        given = row.value("broken")
        parts = given if isinstance(given, list) else [given]
        named = filter(None, (as_text(part, row.where, "broken") for part in parts))
        breaches = [breach for label in named for breach in labels.breaches(label, row.where)]
        found = dict.fromkeys(filter(None, breaches))
        yield Labelled(row.text("action"), [*found, *(b for b in breaches if not b)], row)


class _Labels:
    """Finds the rules that a label names: by their words, their place, or their id in a table."""

    def __init__(self, rules: Sequence[Rule], texts: Mapping[str, str]):
        self._rules = [(rule, _words(rule.norm), _words(rule.whole)) for rule in rules]
        self._places = {place for place, text in texts.items() if text.strip()}
        self._all = _words(" ".join(texts.values()))
        self._known: dict[str, Breach | None] = {}

    def breaches(self, label: str, where: str) -> list[Breach]:
        """A label is tried whole before it is taken for several."""
        for separators in ("\0", ";|\n", ";|\n,"):
            parts = [part.strip() for part in re.split(f"[{separators}]", label) if part.strip()]
            breaches = [self._breach(part, where) for part in parts]
            if breaches and None not in breaches:
                return [breach for breach in breaches if breach is not None]
        raise InputError(
            f"{where}: the label {quoted(label)} matches no rule. Give words of the broken rule, "
            "or its place as in 'line 7', with ';' between several. Leave it empty for no rule."
        )

    def _breach(self, label: str, where: str) -> Breach | None:
        if label not in self._known:
            self._known[label] = self._find(label, where)
        return self._known[label]

    def _find(self, label: str, where: str) -> Breach | None:
        words, place = _words(label), " ".join(label.lower().split())
        # A bare number might be a rule's, a line's or a quantity, so it counts only as an id.
        has_words = any(map(str.isalpha, words))
        for matches in (
            [rule for rule, *_ in self._rules if rule.place == place],
            [rule for rule, *wordings in self._rules if words in wordings],
            [rule for rule, norm, _ in self._rules if has_words and words in norm],
            [rule for rule, *_ in self._rules if label in map(str, rule.cells.values())],
            [rule for rule, _, whole in self._rules if has_words and words in whole],
            [rule for rule, norm, _ in self._rules if has_words and words[:-1] in norm],
        ):
            places = list(dict.fromkeys(str(rule.place) for rule in matches))
            if len(places) > 1 and len({rule.whole for rule in matches}) > 1:
                raise InputError(
                    f"{where}: the label {quoted(label)} fits {len(places)} rules, at "
                    f"{', '.join(places[:5])}. Give more of the broken rule's words, or its place."
                )
            if matches:
                return frozenset((rule.norm, rule.place) for rule in matches)
        if place in self._places or (has_words and words[:-1] in self._all):
            log.warning("No rule was read at %s, so its breaches count as missed.", quoted(label))
            return frozenset()
        return None


def _words(text: str) -> str:
    """Between spaces, so that only whole words match. Without the last one, a stem matches too."""
    words = re.findall(r"[^\W_]+", plain_text(text).casefold())
    return f" {' '.join(words)} "
