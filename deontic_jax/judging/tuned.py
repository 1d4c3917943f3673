"""A fine-tuned judge that leaves rulebooks and conditions to the model that it began from.

Training on true pairs teaches a model that every norm is to the point. It then judges a given pair
better, but a rulebook worse, however the rulebook's questions are put to it. It also finds roles
and conditions in actions that are silent on them.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict

from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.judging.asking import EntailmentScorer
from deontic_jax.judging.nli import NliModel, was_pretrained_on_nli
from deontic_jax.judging.scorer import Case, Relevance, Scorer, Texts, parsed_cases
from deontic_jax.models.layers import Params
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, parse
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.runs.exports import MARK, ORIGIN, ExportRecord
from deontic_jax.runs.stored import StoredModel, open_model
from deontic_jax.training.classification import Classifier

_KNOWS_RELEVANCE = "knows_relevance"  # A key of the origin file's metadata.


class TunedScorer:
    """A `Scorer` of two: the `taught` model for a given pair's behavior, and else its origin.

    `origin` is called once, when it is first needed, and `threshold` is of its relevance. An
    origin that `knows_relevance` was itself fine-tuned, on mismatched pairs too.
    """

    def __init__(
        self,
        taught: NliModel,
        origin: Callable[[], NliModel],
        threshold: float,
        knows_relevance: bool,
    ):
        stored_threshold = threshold if knows_relevance else None
        self._taught = EntailmentScorer(taught, stored_threshold=0.0)
        self._origin = functools.cache(lambda: EntailmentScorer(origin(), stored_threshold))
        self._parse = functools.lru_cache(256)(lambda norm: parse(norm, self.settle))
        lowest = EntailmentScorer(taught, stored_threshold).relevance.lowest
        self.relevance = Relevance(self._bears, threshold, lowest)

    def settle(self, predicate: str) -> Operator | None:
        return self._origin().settle(predicate)

    def read(self, pairs: Sequence[Texts], readings: Sequence[Reading] = ()) -> list[Case]:
        return parsed_cases(self._parse, pairs, readings)

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        is_pair = np.array(["relevance" in case.presumed for case in cases], bool)
        pairs = list(itertools.compress(cases, is_pair))
        p = np.zeros(len(cases))
        p[is_pair] = self._taught.p_comply(unconditional(pairs, self.p_applies(pairs)))
        if not is_pair.all():
            p[~is_pair] = self._origin().p_comply(list(itertools.compress(cases, ~is_pair)))
        return p

    def p_applies(self, cases: Sequence[Case]) -> np.ndarray:
        return p_applies(self._origin, cases)

    def _bears(self, cases: Sequence[Case]) -> np.ndarray:
        return self._origin().relevance.measure(cases) if cases else np.zeros(0)


def p_applies(scorer: Callable[[], Scorer], cases: Sequence[Case]) -> np.ndarray:
    """`scorer` is called only if some norm has a role, a condition or an exception."""
    p = np.where([bool(case.problem) for case in cases], np.nan, 1.0)
    if asked := [i for i, case in enumerate(cases) if _has_conditions(case.reading)]:
        # Of an optional norm, only the conditions are asked about.
        p[asked] = scorer().p_applies([cases[i]._replace(polarity=(0, 0, 1)) for i in asked])
    return p


def unconditional(cases: Sequence[Case], applies: np.ndarray) -> list[Case]:
    """Folds the conditions into the operator: a norm is optional where it does not apply."""
    folded = []
    for case, p in zip(cases, applies, strict=True):
        if _has_conditions(reading := case.reading):
            obligatory, impermissible = p * np.array(case.p_operator[:2])
            case = case._replace(
                reading=dataclasses.replace(
                    reading, who=None, when=None, unless=None, as_written=reading.conduct
                ),
                polarity=(obligatory, impermissible, 1 - obligatory - impermissible),
            )
        folded.append(case)
    return folded


def _has_conditions(reading: Reading) -> bool:
    return bool(reading.who or reading.when or reading.unless)


def entailment_scorer(stored: StoredModel, labels: Sequence[str] | None = None) -> Scorer:
    """For a pretrained NLI model, or an `entailment` run or its export."""
    nli = NliModel.load(stored, labels)  # First, since it refuses a run of another task.
    if not is_fine_tuned(stored):
        name = stored.config.model.pretrained if stored.task else stored.name
        return EntailmentScorer(nli, name=name)
    if not has_origin(stored):
        return EntailmentScorer(nli, stored.calibration["threshold"])
    origin = functools.partial(_stored_origin, stored.opener())
    return TunedScorer(
        nli, origin, stored.calibration["threshold"], origin_knows_relevance(stored.files)
    )


def is_fine_tuned(stored: StoredModel) -> bool:
    return bool(stored.task) and not stored.config.model.get("zero_shot")


def has_origin(stored: StoredModel) -> bool:
    return bool(stored.task and stored.files.find(ORIGIN))


def save_origin(classifier: Classifier, folder: Path) -> None:
    """The first values of the parameters that training changes; none for a bare encoder."""
    first, files = {}, classifier.files
    if can_be_origin(files):
        flat = flatten_dict(classifier.initial_params(), sep="/")
        first = {p: np.ascontiguousarray(x) for p, x in flat.items() if classifier.learning_rate(p)}
    metadata = {_KNOWS_RELEVANCE: "true"} if origin_knows_relevance(files) else None
    safetensors.numpy.save_file(first | _origin_params(files), folder / ORIGIN, metadata)


def can_be_origin(files: ModelFiles) -> bool:
    return was_pretrained_on_nli(files) or origin_knows_relevance(files)


def origin_knows_relevance(files: ModelFiles) -> bool:
    """Whether the first of a line of runs began from a judge that had learned relevance."""
    if path := _origin_file(files):
        with safetensors.safe_open(path, "numpy") as origin:
            return _KNOWS_RELEVANCE in (origin.metadata() or {})
    record = _judge_record(files)
    return bool(record and record.best["step"])


def inherited_threshold(files: ModelFiles) -> float | None:
    """A run that begins from a judge's export leaves rulebooks to the same model as that did."""
    record = _judge_record(files)
    return record.best["calibration"]["threshold"] if record else None


def before_tuning(params: Params, files: ModelFiles) -> Params:
    return unflatten_dict(flatten_dict(params, sep="/") | _origin_params(files), sep="/")


def default_origin(dtype: str) -> NliModel:
    """It stands in for a bare encoder, which never learned NLI."""
    return NliModel.load(open_model(DEFAULT_MODEL).in_dtype(dtype))


def _judge_record(files: ModelFiles) -> ExportRecord | None:
    record = ExportRecord.read(files)
    return record if record and record.task == "entailment" else None


def _origin_file(files: ModelFiles) -> Path | None:
    return files.find(ORIGIN) if MARK in files.config or files.is_local else None


def _origin_params(files: ModelFiles) -> dict[str, np.ndarray]:
    path = _origin_file(files)
    return safetensors.numpy.load_file(path) if path else {}


def _stored_origin(open_again: Callable[[], StoredModel]) -> NliModel:
    """The run is opened again, so that no one holds its float32 weights in the meantime."""
    stored = open_again()
    if not can_be_origin(stored.files):
        return default_origin(stored.asked_dtype)
    return NliModel.load(stored, params=before_tuning(stored.params, stored.files))
