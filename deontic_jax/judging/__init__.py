"""Judging actions against norms.

To judge: `judge` holds `Judge`, which asks a `scorer.Scorer` from `nli` or `classifiers`, and
`relevance` tells which norms of a rulebook bear on an action. `parsing` reads a norm alone.
To train and score: `entailment`, `action` and `polarity` are the tasks, on `sets` and `scores`.
"""
