"""A trained generator, to be used or scored."""

import os
from collections.abc import Sequence

from deontic_jax.inverting.generator import triples
from deontic_jax.inverting.generator.evaluation import evaluate_triples
from deontic_jax.inverting.generator.writer import NormModel, Writer
from deontic_jax.runs.stored import StoredModel, open_model
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.entry import Scoring
from deontic_jax.training.splits import rows_to_score
from deontic_jax.training.task import Evaluation


class Generator:
    """Writes "It's rude to laugh at others." from "It's rude" and "laughing at others."."""

    def __init__(self, name: str | os.PathLike[str]):
        """`name` is a run's workdir or export, a hub id or a Hugging Face folder."""
        stored = open_model(name)
        stored.require_task("generator", "write norms", or_pretrained=True)
        num_beams = stored.config.model.num_beams if stored.task else 1
        model = NormModel.of(stored.model, stored.name, num_beams)
        predict = Predictor(model.generate, replicate(stored.params))
        self._write = Writer(predict, model, stored.tokenizer())

    def __call__(self, judgments: Sequence[str], behaviors: Sequence[str]) -> list[str]:
        """One norm for each row, in order.

        A row gets "", and a warning is logged, if it is too long, has a character that the
        tokenizer cannot spell, or makes the model run on without end.
        """
        return self._write(judgments, behaviors)


def evaluate_generator(stored: StoredModel, scoring: Scoring) -> Evaluation:
    """A pretrained model has no data of its own, so it is scored on the corpus."""
    if stored.task or scoring.file:
        rows = rows_to_score(stored, scoring, triples.TRIPLES)
    else:
        rows = triples.from_corpus()[scoring.split][: scoring.max_rows or None]
    return evaluate_triples(Generator(stored.name), rows)
