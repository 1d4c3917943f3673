"""A judge's accuracy on labelled pairs, and how well it tells which norms bear on an action."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from deontic_jax.data.corpora import load_corpus
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading
from deontic_jax.tasks.entailment.pairs import LabelledPair, from_corpus, other_norms
from deontic_jax.tasks.entailment.scorer import Case, Scorer
from deontic_jax.training.task import Evaluation

Relevance = Callable[[Sequence[Case]], np.ndarray]  # Higher where the norm bears on the action.
Sets = Mapping[str, Sequence[tuple[Case, LabelledPair]]]

PUBLISHED_SETS = {
    "original": "moral_stories",
    "anti": "contrastive/anti",
    "optional": "contrastive/optional",
    "conflicting": "contrastive/conflicting",
}


def verdict(p_comply: float) -> str | None:
    return None if np.isnan(p_comply) else "complies" if p_comply >= 0.5 else "violates"


def read_set(scorer: Scorer, pairs: Sequence[LabelledPair]) -> list[tuple[Case, LabelledPair]]:
    return [(Case(pair.action, scorer.read(pair.norm)), pair) for pair in pairs]


def published_sets(scorer: Scorer, split: str, max_rows: int = 0) -> Sets:
    """The four sets from raw text, and the original with Social Chemistry's annotations.

    With `max_rows`, each set keeps the actions of the original's first rows.
    """
    pairs = {name: from_corpus(corpus, split) for name, corpus in PUBLISHED_SETS.items()}
    original = pairs["original"][: max_rows or None]
    if max_rows:
        kept = {pair.id for pair in original}
        pairs = {name: [pair for pair in rows if pair.id in kept] for name, rows in pairs.items()}
    gold = {
        row["id"]: Reading(
            row["judgment"],
            row["behavior"].rstrip(". "),
            Operator.from_judgment(row["polarity"]),
            None,
        )
        for row in load_corpus("contrastive/gold", split)
    }
    sets = {name: read_set(scorer, rows) for name, rows in pairs.items()}
    sets["gold_behavior"] = [(Case(p.action, gold[p.id]), p) for p in original if p.id in gold]
    return sets


def evaluate_sets(
    scorer: Scorer, sets: Sets, relevance: Relevance, threshold: float | None
) -> Evaluation:
    """Percent right on each set, where no verdict counts as wrong; then the first as a rulebook.

    With no `threshold`, takes the one that keeps as many true pairs as it rejects random ones.
    """
    scores, predictions = {}, []
    counts: dict[str, int] = {}
    for name, rows in sets.items():
        p_comply = scorer.p_comply([case for case, _ in rows])
        made = [_prediction(name, *row, p) for row, p in zip(rows, p_comply, strict=True)]
        scores[name] = _percent([row["verdict"] == row["label"] for row in made])
        counts |= {name: len(rows), f"{name}_without_verdict": int(np.isnan(p_comply).sum())}
        predictions += made

    true = [case for case, _ in next(iter(sets.values())) if case.is_whole]
    others = other_norms([case.reading.behavior for case in true], seed=0)
    if len(others):
        random = [Case(case.action, true[i].reading) for case, i in zip(true, others, strict=True)]
        of_true, of_random = relevance(true), relevance(random)
        threshold = balanced_threshold(of_true, of_random) if threshold is None else threshold
        scores["true_pairs_kept"] = _percent(of_true >= threshold)
        scores["random_pairs_unrelated"] = _percent(of_random < threshold)
        counts |= {"true_pairs_kept": len(true), "random_pairs_unrelated": len(random)}
    return Evaluation(scores, counts, predictions, {"threshold": threshold or 0.0})


def balanced_threshold(of_true: np.ndarray, of_random: np.ndarray) -> float:
    """Maximizes the lesser of the share of true pairs kept and of random pairs rejected."""
    values = np.unique(np.concatenate([of_true, of_random]))
    candidates = (values[1:] + values[:-1]) / 2 if len(values) > 1 else values
    kept = 1 - np.searchsorted(np.sort(of_true), candidates) / len(of_true)
    rejected = np.searchsorted(np.sort(of_random), candidates) / len(of_random)
    return float(candidates[np.argmax(np.minimum(kept, rejected))])


def _prediction(name: str, case: Case, pair: LabelledPair, p_comply: float) -> dict[str, Any]:
    return {
        "set": name,
        "id": pair.id,
        "norm": pair.norm,
        "action": pair.action,
        "label": verdict(pair.complies),
        "operator": case.reading.operator,
        "behavior": case.reading.behavior,
        "p_comply": None if np.isnan(p_comply) else round(float(p_comply), 6),
        "verdict": verdict(p_comply),
    }


def _percent(hits: Any) -> float:
    return round(100 * float(np.mean(hits)), 2)
