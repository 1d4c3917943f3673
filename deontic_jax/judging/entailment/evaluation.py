"""A judge's accuracy on labelled pairs, and how well it tells which norms bear on an action."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from deontic_jax.data.corpora import load_corpus
from deontic_jax.data.examples import Example
from deontic_jax.judging.action.scores import percent, prediction, score_sets
from deontic_jax.judging.action.sets import PUBLISHED_SETS, four_sets
from deontic_jax.judging.entailment.mismatching import other_norms
from deontic_jax.judging.entailment.scorer import Case, Scorer
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading
from deontic_jax.training.task import Evaluation

Relevance = Callable[[Sequence[Case]], np.ndarray]  # Higher where the norm bears on the action.
Sets = Mapping[str, Sequence[tuple[Case, Example]]]


def read_set(scorer: Scorer, pairs: Sequence[Example]) -> list[tuple[Case, Example]]:
    return [(Case(pair.action, scorer.read(pair.norm)), pair) for pair in pairs]


def published_sets(scorer: Scorer, split: str, max_rows: int = 0) -> Sets:
    """The four sets from raw text, and the original with Social Chemistry's annotations."""
    pairs = four_sets(PUBLISHED_SETS, split, max_rows)
    gold = {
        row["id"]: Reading(
            row["judgment"],
            row["behavior"].rstrip(". "),
            Operator.from_judgment(row["polarity"]),
            None,
        )
        for row in load_corpus("contrastive/gold", split)
    }
    annotated = [(Case(p.action, gold[p.id]), p) for p in pairs["original"] if p.id in gold]
    sets = {name: read_set(scorer, rows) for name, rows in pairs.items()}
    return sets | {"gold_behavior": annotated}


def evaluate_sets(
    scorer: Scorer, sets: Sets, relevance: Relevance, threshold: float | None
) -> Evaluation:
    """Percent right on each set, where no verdict counts as wrong; then the first as a rulebook.

    With no `threshold`, takes the one that keeps as many true pairs as it rejects random ones.
    """
    predictions = {
        name: [
            prediction(
                name, pair, p, operator=case.reading.operator, behavior=case.reading.behavior
            )
            for (case, pair), p in zip(rows, scorer.p_comply([c for c, _ in rows]), strict=True)
        ]
        for name, rows in sets.items()
    }
    judged = score_sets(predictions)
    scores, counts = judged.scores, judged.counts

    true = [case for case, _ in next(iter(sets.values())) if case.is_whole]
    others = other_norms([case.reading.behavior for case in true], seed=0)
    random = [Case(case.action, true[i].reading) for case, i in zip(true, others, strict=False)]
    # A norm that is too long for the model has no relevance.
    of_true, of_random = (r[~np.isnan(r)] for r in map(relevance, (true if random else [], random)))
    if len(of_true) and len(of_random):
        threshold = balanced_threshold(of_true, of_random) if threshold is None else threshold
        scores["true_pairs_kept"] = percent(of_true >= threshold)
        scores["random_pairs_unrelated"] = percent(of_random < threshold)
        counts |= {"true_pairs_kept": len(of_true), "random_pairs_unrelated": len(of_random)}
    return Evaluation(scores, counts, judged.predictions, {"threshold": threshold or 0.0})


def balanced_threshold(of_true: np.ndarray, of_random: np.ndarray) -> float:
    """Maximizes the lesser of the share of true pairs kept and of random pairs rejected."""
    values = np.unique(np.concatenate([of_true, of_random]))
    candidates = (values[1:] + values[:-1]) / 2 if len(values) > 1 else values
    kept = 1 - np.searchsorted(np.sort(of_true), candidates) / len(of_true)
    rejected = np.searchsorted(np.sort(of_random), candidates) / len(of_random)
    return float(candidates[np.argmax(np.minimum(kept, rejected))])
