"""A run's test predictions, in the forms that tasks write, and the scores that they give."""

import dataclasses
import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from deontic_jax.judging.scores import inverted_pairs, is_flip
from deontic_jax.reporting import tallies
from deontic_jax.reporting.tallies import Tally

Item = dict[str, Any]


class Confusion(NamedTuple):
    title: str
    labels: list[str]
    counts: list[list[int]]  # [gold, predicted]


class Mistake(NamedTuple):
    given: dict[str, str]  # What the model read, by field.
    expected: str
    got: str
    severity: float


@dataclasses.dataclass(frozen=True)
class Scored:
    """The items behind one score, in an order that does not depend on the run."""

    identity: str  # The same for two runs if, and only if, they had the same items.
    clusters: np.ndarray  # [item], numbered from 0. Items of one cluster are dependent.
    tally: Tally


class Predictions:
    """Of a form that is not known, so nothing can be said about them."""

    severity = ""  # What `Mistake.severity` measures.
    _inputs: Sequence[str] = ()  # The fields that make an item what it is.

    def __init__(self, items: Sequence[Item]):
        self._sets = list(dict.fromkeys(item.get("set") for item in items))
        self._items = sorted(items, key=self._key)

    @property
    def identity(self) -> str | None:
        """The same for two runs that were tested on the same items; None if there are none."""
        return self._identity(self._items) if self._items else None

    def scored(self, score: str) -> Scored | None:
        """None for a score that the predictions do not give."""
        return None

    def confusions(self) -> Iterator[Confusion]:
        return iter(())

    def mistakes(self) -> Iterator[Mistake]:
        return iter(())

    def worst(self, count: int) -> list[Mistake]:
        """The sets take turns, or one that the model gets all wrong would fill the list."""
        by_set: dict[str | None, list[Mistake]] = {name: [] for name in self._sets}
        for mistake in sorted(self.mistakes(), key=lambda each: -each.severity):
            by_set.setdefault(mistake.given.get("set"), []).append(mistake)
        turns = itertools.chain.from_iterable(itertools.zip_longest(*by_set.values()))
        return list(itertools.islice(filter(None, turns), count))

    def _key(self, item: Item) -> str:
        return json.dumps([item.get(field) for field in self._inputs])

    def _scored(self, items: Sequence[Item], links: Sequence[str], tally: Tally) -> Scored:
        return Scored(self._identity(items), _clusters(items, links), tally)

    def _identity(self, items: Sequence[Item]) -> str:
        return hashlib.sha256("\n".join(map(self._key, items)).encode()).hexdigest()


class Verdicts(Predictions):
    """Of a judge. Each set's name is also the name of its accuracy."""

    severity = "confidence"
    _inputs = ("set", "id", "norm", "action", "label")

    def scored(self, score: str) -> Scored | None:
        if score == "consistency":
            pairs = inverted_pairs(self._of("original"), self._of("anti"))
            items = [{**item, "label": [item["label"], other["norm"]]} for item, other in pairs]
            hits = [is_flip(*pair) for pair in pairs]
        else:
            items = self._of(score)
            hits = [item["verdict"] == item["label"] for item in items]
        return self._scored(items, ("norm", "action"), tallies.mean(hits)) if items else None

    def confusions(self) -> Iterator[Confusion]:
        for name in self._sets:
            pairs = [(item["label"], item["verdict"] or "no verdict") for item in self._of(name)]
            yield _confusion("" if name == "accuracy" else str(name), pairs)

    def mistakes(self) -> Iterator[Mistake]:
        fields = ("set", "norm", "action") if len(self._sets) > 1 else ("norm", "action")
        # The conflicting set repeats the pairs of the others, which then name them.
        items = sorted(self._items, key=lambda item: item["set"] != "conflicting")
        for item in {(item["norm"], item["action"]): item for item in items}.values():
            if item["verdict"] not in (item["label"], None):
                confidence = max(item["p_comply"], 1 - item["p_comply"])
                yield Mistake(_given(item, fields), item["label"], item["verdict"], confidence)

    def _of(self, name: str | None) -> list[Item]:
        return [item for item in self._items if item["set"] == name]


class Labels(Predictions):
    """Of a classifier of turns or norms."""

    severity = "confidence"
    _inputs = ("dialogue_id", "turn", "text", "norm", "label")

    def __init__(self, items: Sequence[Item]):
        super().__init__([item for item in items if item["label"] is not None])
        self._pairs = [
            (
                str(item["label"]),
                tallies.NO_ANSWER if item["predicted"] is None else str(item["predicted"]),
            )
            for item in self._items
        ]

    def scored(self, score: str) -> Scored | None:
        if not self._items:
            return None
        hits = [gold == predicted for gold, predicted in self._pairs]
        if score == "accuracy":
            tally = tallies.mean(hits)
        elif score in tallies.MACRO_SCORES:
            tally = tallies.macro(score, self._pairs)
        elif score == "calibration_error":
            sure = [max(item["probs"].values()) for item in self._items]
            tally = tallies.calibration_error(np.array(sure), np.array(hits))
        else:
            return None
        link = "dialogue_id" if "dialogue_id" in self._items[0] else "norm"
        return self._scored(self._items, [link], tally)

    def by_class(self) -> Iterator[tuple[str, int, Scored]]:
        """Each label's F1, precision and recall, with the number of items that have the label."""
        whole, sizes = self.scored("accuracy"), Counter(gold for gold, _ in self._pairs)
        assert whole
        for label in sorted(
            {label for pair in self._pairs for label in pair} - {tallies.NO_ANSWER}
        ):
            for name in ("f1", "precision", "recall"):
                tally = tallies.of_class(f"macro_{name}", label, self._pairs)
                yield f"{name}_{label}", sizes[label], dataclasses.replace(whole, tally=tally)

    def confusions(self) -> Iterator[Confusion]:
        yield _confusion("", self._pairs)

    def mistakes(self) -> Iterator[Mistake]:
        for item, (gold, predicted) in zip(self._items, self._pairs, strict=True):
            if gold != predicted:
                confidence = max((item.get("probs") or {"": 1.0}).values())
                yield Mistake(_given(item, ("text", "norm")), gold, predicted, confidence)


class Texts(Predictions):
    """Of a generator."""

    severity = "1 − ROUGE-L"
    _inputs = ("judgment", "behavior", "norm")

    def scored(self, score: str) -> Scored | None:
        metric = score.removeprefix("concatenation_")
        if metric not in ("bleu", "rouge_l"):
            return None
        texts = [
            item["generated"] if metric == score else f"{item['judgment']} {item['behavior']}"
            for item in self._items
        ]
        tally = tallies.bleu if metric == "bleu" else tallies.rouge_l
        norms = [item["norm"] for item in self._items]
        return self._scored(self._items, ("norm", "behavior"), tally(texts, norms))

    def mistakes(self) -> Iterator[Mistake]:
        texts, norms = ([item[field] for item in self._items] for field in ("generated", "norm"))
        for item, (overlap, _) in zip(
            self._items, tallies.rouge_l(texts, norms).counts, strict=True
        ):
            if overlap < 1:
                given = _given(item, ("judgment", "behavior"))
                yield Mistake(given, item["norm"], item["generated"], 1 - overlap)


class OwnScores(Predictions):
    """Of an `ArrayTask`."""

    _inputs = ("example",)

    def scored(self, score: str) -> Scored | None:
        if score not in self._items[0]["scores"]:
            return None
        shares = [item["scores"][score] / 100 for item in self._items]
        return self._scored(self._items, ["example"], tallies.mean(shares))


_FORMS: dict[str, Callable[[Sequence[Item]], Predictions]] = {
    "verdict": Verdicts,
    "predicted": Labels,
    "generated": Texts,
    "scores": OwnScores,
}


def predictions_of(items: Sequence[Item]) -> Predictions:
    """Told apart by their fields, so a new task that writes one of the forms needs nothing here."""
    forms = (form for field, form in _FORMS.items() if items and field in items[0])
    return next(forms, Predictions)(items)


def _clusters(items: Sequence[Item], links: Sequence[str]) -> np.ndarray:
    """Joins items that share any of these fields; only the first, if that would join most items."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes: dict[tuple[str, str], int] = {}
    first, last = (
        [nodes.setdefault((link, str(item[link])), len(nodes)) for item in items]
        for link in (links[0], links[-1])
    )
    graph = coo_array((np.ones(len(items)), (first, last)), shape=(len(nodes), len(nodes)))
    joined = connected_components(graph, directed=False)[1][first]
    is_useful = 2 * np.bincount(joined).max() <= len(items)
    return np.unique(joined if is_useful else first, return_inverse=True)[1]


def _confusion(title: str, pairs: Sequence[tuple[str, str]]) -> Confusion:
    counts = Counter(pairs)
    labels = sorted({label for pair in counts for label in pair})
    return Confusion(title, labels, [[counts[gold, other] for other in labels] for gold in labels])


def _given(item: Item, fields: Sequence[str]) -> dict[str, str]:
    return {field: str(item[field]) for field in fields if field in item}
