"""Judging actions against norms.

To judge: `judge` holds `Judge`, which asks a `scorer.Scorer` from `asking` or `classifiers`.
`plans` holds a case's questions for the model in `nli`, `findings` reads long reports, and
`function` is the judge for `jit`. `parsing` reads a norm, and `rulebooks` a file of them.
To train and score: `entailment`, `action` and `polarity` are the tasks, on `sets` and `scores`.
"""
