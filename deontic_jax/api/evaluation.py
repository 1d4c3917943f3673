"""Scores any model in the way that suits its task."""

from deontic_jax.api.tasks import entry, entry_of
from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.configs.normmark import NLI_MODEL
from deontic_jax.errors import InputError
from deontic_jax.runs.stored import open_model
from deontic_jax.training.entry import Scoring
from deontic_jax.training.task import Evaluation


def evaluate(model: str | None, scoring: Scoring) -> Evaluation:
    """A pretrained model, and the default one, are scored as zero-shot judges or taggers."""
    if scoring.descriptions:
        stored = open_model(NLI_MODEL if model is None else model)
        stored.allow_labels()  # Before a judge's file is read as dialogues.
        return entry("normmark").evaluate(stored, scoring)
    stored = open_model(DEFAULT_MODEL if model is None else model).in_dtype(scoring.dtype)
    task = entry_of(stored) if stored.task else entry("entailment")
    if scoring.polarity is not None and not task.is_judge:
        raise InputError(f"{model} is no judge, so --polarity does not apply. Drop it.")
    return task.evaluate(stored, scoring)
