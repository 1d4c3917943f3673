"""Each score as counts that add up over items, so that it can be taken of any resample."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from deontic_jax.tagging.calibration import calibration_gaps

MACRO_SCORES = ("macro_precision", "macro_recall", "macro_f1")
NO_ANSWER = "(No answer)"  # A miss, but no class. Labels are in lower case, so none is this.


class Tally(NamedTuple):
    counts: np.ndarray  # [item, count]
    score: Callable[[np.ndarray], np.ndarray]  # From sums [sample, count] to percent [sample].


def mean(values: Sequence[float]) -> Tally:
    counts = np.stack([np.asarray(values, float), np.ones(len(values))], axis=1)
    return Tally(counts, lambda sums: 100 * sums[:, 0] / sums[:, 1])


def macro(name: str, pairs: Sequence[tuple[str, str]]) -> Tally:
    """As scikit-learn averages: over the labels that the sample has, as gold or as predicted."""
    labels, indices = np.unique(pairs, return_inverse=True)
    gold, predicted = np.eye(len(labels))[:, labels != NO_ANSWER][indices.reshape(-1, 2).T]

    def score(sums: np.ndarray) -> np.ndarray:
        right, gold, predicted = np.split(sums, 3, axis=1)
        total = dict(zip(MACRO_SCORES, (predicted, gold, (gold + predicted) / 2), strict=True))[
            name
        ]
        each = np.divide(right, total, out=np.zeros_like(right), where=total > 0)
        return 100 * each.sum(axis=1) / (gold + predicted > 0).sum(axis=1)

    return Tally(np.hstack([gold * predicted, gold, predicted]), score)


def of_class(name: str, label: str, pairs: Sequence[tuple[str, str]]) -> Tally:
    """The part that one label has in a macro score. It is NaN in a sample without the label."""
    gold, predicted = (np.array(pairs) == label).T.astype(float)
    total = dict(zip(MACRO_SCORES, (predicted, gold, (gold + predicted) / 2), strict=True))[name]

    def score(sums: np.ndarray) -> np.ndarray:
        right, total, seen = sums.T
        return np.where(seen > 0, 100 * right / np.maximum(total, 1e-9), np.nan)

    return Tally(np.stack([gold * predicted, total, gold + predicted], 1), score)


def calibration_error(sure: np.ndarray, is_right: np.ndarray) -> Tally:
    counts = np.c_[calibration_gaps(sure, is_right), np.ones(len(sure))]
    return Tally(counts, lambda sums: 100 * np.abs(sums[:, :-1]).sum(1) / sums[:, -1])


def bleu(texts: Sequence[str], references: Sequence[str]) -> Tally:
    from sacrebleu import BLEU

    metric = BLEU(effective_order=True)  # It leaves the counts alone, and spares a warning.
    rows = (metric.sentence_score(a, [b]) for a, b in zip(texts, references, strict=True))
    counts = [[*row.counts, *row.totals, row.sys_len, row.ref_len] for row in rows]

    def score(sums: np.ndarray) -> np.ndarray:
        samples = sums.round().astype(int).tolist()
        return np.array(
            [BLEU.compute_bleu(s[:4], s[4:8], s[8], s[9], "exp").score for s in samples]
        )

    return Tally(np.array(counts, float), score)


def rouge_l(texts: Sequence[str], references: Sequence[str]) -> Tally:
    from deontic_jax.inverting.generator import mean_rouge_l

    return mean([mean_rouge_l([a], [b]) / 100 for a, b in zip(texts, references, strict=True)])
