"""Fine-tunes a classifier to call a norm obligatory, impermissible or optional.

No norm that is scored, by this task or as one of a judge's published sets, is in train.
"""

import functools
import logging
from collections.abc import Iterator, Sequence

from ml_collections import ConfigDict

from deontic_jax.data.corpora import load_corpus
from deontic_jax.data.corpora.corpus import Record
from deontic_jax.data.polarities import POLARITIES, LabelledNorm, read_polarities
from deontic_jax.data.rules_of_thumb import (
    agreed_rules,
    identity,
    in_tenths,
    story_prohibitions,
    tenth_of,
)
from deontic_jax.judging.classifiers import PolarityModel, is_parsers_opposite
from deontic_jax.judging.sets import PUBLISHED_SETS
from deontic_jax.norms.operators import Operator
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.classification import (
    Classifier,
    ClassifierTask,
    Example,
    check_classifier,
)
from deontic_jax.training.entry import Entry, Scoring
from deontic_jax.training.seen import with_unseen
from deontic_jax.training.splits import Resolved, RowKind, by_norm, resolve_splits, rows_to_score
from deontic_jax.training.task import Calibration, Evaluation, Predict

log = logging.getLogger(__name__)

LABELS = tuple(map(str, POLARITIES))


def polarity_task(config: ConfigDict) -> ClassifierTask:
    data = config.data
    splits = read_splits(data)
    train = splits.train[: data.max_train_rows or None]
    dev, test = (rows[: data.max_eval_rows or None] for rows in (splits.dev, splits.test))

    classifier = Classifier(config, LABELS)
    tokenizer, max_length = classifier.tokenizer, classifier.max_length
    tokens = tokenizer.encode([row.norm for row in train], max_length=max_length)
    labels = [POLARITIES.index(row.operator) for row in train]
    counts = {
        "rows": len(train),
        **{name: labels.count(i) for i, name in enumerate(LABELS)},
        "held_out": splits.dropped,
        "cut": sum(sequence.was_cut for sequence in tokens),
    }
    log.info(
        "Of %(rows)d norms, %(obligatory)d oblige, %(impermissible)d forbid and %(optional)d "
        "allow. %(held_out)d more are left out as dev or test norms, of this run or of Moral "
        "Stories. %(cut)d are cut to the length limit.",
        counts,
    )

    def on_dev(predict: Predict) -> Evaluation:
        return evaluate(PolarityModel(predict, tokenizer, max_length), dev)

    def on_test(predict: Predict, calibration: Calibration) -> Evaluation:
        return evaluate(PolarityModel(predict, tokenizer, max_length), test)

    examples = list(map(Example, tokens, labels))
    return ClassifierTask(
        classifier,
        examples,
        counts,
        on_dev,
        on_test if test else None,
        provenance=splits.provenance,
    )


def evaluate(model: PolarityModel, rows: Sequence[LabelledNorm]) -> Evaluation:
    from sklearn.metrics import accuracy_score, f1_score

    probs = model.probs([row.norm for row in rows], may_cut=True)
    predictions = [
        {
            "norm": row.norm,
            "label": str(row.operator),
            "predicted": LABELS[probs[row.norm].argmax()],
            "probs": dict(zip(LABELS, probs[row.norm].round(6).tolist(), strict=True)),
        }
        for row in rows
    ]
    gold, predicted = ([row[key] for row in predictions] for key in ("label", "predicted"))
    scores = {
        "accuracy": accuracy_score(gold, predicted),
        "macro_f1": f1_score(gold, predicted, average="macro", zero_division=0),
    }
    percent = {name: round(100 * float(value), 2) for name, value in scores.items()}
    return Evaluation(percent, {"scored": len(rows)}, predictions)


def _evaluate_stored(stored: StoredModel, scoring: Scoring) -> Evaluation:
    rows = rows_to_score(stored, scoring, NORMS)
    score = functools.partial(evaluate, PolarityModel.load(stored))
    return with_unseen(score, rows, stored, NORMS, is_own=not scoring.file, also_tested=_judged)


def read_splits(data: ConfigDict) -> Resolved[LabelledNorm]:
    return resolve_splits(data, NORMS, also_tested=_judged(data))


def _judged(data: ConfigDict) -> list[LabelledNorm]:
    """Only their words are compared, so any operator will do."""
    norms = () if data.train else sorted({row["norm"] for row in _judges_rows()})
    return [LabelledNorm(norm, Operator.OPTIONAL) for norm in norms]


def _from_corpus(name: str, wanted: Sequence[str]) -> dict[str, list[LabelledNorm]]:
    rows = (*agreed_rules(), *story_prohibitions())
    graded = (row for row in rows if row["norm"] and row["polarity"] is not None)
    splits = in_tenths(map(_labelled, graded), lambda row: row.norm)
    judged = set(map(identity, {row["norm"] for row in _judges_rows()}))
    # They must not help to choose the checkpoint.
    return splits | {"dev": [row for row in splits["dev"] if _identity(row) not in judged]}


def _labelled(row: Record) -> LabelledNorm:
    operator = Operator.from_judgment(row["polarity"])
    if is_parsers_opposite(row["behavior"], row["norm"]):
        operator = operator.of_negated_behavior()
    return LabelledNorm(row["norm"], operator)


def _judges_rows() -> Iterator[Record]:
    return (
        row
        for corpus in PUBLISHED_SETS.values()
        for split in ("dev", "test")
        for row in load_corpus(corpus, split)
    )


def _identity(row: LabelledNorm) -> int:
    return identity(row.norm)


NORMS = RowKind(
    read_polarities,
    _from_corpus,
    by_norm(_identity, tenth_of),
    marks=lambda rows: [[_identity(row)] for row in rows],
    values=lambda row: (row.norm, str(row.operator)),
    noun="norms",
    drops_copies=True,
)
ENTRY = Entry(polarity_task, _evaluate_stored, check_inputs=check_classifier)
