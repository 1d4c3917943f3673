"""A trained generator, to be used or scored."""

import os
from collections.abc import Sequence

from deontic_jax.data.files import Source
from deontic_jax.errors import InputError
from deontic_jax.tasks.generator import triples
from deontic_jax.tasks.generator.evaluation import evaluate_triples
from deontic_jax.tasks.generator.writer import NormModel, Writer
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.stored import load_tokenizer, open_model
from deontic_jax.training.task import Evaluation
from deontic_jax.training.workdir import Workdir


class Generator:
    """Writes "It's rude to laugh at others." from "It's rude" and "laughing at others."."""

    def __init__(self, name: str | os.PathLike[str]):
        """`name` is a run's workdir, a hub id or a Hugging Face folder."""
        workdir, num_beams = Workdir(name), 1
        if workdir.holds_run():
            workdir.require_task("generator", "write norms")
            num_beams = workdir.config.model.num_beams
        stored = open_model(name)
        model = NormModel.of(stored.model, os.fspath(name), num_beams)
        predict = Predictor(model.generate, replicate(stored.params))
        self._write = Writer(predict, model, load_tokenizer(name))

    def __call__(self, judgments: Sequence[str], behaviors: Sequence[str]) -> list[str]:
        """One norm for each row, in order.

        A row gets "", and a warning is logged, if it is too long, has a character that the
        tokenizer cannot spell, or makes the model run on without end.
        """
        return self._write(judgments, behaviors)


def evaluate_generator(
    workdir: str | os.PathLike[str], source: Source | None, split: str, max_rows: int
) -> Evaluation:
    """Scores the first `max_rows` (0 for all) of a file, or else of a split of the run's data."""
    generator, run = Generator(workdir), Workdir(workdir)
    if source:
        rows = triples.from_file(source)
    elif not run.holds_run():
        rows = triples.from_corpus()[split]
    elif not (rows := triples.read_splits(run.config.data).get(split, [])):
        raise InputError(f"The run in {run} has no {split} set. Give a file to score it on.")
    return evaluate_triples(generator, rows[: max_rows or None])
