"""Judging by entailment: the model, its training data, and its scores."""
