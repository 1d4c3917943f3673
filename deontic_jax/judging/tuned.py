"""A fine-tuned judge that leaves rulebooks to the model that it began from.

Training on true pairs teaches a model that every norm is to the point. It then judges a given pair
better, and a rulebook worse, however the rulebook's questions are put to it.
"""

import functools
import itertools
import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from ml_collections import ConfigDict

from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.errors import InputError
from deontic_jax.judging.asking import EntailmentScorer, untaught_relevance
from deontic_jax.judging.nli import NliModel, was_pretrained_on_nli
from deontic_jax.judging.scorer import Case, Relevance, Scorer, Texts, parsed_cases
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, parse
from deontic_jax.paths import user_path
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.runs.exports import RECORD
from deontic_jax.runs.stored import StoredModel, open_model

log = logging.getLogger(__name__)


class Origin(NamedTuple):
    """The NLI model that a run began from."""

    name: str
    labels: Sequence[str] | None = None

    @classmethod
    def of(cls, model: ConfigDict, files: ModelFiles) -> "Origin":
        """The default model stands in for a bare encoder, and for a folder that an export hides."""
        if not (model.pretrained and was_pretrained_on_nli(files)):
            return cls(DEFAULT_MODEL)
        if (user_path(model.pretrained) / RECORD).is_file():  # An export has its own origin.
            export = open_model(model.pretrained)
            return cls.of(export.config.model, export.files)
        return cls(model.pretrained, model.labels.split(",") if model.labels else None)


class TunedScorer:
    """A `Scorer` of two: the `taught` model where relevance is presumed, and else its `origin`."""

    def __init__(self, taught: NliModel, origin: Origin, dtype: str):
        self._taught, self._origin, self._dtype = EntailmentScorer(taught, 0.0), origin, dtype
        self._parse = functools.lru_cache(256)(lambda norm: parse(norm, self.settle))

    @property
    def relevance(self) -> Relevance:
        def measure(cases: Sequence[Case]) -> np.ndarray:
            return self._untaught.relevance.measure(cases) if cases else np.zeros(0)

        return untaught_relevance(measure, self._origin.name)

    def settle(self, predicate: str) -> Operator | None:
        return self._untaught.settle(predicate)

    def read(self, pairs: Sequence[Texts], readings: Sequence[Reading] = ()) -> list[Case]:
        return parsed_cases(self._parse, pairs, readings)

    def p_comply(self, cases: Sequence[Case]) -> np.ndarray:
        return self._by(EntailmentScorer.p_comply, cases)

    def p_applies(self, cases: Sequence[Case]) -> np.ndarray:
        return self._by(EntailmentScorer.p_applies, cases)

    def _by(
        self, ask: Callable[[EntailmentScorer, Sequence[Case]], np.ndarray], cases: Sequence[Case]
    ) -> np.ndarray:
        is_pair = np.array(["relevance" in case.presumed for case in cases], bool)
        p = np.zeros(len(cases))
        p[is_pair] = ask(self._taught, list(itertools.compress(cases, is_pair)))
        if not is_pair.all():
            p[~is_pair] = ask(self._untaught, list(itertools.compress(cases, ~is_pair)))
        return p

    @functools.cached_property
    def _untaught(self) -> EntailmentScorer:
        name, labels = self._origin
        log.warning("This judge leaves rulebooks, long reports and unknown words to %s.", name)
        try:
            return EntailmentScorer(NliModel.load(open_model(name).in_dtype(self._dtype), labels))
        except InputError as error:
            raise InputError(f"This judge needs the model that it began from. {error}") from error


def entailment_scorer(stored: StoredModel, labels: Sequence[str] | None) -> Scorer:
    """For a pretrained NLI model, or an `entailment` run or its export."""
    nli = NliModel.load(stored, labels)  # First, since it refuses a run of another task.
    if not is_fine_tuned(stored):
        name = stored.config.model.pretrained if stored.task else stored.name
        return EntailmentScorer(nli, name=name)
    if stored.config.data.mismatched:
        return EntailmentScorer(nli, stored.calibration["threshold"])
    return TunedScorer(nli, Origin.of(stored.config.model, stored.files), stored.asked_dtype)


def is_fine_tuned(stored: StoredModel) -> bool:
    return bool(stored.task) and not stored.config.model.get("zero_shot")
