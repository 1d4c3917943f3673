"""Judging actions against norms: `Judge`, and the entailment, action and polarity tasks."""
