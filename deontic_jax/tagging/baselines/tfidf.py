"""Logistic regression on TF-IDF features, the floor that needs no pretrained model."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import jax
import numpy as np
import scipy.sparse
from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.data.json_files import read_json, write_json
from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.model import Encoded, from_params
from deontic_jax.tagging.regression import best_regression, probabilities
from deontic_jax.tagging.task import EncoderFactory, Method, TaggingTask
from deontic_jax.tagging.terms import terms_of
from deontic_jax.tagging.vocabulary import Vocabulary
from deontic_jax.tagging.windows import TaggingData, as_dialogues, places_in, places_of, turns_of
from deontic_jax.training.task import Evaluation, Predict

_FILE = "terms.json"
_STRENGTHS = (0.3, 1, 3, 10, 30, 100, 300, 1000)


class TfidfEncoder:
    """The features are sparse, so the host applies the one layer, and there is no head."""

    def __init__(self, idf: dict[str, float], vocabulary: Vocabulary, num_labels: int):
        self._idf, self.vocabulary, self._num_labels = idf, vocabulary, num_labels
        self.train_counts: dict[str, int] = {}

    @classmethod
    def build(cls, config: ConfigDict, data: TaggingData, dry_run: bool) -> Self:
        fitted = _vectorizer().fit(turn.text for turn in data.turns)
        idf = dict(zip(fitted.get_feature_names_out(), fitted.idf_.tolist(), strict=True))
        return cls(idf, Vocabulary.of(config.model, data.splits.train), len(data.labels))

    @classmethod
    def load(cls, stored: StoredModel) -> Self:
        idf = read_json(stored.files.require(_FILE))
        if not all(isinstance(weight, float) for weight in idf.values()):
            raise InputError(f"{_FILE} in {stored.name} is damaged. Copy the whole workdir again.")
        return cls(idf, Vocabulary.load(stored.files), len(stored.labels))

    def save(self, folder: Path) -> None:
        write_json(folder / "config.json", {"model_type": "tfidf"})
        write_json(folder / _FILE, self._idf)
        self.vocabulary.save(folder)

    def init(self) -> Params:
        return jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), self.shapes())

    def shapes(self) -> Params:
        size = len(self._idf) + self.vocabulary.num_cues
        shapes = {"kernel": (size, self._num_labels), "bias": (self._num_labels,)}
        return {name: jax.ShapeDtypeStruct(shape, np.float32) for name, shape in shapes.items()}

    def read(self, dialogues: Sequence[Dialogue], name: str) -> Any:
        return self.features(turns_of(dialogues), places_of(dialogues))

    def encode(self, predict: Predict, features: Any) -> Encoded:
        layer = from_params(predict, dict)  # A copy of all parameters, on the host.
        return Encoded(probabilities(layer, features), {})

    def features(self, turns: Sequence[Turn], places: Sequence[int]) -> Any:
        if not turns:
            return np.zeros((0, len(self._idf) + self.vocabulary.num_cues))
        terms = self._fitted.transform(turn.text for turn in turns)
        return scipy.sparse.hstack([terms, self.vocabulary.cues(turns, places)], format="csr")

    @functools.cached_property
    def _fitted(self) -> Any:
        terms = sorted(self._idf)
        vectorizer = _vectorizer(terms)
        vectorizer.idf_ = np.array([self._idf[term] for term in terms])
        return vectorizer


def solve(task: TaggingTask[TfidfEncoder], predict: Predict) -> Evaluation:
    turns = turns_of(as_dialogues(task.data.labelled))
    features = task.encoder.features(turns, places_in(task.data.labelled))
    dev = Encoded(task.encoder.read(task.data.splits.dev, "dev"), {})
    return best_regression(task, features, turns, dev, _STRENGTHS)


def _vectorizer(terms: Sequence[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=terms_of, vocabulary=terms, sublinear_tf=True)


METHOD = Method(encoder=EncoderFactory(TfidfEncoder.build, TfidfEncoder.load), validate=solve)
ENTRY = tagger_entry(METHOD)
