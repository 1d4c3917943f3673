"""The evidence on a turn's label that NormMark's q(c) begins from: a classifier that is solved.

It is the best on dev of many self-trained regressions and of the probe's own. So it scores at least
as well there as the probe does.
"""

import dataclasses
import logging
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.errors import InputError
from deontic_jax.models.layers import Params
from deontic_jax.runs.stored import open_model
from deontic_jax.tagging.baselines.probe import strengths_for
from deontic_jax.tagging.described import Described
from deontic_jax.tagging.encoder import TokenEncoder
from deontic_jax.tagging.model import Tagged
from deontic_jax.tagging.regression import fits, probabilities, with_folds
from deontic_jax.tagging.scores import score_turns
from deontic_jax.tagging.selftraining import UNKNOWN, Features, Pool, SelfTraining
from deontic_jax.tagging.splits import labels_in
from deontic_jax.tagging.task import TaggingTask
from deontic_jax.tagging.windows import TaggingData, Window, are_few, beside_previous, places_of
from deontic_jax.training.task import Evaluation, Predict

log = logging.getLogger(__name__)

_PREVIOUS_WEIGHTS = (0.35, 0.0, 0.7, 1.0)  # The first serves where there is no label to choose by.
_MANY_LABELS = 1000  # They can use the directions that `Features` drops, also of the previous turn.
_AVERAGED = 5  # The mean of the best few depends less on dev's noise than the best one does.


class Candidate(NamedTuple):
    layer: Params  # Of a turn's encoding beside the previous turn's.
    settings: dict[str, float]


class Evidence:
    """Learns from the pretrained encoder's output, whether or not steps go on to tune it."""

    def __init__(self, config: ConfigDict, data: TaggingData, encoder: TokenEncoder):
        self._config, self._data, self._encoder = config, data, encoder
        ids: dict[str | None, int] = {label: i for i, label in enumerate(data.labels)}
        self._labels = np.array([ids.get(t.label, UNKNOWN) for w in data.windows for t in w.turns])
        is_used = np.repeat(
            [bool(window.labels or data.unlabelled) for window in data.windows],
            [len(window.turns) for window in data.windows],
        )
        dialogues = data.splits.train + data.splits.unlabelled
        encodings = encoder.encode_pretrained(data.turns, places_of(dialogues))
        is_open = is_used & (self._labels == UNKNOWN) & config.data.use_unlabelled
        self._pool = Pool(encodings, self._places(dialogues), is_used, is_open, self._described())

        options, reads_previous = config.evidence, config.model.get("extended", True)
        self._previous_weights = _PREVIOUS_WEIGHTS if reads_previous else (0.0,)
        widths = encoder.network.size, encoder.vocabulary.num_terms
        self._features = Features(self._pool, widths, options.foresight, reads_previous)
        self._training = SelfTraining(
            *(self._pool, self._features, len(data.labels), config.objective.class_balance),
            guesses=options.guesses,
            looks_ahead=options.look_ahead,
        )
        self._best: Evaluation | None = None

    def guessed_windows(self) -> list[Window]:
        """The run's unlabelled windows, with the teacher's guesses as their labels."""
        if not (found := self._training.guesses(self._labels, self._previous_weights[0])):
            return self._data.unlabelled
        guesses = iter(next(iter(found.values())))

        def guessed(turn: Turn) -> Turn:
            label = next(guesses)
            return dataclasses.replace(turn, label=[*self._data.labels, None][label])

        pairs = [(window, tuple(map(guessed, window.turns))) for window in self._data.windows]
        return [window._replace(turns=turns) for window, turns in pairs if not window.labels]

    def best(self, task: TaggingTask, predict: Predict) -> Evaluation:
        """Its scores on dev, with its layer as `fitted`. The encoder must be frozen."""
        if self._best is None:
            self._best = self._chosen(task, predict)
        return self._best

    def _chosen(self, task: TaggingTask, predict: Predict) -> Evaluation:
        dev, (encodings, counts) = task.data.splits.dev, task.encode(predict, "dev")
        gold, candidates = np.flatnonzero(self._labels != UNKNOWN), self._fit(self._labels)

        def tag(candidates: list[Candidate], features: np.ndarray) -> np.ndarray:
            return np.array([probabilities(each.layer, features) for each in candidates])

        def without(held: np.ndarray) -> np.ndarray:
            labels = self._labels.copy()
            labels[gold[held]] = UNKNOWN
            return tag(self._fit(labels), beside_previous(*self._pool[:2], rows=gold[held]))

        features = beside_previous(encodings, self._places(dev))
        held, probs = with_folds(task, tag(candidates, features), self._labels[gold], without)
        allowed = list(range(len(candidates)))
        if task.data.descriptions and are_few(held) and set(task.labels) - labels_in(held):
            # These turns would favour a fit that forgets the classes which they lack.
            allowed = [n for n in allowed if candidates[n].settings.get("student") == 1] or allowed
        scores = {n: task.rebalanced(held, probs[n])[1] for n in allowed}
        ranked = sorted(allowed, key=lambda n: -scores[n])[: _AVERAGED if held else 1]

        def blended(chosen: list[int]) -> np.ndarray:
            return softmax(np.log(probs[chosen].clip(1e-30)).mean(0), axis=-1)

        probes = [scores[n] for n in allowed if "probe" in candidates[n].settings]
        if task.rebalanced(held, blended(ranked))[1] < max(probes, default=0):
            ranked = ranked[:1]
        layer = jax.tree.map(lambda *x: np.mean(x, 0), *(candidates[n].layer for n in ranked))
        tagged = Tagged(probabilities(layer, features), counts)
        evaluation = score_turns(dev, tagged, task.labels, task.calibrate(held, blended(ranked)))
        findings = {"regressions": [candidates[n].settings for n in ranked]}
        return dataclasses.replace(evaluation, fitted=layer, findings=findings)

    def _fit(self, labels: np.ndarray) -> list[Candidate]:
        jobs = [self._regressions(labels, weight) for weight in self._previous_weights]
        if all(self._data.class_sizes):
            jobs.append(self._probes(labels, 0.0))
            if sum(self._data.class_sizes) > _MANY_LABELS and any(self._previous_weights):
                jobs.append(self._probes(labels, 0.7))
        # Side by side with a thread each, as a solver's own threads mostly wait for each other.
        with (
            threadpool_limits(1),
            warnings.catch_warnings(action="ignore"),
            ThreadPoolExecutor(2) as pool,
        ):
            done: list[list[Candidate]] = list(pool.map(list, reversed(jobs)))  # Slowest first.
        return [candidate for job in reversed(done) for candidate in job]

    def _regressions(self, labels: np.ndarray, weight: float) -> Iterator[Candidate]:
        for weights, settings in self._training.fits(labels, weight):
            yield Candidate(self._features.layer(weights), {"previous_weight": weight, **settings})

    def _probes(self, labels: np.ndarray, previous_weight: float) -> Iterator[Candidate]:
        """As the `probe` task fits them, which reads no terms."""
        gold, size = np.flatnonzero(labels != UNKNOWN), self._encoder.size
        terms = self._encoder.network.size + np.arange(self._encoder.vocabulary.num_terms)
        scales = np.repeat([1, previous_weight], size).astype(np.float32)
        scales[np.append(terms, size + terms)] = 0
        features, weights = (
            beside_previous(*self._pool[:2], rows=gold) * scales,
            self._data.class_weights,
        )
        features = features[:, scales > 0]
        layers = fits(features, labels[gold], weights.astype(float), strengths_for(features))
        for number, layer in enumerate(layers):
            kernel = np.zeros((2 * size, len(weights)), np.float32)
            kernel[scales > 0] = layer["kernel"]
            settings = {"previous_weight": previous_weight, "probe": number}
            yield Candidate(layer | {"kernel": kernel * scales[:, None]}, settings)

    def _places(self, dialogues: Sequence[Dialogue]) -> np.ndarray:
        """Counted from where tagging last forgot the previous turn."""
        places, config = np.array(places_of(dialogues), int), self._config
        return places % config.data.window if config.model.get("reset_each_window") else places

    def _described(self) -> np.ndarray | None:
        data, model = self._data, self._config.model
        if not data.descriptions:
            return None
        if UNKNOWN not in self._labels:
            log.warning("Descriptions teach through unlabelled turns, and this run has none.")
            return None
        described = Described(open_model(model.nli).in_dtype(model.dtype), data.descriptions)
        logits = described.of_train([turn.text for turn in data.turns])
        return logits[:, [list(data.descriptions).index(label) for label in data.labels]]


def check_evidence(config: ConfigDict) -> None:
    needed = ("model.evidence", "evidence.guesses", "data.use_unlabelled")
    values = config.model.get("evidence", True), config.evidence.guesses, config.data.use_unlabelled
    if config.data.labels and not all(values):
        raise InputError(
            f"data.labels has no effect while {needed[values.index(False)]} is false. "
            "Turn that on, or leave data.labels empty."
        )
