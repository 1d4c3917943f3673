"""Fine-tunes an NLI model to tell whether an action is a case of a behavior, or unrelated to it."""

import functools
import itertools
import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
from ml_collections import ConfigDict

from deontic_jax.data.corpora.registered import PUBLISHED
from deontic_jax.errors import InputError
from deontic_jax.judging.asking import EntailmentScorer
from deontic_jax.judging.findings import findings
from deontic_jax.judging.judge import load_scorer
from deontic_jax.judging.nli import (
    NliModel,
    borrowed_settle,
    nli_logits,
    was_pretrained_on_nli,
)
from deontic_jax.judging.plans import question
from deontic_jax.judging.relevance import balanced_threshold, other_norms
from deontic_jax.judging.scorer import Case, Scorer
from deontic_jax.judging.scores import percent, prediction, score_sets
from deontic_jax.judging.sets import (
    PAIRS,
    PUBLISHED_SETS,
    Sets,
    annotated_readings,
    four_sets,
    scored_with_unseen,
    sets_to_score,
    texts,
)
from deontic_jax.judging.tuned import (
    TunedScorer,
    before_tuning,
    can_be_origin,
    default_origin,
    has_origin,
    inherited_threshold,
    is_fine_tuned,
    origin_knows_relevance,
    p_applies,
    save_origin,
)
from deontic_jax.models.entailment import NLI_LABELS, case_logit, relevance_logit
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, Settle
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.runs.exports import ORIGIN, ExportRecord
from deontic_jax.runs.stored import StoredModel, StoredRun
from deontic_jax.training.classification import (
    Batch,
    Classifier,
    ClassifierTask,
    Example,
    check_classifier,
)
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.entry import Entry, Scoring, export_model
from deontic_jax.training.splits import resolve_splits
from deontic_jax.training.task import Average, Calibration, Evaluation, Predict

log = logging.getLogger(__name__)

ENTAILMENT, NEUTRAL, CONTRADICTION = range(len(NLI_LABELS))


def entailment_task(config: ConfigDict, *, weights: bool = True) -> ClassifierTask:
    """Without `weights`, no model settles a judgment word or finds that a norm does not apply."""
    data = config.data
    splits = resolve_splits(data, PAIRS)
    train = splits.train[: data.max_train_rows or None]
    dev, test = (rows[: data.max_eval_rows or None] for rows in (splits.dev, splits.test))

    classifier = Classifier(config, NLI_LABELS, keep_head=True)
    given = config.model.labels.split(",") if config.model.labels else None
    logits = nli_logits(classifier.model, config.model.pretrained, given)
    if len(logits.columns or ()) != len(NLI_LABELS):
        raise InputError(
            f"{config.model.pretrained} has two outputs, so it can judge but cannot be fine-tuned: "
            "training needs entailment, neutral and contradiction. Choose another model.pretrained."
        )
    files = classifier.files
    if config.model.zero_shot:
        _check_zero_shot(files)
    settle: Settle | None = borrowed_settle(files) if weights else lambda word: None
    teaches_relevance = bool(data.mismatched) and not config.model.zero_shot

    def nli(predict: Predict) -> NliModel:
        return NliModel(predict, classifier.tokenizer, classifier.model.config.max_length, settle)

    @functools.cache
    def pretrained() -> Predict:  # Loaded only for a condition or an unknown judgment word.
        return Predictor(logits, replicate(before_tuning(classifier.initial_params(), files)))

    untaught = EntailmentScorer(nli(lambda x: pretrained()(x)), name=config.model.pretrained)
    keeps_origin = not (teaches_relevance or config.model.zero_shot)

    @functools.cache
    def origin() -> NliModel:
        return untaught.nli if can_be_origin(files) else default_origin(config.model.dtype)

    def scorer(predict: Predict) -> Scorer:
        if keeps_origin:
            inherited = inherited_threshold(files)
            threshold = untaught.relevance.threshold if inherited is None else inherited
            return TunedScorer(nli(predict), origin, threshold, origin_knows_relevance(files))
        return EntailmentScorer(nli(predict), 0.0 if teaches_relevance else None, untaught.name)

    score = functools.partial(evaluate, with_relevance=teaches_relevance)

    def on_dev(predict: Predict) -> Evaluation:
        return score(scorer(predict), {"accuracy": dev}, threshold=None)

    def on_test(predict: Predict, calibration: Calibration) -> Evaluation:
        threshold = calibration["threshold"]
        if data.test or data.corpus != "moral_stories":
            return score(scorer(predict), {"accuracy": test}, threshold)
        sets = four_sets(PUBLISHED_SETS, "test", data.max_eval_rows)
        return score(scorer(predict), sets, threshold, annotated_readings("test"))

    cases, complies = untaught.read(texts(train)), np.array([bool(pair.label) for pair in train])
    is_exempt = np.zeros(len(cases), bool)
    # The published actions were written to fall under their norms.
    if weights and (data.train or data.corpus not in PUBLISHED) and not config.model.zero_shot:
        complying = list(itertools.compress(cases, complies))
        is_exempt[complies] = p_applies(lambda: EntailmentScorer(origin()), complying) < 0.5
    return ClassifierTask(
        classifier,
        *_training_set(cases, complies, is_exempt, classifier, config),
        on_dev,
        on_test if test else None,
        provenance=splits.provenance,
        objective=functools.partial(factored_cross_entropy, with_relevance=teaches_relevance),
        predict=logits,
        save_more=lambda folder: save_origin(classifier, folder) if keeps_origin else None,
    )


def _check_zero_shot(files: ModelFiles) -> None:
    record = ExportRecord.read(files)
    if record and record.best["step"]:  # It would be asked as a pretrained model is.
        raise InputError(
            f"model.zero_shot scores a pretrained model, but {files.name} was fine-tuned. "
            "Score it with `deontic evaluate --model`."
        )
    if not was_pretrained_on_nli(files):
        raise InputError(
            f"model.zero_shot scores a pretrained model, but {files.name} has no classifier, so it "
            "could only guess. Choose a model that was trained on NLI."
        )


def factored_cross_entropy(
    logits: jax.Array, batch: Batch, with_relevance: bool
) -> dict[str, Average]:
    """The cross-entropy over the three labels, as its two factors, or only the first of them."""
    is_related = batch.weights * (batch.labels != NEUTRAL)
    cross_entropy = optax.sigmoid_binary_cross_entropy
    case = (is_related * cross_entropy(case_logit(logits), batch.labels == ENTAILMENT)).sum()
    if not with_relevance:  # With no neutral example, it would only unlearn that label.
        return {"loss": Average(case, batch.weights.sum())}
    relevance = (batch.weights * cross_entropy(relevance_logit(logits), is_related)).sum()
    return {
        "loss": Average(case + relevance, batch.weights.sum()),
        "case_loss": Average(case, is_related.sum()),
        "relevance_loss": Average(relevance, batch.weights.sum()),
    }


def _training_set(
    rows: Sequence[Case],
    complies: np.ndarray,
    is_exempt: np.ndarray,
    classifier: Classifier,
    config: ConfigDict,
) -> tuple[list[Example], dict[str, int]]:
    data, max_length = config.data, classifier.max_length
    cases, labels = [], []
    for case, does_comply in itertools.compress(zip(rows, complies, strict=True), ~is_exempt):
        # A norm that is optional or does not apply is obeyed either way, so the label says nothing.
        if not case.problem and case.reading.operator is not Operator.OPTIONAL:
            is_case = does_comply == (case.reading.operator is Operator.OBLIGATORY)
            cases.append(case)
            labels.append(ENTAILMENT if is_case else CONTRADICTION)
    if not cases:
        raise InputError(
            f"No row of {data.train or data.corpus} has an action and a norm that obliges or "
            "forbids, so there is nothing to learn. `deontic parse` shows how norms are read."
        )
    unrelated = _mismatched(cases, config.seed)
    order = np.random.default_rng(config.seed).permutation(len(unrelated))
    unrelated = [unrelated[i] for i in order[: round(data.mismatched * len(order))]]
    labels += [NEUTRAL] * len(unrelated)

    questions = [question(case) for case in cases + unrelated]
    tokens = classifier.tokenizer.encode_keeping(questions, whole=1, max_length=max_length)
    examples = [Example(x, label) for x, label in zip(tokens, labels, strict=True) if x]
    if not examples:
        raise InputError(
            f"Every norm of {data.train or data.corpus} is too long to be read beside its "
            f"action in {max_length} tokens. Raise data.max_length, or shorten the norms."
        )
    if too_long := len(tokens) - len(examples):
        log.warning("%d pair(s) with a norm too long for data.max_length are left out.", too_long)
    unread, exempt = sum(bool(case.problem) for case in rows), int(is_exempt.sum())
    counts = {
        "rows": len(rows),
        "without_norm_or_action": unread,
        "optional": len(rows) - unread - exempt - len(cases),
        "not_applicable": exempt,
        "mismatched": len(unrelated),
        "cut": sum(example.tokens.was_cut for example in examples),
    }
    log.info(
        "Of %(rows)d rows, %(without_norm_or_action)d with no readable norm or no action, "
        "%(optional)d with an optional norm and %(not_applicable)d whose norm does not apply are "
        "left out. %(mismatched)d mismatched pairs are added. %(cut)d actions are cut to the "
        "length limit.",
        counts,
    )
    return examples, counts


def _mismatched(cases: Sequence[Case], seed: int) -> list[Case]:
    """Each action under the norm of another case; none if all have the same behavior."""
    others = other_norms([case.reading.behavior for case in cases], seed)
    return [cases[other].with_action(cases[i].action) for i, other in enumerate(others)]


def evaluate(
    scorer: Scorer,
    sets: Sets,
    threshold: float | None,
    annotated: Mapping[str, Reading] | None = None,
    *,
    with_relevance: bool = True,
) -> Evaluation:
    """Percent right on each set, where no verdict counts as wrong; then the first as a rulebook.

    Args:
        threshold: Of relevance. None takes the one that keeps as many true pairs as it rejects
            random ones.
        annotated: Readings by row id, with which the original set is scored once more.
    """
    cases = {name: scorer.read(texts(pairs)) for name, pairs in sets.items()}
    if annotated is not None:
        gold = [pair for pair in sets["original"] if pair.id in annotated]
        sets = {**sets, "gold_behavior": gold}
        cases["gold_behavior"] = scorer.read(texts(gold), [annotated[pair.id] for pair in gold])
    predictions = {
        name: [
            prediction(
                name,
                pair,
                found.p_comply,
                operator=case.reading.operator,
                behavior=case.reading.behavior,
            )
            for pair, case, found in zip(sets[name], read, findings(scorer, read), strict=True)
        ]
        for name, read in cases.items()
    }
    scores, counts = score_sets(predictions)
    rows = [row for of_set in predictions.values() for row in of_set]
    if not with_relevance:
        return Evaluation(scores, counts, rows, {"threshold": scorer.relevance.threshold})

    true = [c._replace(presumed=frozenset()) for c in next(iter(cases.values())) if not c.problem]
    random = _mismatched(true, seed=0)
    measured = map(scorer.relevance.measure, (true if random else [], random))
    of_true, of_random = (values[~np.isnan(values)] for values in measured)
    if len(of_true) and len(of_random):
        threshold = balanced_threshold(of_true, of_random) if threshold is None else threshold
        scores["true_pairs_kept"] = percent(of_true >= threshold)
        scores["random_pairs_unrelated"] = percent(of_random < threshold)
        counts |= {"true_pairs_kept": len(of_true), "random_pairs_unrelated": len(of_random)}
    return Evaluation(scores, counts, rows, {"threshold": threshold or 0.0})


def _evaluate_stored(stored: StoredModel, scoring: Scoring) -> Evaluation:
    """On dev it finds the threshold anew."""
    sets = sets_to_score(scoring)
    scorer = load_scorer(stored, scoring.labels, scoring.polarity)
    threshold = None if scoring.split == "dev" else scorer.relevance.threshold
    annotated = None if scoring.file else annotated_readings(scoring.split)
    has_own = not has_origin(stored)
    score = functools.partial(
        evaluate, scorer, threshold=threshold, annotated=annotated, with_relevance=has_own
    )
    if not is_fine_tuned(stored):
        return score(sets)
    return scored_with_unseen(score, sets, stored, scoring)


def _export(run: StoredRun, folder: Path) -> dict[str, Any]:
    if origin := run.files.find(ORIGIN):
        shutil.copyfile(origin, folder / ORIGIN)
    return export_model(run, folder, {"knows_nli": was_pretrained_on_nli(run.files)})


ENTRY = Entry(
    entailment_task,
    _evaluate_stored,
    _export,
    check_inputs=check_classifier,
    build_without_weights=functools.partial(entailment_task, weights=False),
    is_judge=True,
    parses_norms=True,
)
