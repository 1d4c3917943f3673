"""Scores any model in the way that suits its task."""

from collections.abc import Sequence

from deontic_jax.data.files import Source
from deontic_jax.pipelines.judge import Judge, evaluate_judge
from deontic_jax.tasks.entailment import pairs
from deontic_jax.training.task import Evaluation


def evaluate(
    model: str | None,
    file: Source | None,
    *,
    split: str,
    max_rows: int,
    labels: Sequence[str] | None,
) -> Evaluation:
    given = pairs.from_file(file) if file else None
    return evaluate_judge(Judge(model, labels=labels), given, split, max_rows)
