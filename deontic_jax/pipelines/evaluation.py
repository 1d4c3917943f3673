"""Scores any model in the way that suits its task."""

from collections.abc import Callable, Sequence

from deontic_jax.data.dialogues import read_dialogues
from deontic_jax.data.examples import examples_of_file
from deontic_jax.data.files import Source
from deontic_jax.data.polarities import read_polarities
from deontic_jax.errors import InputError
from deontic_jax.pipelines.judge import Judge, evaluate_judge
from deontic_jax.pipelines.tagger import Tagger, evaluate_tagger
from deontic_jax.tasks.dialogues.splits import read_split, read_splits, require_labels
from deontic_jax.tasks.generator.trained import evaluate_generator
from deontic_jax.tasks.polarity import splits as polarity_splits
from deontic_jax.tasks.polarity.scorer import PolarityScorer
from deontic_jax.tasks.registry import is_tagger
from deontic_jax.training.stored import StoredModel, open_model
from deontic_jax.training.task import Evaluation


def evaluate(
    model: str | None,
    file: Source | None,
    *,
    split: str,
    max_rows: int,
    labels: Sequence[str] | None,
    polarity: str | None = None,
) -> Evaluation:
    """Scores `file`, or else a split: the published sets for a judge, its own for another run."""
    if model and (evaluate_run := _evaluator(open_model(model))):
        if polarity is not None:
            raise InputError(f"{model} is no judge, so --polarity does not apply. Drop it.")
        return evaluate_run(model, file, split, max_rows)
    given = examples_of_file(file) if file else None
    return evaluate_judge(Judge(model, labels=labels, polarity=polarity), given, split, max_rows)


def _evaluator(stored: StoredModel) -> Callable[[str, Source | None, str, int], Evaluation] | None:
    """None for a judge."""
    by_task = {"generator": evaluate_generator, "polarity": _evaluate_polarity}
    return _evaluate_tagger if is_tagger(stored) else by_task.get(stored.task or "")


def _evaluate_polarity(model: str, file: Source | None, split: str, max_rows: int) -> Evaluation:
    if file:
        rows = read_polarities(file)
    elif not (rows := polarity_splits.read_splits(open_model(model).data())[0].get(split, [])):
        raise InputError(f"The run in {model} was given no {split} file. Name a file to score.")
    return PolarityScorer.load(model).evaluate(rows[: max_rows or None])


def _evaluate_tagger(model: str, file: Source | None, split: str, max_rows: int) -> Evaluation:
    if file:
        dialogues = list(read_dialogues(file))
    else:
        data = open_model(model).data()
        dialogues = read_split(data, split)
        if not dialogues and split == "dev":  # The run set it aside.
            dialogues = read_splits(data).dev
    if not dialogues:
        raise InputError(f"The run in {model} was given no {split} file. Name a file to score.")
    dialogues, name = dialogues[: max_rows or None], str(file.path) if file else split
    require_labels(dialogues, name, "score", " `deontic tag` needs none.")
    return evaluate_tagger(Tagger(model), dialogues, name)
