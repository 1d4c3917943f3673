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
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, parse
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.runs.exports import MARK, ORIGIN, ExportRecord
from deontic_jax.runs.stored import StoredModel, open_model
from deontic_jax.training.classification import Classifier


class TunedScorer:
    """A `Scorer` of two: the `taught` model for a given pair's behavior, and else its origin.

    `origin` is called once, when it is first needed, and `threshold` is of its relevance.
    """

    def __init__(self, taught: NliModel, origin: Callable[[], NliModel], threshold: float):
        self._taught = EntailmentScorer(taught, stored_threshold=0.0)
        self._origin = functools.cache(lambda: EntailmentScorer(origin()))
        self._parse = functools.lru_cache(256)(lambda norm: parse(norm, self.settle))
        lowest = EntailmentScorer(taught).relevance.lowest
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
        p = np.where([bool(case.problem) for case in cases], np.nan, 1.0)
        if asked := [i for i, case in enumerate(cases) if _has_conditions(case.reading)]:
            # Of an optional norm, only the conditions are asked about.
            p[asked] = self._origin().p_applies(
                [cases[i]._replace(polarity=(0, 0, 1)) for i in asked]
            )
        return p

    def _bears(self, cases: Sequence[Case]) -> np.ndarray:
        return self._origin().relevance.measure(cases) if cases else np.zeros(0)


def unconditional(cases: Sequence[Case], p_applies: np.ndarray) -> list[Case]:
    """Folds the conditions into the operator: a norm is optional where it does not apply."""
    folded = []
    for case, p in zip(cases, p_applies, strict=True):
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
    origin = functools.partial(_stored_origin, stored.name, stored.asked_dtype)
    return TunedScorer(nli, origin, stored.calibration["threshold"])


def is_fine_tuned(stored: StoredModel) -> bool:
    return bool(stored.task) and not stored.config.model.get("zero_shot")


def has_origin(stored: StoredModel) -> bool:
    return bool(stored.task and stored.files.find(ORIGIN))


def save_origin(classifier: Classifier, folder: Path) -> None:
    """The first values of the parameters that training changes; none for a bare encoder."""
    first = {}
    if was_pretrained_on_nli(classifier.files):
        flat = flatten_dict(classifier.initial_params(), sep="/")
        first = {p: np.ascontiguousarray(x) for p, x in flat.items() if classifier.learning_rate(p)}
    safetensors.numpy.save_file(first | _origin_params(classifier.files), folder / ORIGIN)


def inherited_threshold(files: ModelFiles) -> float | None:
    """A run that begins from a fine-tuned export takes over that one's origin, and so this."""
    record = ExportRecord.read(files)
    return record.best["calibration"]["threshold"] if record and ORIGIN in record.files else None


def default_origin(dtype: str) -> NliModel:
    """It stands in for a bare encoder, which never learned NLI."""
    return NliModel.load(open_model(DEFAULT_MODEL).in_dtype(dtype))


def _origin_params(files: ModelFiles) -> dict[str, np.ndarray]:
    path = files.find(ORIGIN) if MARK in files.config or files.is_local else None
    return safetensors.numpy.load_file(path) if path else {}


def _stored_origin(name: str, dtype: str) -> NliModel:
    """The run is opened again, so that no one holds its float32 weights in the meantime."""
    stored = open_model(name).in_dtype(dtype)
    if not (first := _origin_params(stored.files)):
        return default_origin(dtype)
    params = unflatten_dict(flatten_dict(stored.params, sep="/") | first, sep="/")
    return NliModel.load(stored, params=params)
