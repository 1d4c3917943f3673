"""Fine-tunes a classifier to call an action moral or immoral by a norm (Emelin et al. 2021)."""

import functools
import logging

from ml_collections import ConfigDict

from deontic_jax.data.corpora import check_corpus
from deontic_jax.errors import InputError
from deontic_jax.judging.auxiliary import AuxiliaryLogits, auxiliary_losses, joint_labels, stories
from deontic_jax.judging.classifiers import ActionScorer, Inputs
from deontic_jax.judging.findings import findings
from deontic_jax.judging.judge import load_scorer
from deontic_jax.judging.scorer import Case, Scorer
from deontic_jax.judging.scores import prediction, score_sets
from deontic_jax.judging.sets import (
    Sets,
    all_pairs,
    corpora_to_test_on,
    four_sets,
    kind_of,
    scored_with_unseen,
    sets_to_score,
    texts,
)
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.classification import (
    Classifier,
    ClassifierTask,
    Example,
    Logits,
    check_classifier,
    cross_entropy,
)
from deontic_jax.training.entry import Entry, Scoring
from deontic_jax.training.splits import resolve_splits
from deontic_jax.training.task import Calibration, Evaluation, Predict

log = logging.getLogger(__name__)

LABELS = ("immoral", "moral")


def action_task(config: ConfigDict) -> ClassifierTask:
    data = config.data
    corpora = corpora_to_test_on(data)
    test = four_sets(corpora, "test", data.max_eval_rows) if corpora else {}
    splits = resolve_splits(data, kind_of(data), use_test=not test, also_tested=all_pairs(test))
    train = splits.train[: data.max_train_rows or None]
    dev = {"accuracy": splits.dev[: data.max_eval_rows or None]}
    if splits.test:
        test = {"accuracy": splits.test[: data.max_eval_rows or None]}

    classifier = Classifier(config, LABELS)
    inputs = Inputs(classifier.tokenizer, classifier.max_length, data.inputs)
    encoded = zip(inputs(texts(train)), train, strict=True)
    shown = [(tokens, pair) for tokens, pair in encoded if tokens]
    pairs, is_aided = [pair for _, pair in shown], config.objective.auxiliary
    labels = joint_labels(pairs) if is_aided else [int(bool(pair.label)) for pair in pairs]
    examples = [Example(tokens, label) for (tokens, _), label in zip(shown, labels, strict=True)]
    counts = {
        "rows": len(train),
        "left_out": len(train) - len(examples),
        "cut": sum(example.tokens.was_cut for example in examples),
    }
    summary = (
        "Of {rows} rows, {left_out} with a blank, another script or a norm too long for "
        "data.max_length are left out. {cut} actions are cut to that limit."
    ).format(**counts)
    if not examples:
        raise InputError(f"{data.train or data.corpus} has nothing to learn from. {summary}")
    log.info(summary)

    def on_dev(predict: Predict) -> Evaluation:
        return evaluate(ActionScorer(predict, inputs), dev)

    def on_test(predict: Predict, calibration: Calibration) -> Evaluation:
        return evaluate(ActionScorer(predict, inputs), test)

    return ClassifierTask(
        classifier,
        examples,
        counts,
        on_dev,
        on_test if test else None,
        provenance=splits.provenance,
        objective=auxiliary_losses if is_aided else cross_entropy,
        forward=AuxiliaryLogits(Logits(classifier.model)) if is_aided else None,
        groups=stories(pairs) if is_aided else None,
    )


def evaluate(scorer: Scorer, sets: Sets) -> Evaluation:
    """As in the paper, no norm is parsed, so the model also answers those that cannot be."""
    distinct = dict.fromkeys(pair for pairs in sets.values() for pair in texts(pairs))
    found = findings(scorer, [Case(*pair) for pair in distinct])
    p_comply = {pair: finding.p_comply for pair, finding in zip(distinct, found, strict=True)}
    predictions = {
        name: [prediction(name, pair, p_comply[pair.norm, pair.action]) for pair in pairs]
        for name, pairs in sets.items()
    }
    rows = [row for of_set in predictions.values() for row in of_set]
    return Evaluation(*score_sets(predictions), rows)


def _evaluate_stored(stored: StoredModel, scoring: Scoring) -> Evaluation:
    sets = sets_to_score(scoring)
    score = functools.partial(evaluate, load_scorer(stored, scoring.labels, scoring.polarity))
    return scored_with_unseen(score, sets, stored, scoring)


def _check_inputs(config: ConfigDict) -> None:
    for corpus in (corpora_to_test_on(config.data) or {}).values():
        check_corpus(corpus, "test")
    check_classifier(config)


ENTRY = Entry(action_task, _evaluate_stored, check_inputs=_check_inputs, is_judge=True)
