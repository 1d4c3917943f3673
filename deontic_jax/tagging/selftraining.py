"""A linear classifier of turns that also learns from unlabelled ones. It works on arrays alone.

Unlabelled turns serve it twice. They show which features of a turn foretell the next one, as a
question does its answer. And a teacher guesses their labels, for a student to learn from. The
teacher sees what a tagger may not, or could not afford: the next turn, and the descriptions' tags.
The constants were chosen on the dev dialogues of Persuasion for Good, SocialDial and DailyDialog.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.optimize
from jaxtyping import Bool, Float, Int
from scipy.special import log_softmax, softmax

from deontic_jax.models.layers import Params
from deontic_jax.tagging.windows import beside_previous, class_weights

UNKNOWN = -1  # In place of a label.

_SAMPLE = 12_000  # The most turns that set the directions, or that the student learns from.
_DIRECTIONS = (384, 192)  # Kept of the pooled states, and of the terms.
_FORETELLING = 16
_STRENGTHS = (3, 10, 30, 100, 300)  # Inverse penalties, for features of unit length.
_TEACHER_STRENGTH, _STUDENT_STRENGTH = 30, 10
_GUESSED_SHARE = 0.8  # Of the turns that a class is expected to have.
# How far that follows the teacher's tags, and not the labels, which may favour rare classes.
_OWN_SHARES = (0.8, 0.0)
_GUESS_WEIGHT = 2.0  # Of all guesses together, against all gold labels.
_DESCRIBED_PRIOR, _DESCRIBED_FEATURES = 3.0, 0.3  # Scale their logits, for the teacher.
_LEAST_GOLD = 100  # With fewer gold labels, the guesses weigh as much as with these.
_TURNS_FOR_DESCRIPTIONS = 25  # For the classes' shares, descriptions count as so many labels.


class Pool(NamedTuple):
    """The turns of whole dialogues, in order."""

    encodings: Float[np.ndarray, "n d"]
    places: Int[np.ndarray, " n"]
    is_used: Bool[np.ndarray, " n"]  # The others are only the context of these.
    is_open: Bool[np.ndarray, " n"]  # Used and without a label, so open to a guess.
    described: Float[np.ndarray, "n k"] | None  # The logits that the descriptions give.


class Features:
    """A linear map from a turn's encoding, and the previous turn's, to a few hundred numbers.

    Args:
        widths: Of the encodings' pooled states and terms. Cues follow these.
    """

    def __init__(self, pool: Pool, widths: Sequence[int], foretells: bool, reads_previous: bool):
        used = np.flatnonzero(pool.is_used)
        sample = used[:: _stride(used) | 1]  # Odd, since two speakers take turns.
        *blocks, cues = np.split(pool.encodings[sample], np.cumsum(widths), axis=1)
        maps = [_main_directions(*pair) for pair in zip(blocks, _DIRECTIONS, strict=True)]
        self._map = scipy.linalg.block_diag(*maps, np.eye(cues.shape[1]) / widths[0] ** 0.5)
        self._map, self._reads_previous = self._map.astype(np.float32), reads_previous
        self.seen = self.of(pool.encodings, pool.places)

        is_last = np.append(pool.places[1:] == 0, True)[:, None]
        following = np.roll(self.seen[:, : maps[0].shape[1] // 3], -1, axis=0)
        self.ahead = np.hstack([following * ~is_last * 0.7, is_last], dtype=np.float32)
        self.foretelling = _correlates(self.seen[sample], self.ahead[sample]) * foretells

    def of(self, encodings: np.ndarray, places: np.ndarray) -> Float[np.ndarray, "n f"]:
        """A turn's own, the previous turn's, and a one."""
        both = beside_previous(encodings @ self._map, places, self._reads_previous)
        return np.hstack([both, np.ones((len(both), 1), np.float32)])

    def prior(self, previous_weight: float) -> Float[np.ndarray, "f g"]:
        """Maps them to features on which one penalty is right for all."""
        scales = np.append(np.repeat([1, previous_weight], self._map.shape[1]), 1)
        return np.hstack([np.diag(scales)[:, scales > 0], self.foretelling], dtype=np.float32)

    def layer(self, weights: np.ndarray) -> Params:
        """The same classifier, of two encodings side by side."""
        kernel = np.vstack([self._map @ half for half in np.split(weights[:-1], 2)])
        return {"kernel": kernel.astype(np.float32), "bias": weights[-1].astype(np.float32)}


class SelfTraining:
    """Its methods take `labels` with a number for each turn of the pool."""

    def __init__(
        self,
        pool: Pool,
        features: Features,
        num_labels: int,
        class_balance: float,
        *,
        guesses: bool = True,
        looks_ahead: bool = True,
    ):
        self._pool, self._features = pool, features
        self._num_labels, self._balance = num_labels, class_balance
        self._guesses, self._ahead = guesses, features.ahead * looks_ahead

    def fits(
        self, labels: np.ndarray, previous_weight: float
    ) -> Iterator[tuple[Float[np.ndarray, "f k"], dict[str, float]]]:
        """Weights for `Features`, and their settings: the penalty, and the student's share."""
        prior, seen = self._features.prior(previous_weight), self._features.seen
        gold, students = np.flatnonzero(labels != UNKNOWN), []
        for own_shares, guessed in self.guesses(labels, previous_weight).items():
            rows = np.flatnonzero(guessed != UNKNOWN)
            rows = rows[:: _stride(rows)]
            each = _GUESS_WEIGHT * max(len(gold), _LEAST_GOLD) / len(rows)
            weights = np.append(np.ones(len(gold)), np.full(len(rows), min(each, 1)))
            both, targets = np.append(gold, rows), np.append(labels[gold], guessed[rows])
            student = prior @ self._solve(seen[both] @ prior, targets, _STUDENT_STRENGTH, weights)
            students.append((student, {"own_shares": own_shares}))
            yield student, {"student": 1, "own_shares": own_shares}

        own, x = None, seen[gold] @ prior
        for strength in _STRENGTHS if len(gold) else ():
            own = self._solve(x, labels[gold], strength, start=own)
            for student, settings in students:
                yield (prior @ own + student) / 2, {"student": 0.5, "C": strength, **settings}
            yield prior @ own, {"student": 0, "C": strength}

    def guesses(
        self, labels: np.ndarray, previous_weight: float
    ) -> dict[float, Int[np.ndarray, " n"]]:
        """Labels for unlabelled turns, by each estimate of the classes' shares. It may be empty."""
        prior = self._features.prior(previous_weight)
        seen, ahead, described = self._features.seen, self._ahead, self._pool.described
        gold = np.flatnonzero(labels != UNKNOWN)
        rest = np.flatnonzero(self._pool.is_open)
        if not (self._guesses and len(rest)):
            return {}
        sizes = np.bincount(labels[gold], minlength=self._num_labels).astype(float)
        offset = np.zeros((len(labels), self._num_labels), np.float32)
        if described is not None:
            tags = np.bincount(described[rest].argmax(1), minlength=self._num_labels)
            sizes += _TURNS_FOR_DESCRIPTIONS * tags / len(rest)
            centred = described - described[self._pool.is_used].mean(0)
            ahead, offset = (
                np.hstack([ahead, _DESCRIBED_FEATURES * centred], dtype=np.float32),
                _DESCRIBED_PRIOR * described,
            )
        x = np.hstack([seen[gold] @ prior, ahead[gold]])
        weights = self._solve(x, labels[gold], _TEACHER_STRENGTH, offset=offset[gold])
        of_seen, of_ahead = np.split(weights, [prior.shape[1]])
        logits = (seen @ (prior @ of_seen) + ahead @ of_ahead + offset)[rest]

        told = np.bincount(logits.argmax(1), minlength=self._num_labels) / len(rest)
        found = {own: np.full(len(labels), UNKNOWN) for own in _OWN_SHARES}
        for own, guessed in found.items():
            guessed[rest] = _surest(logits, own * told + (1 - own) * sizes / sizes.sum())
        return found

    def _solve(
        self,
        x: np.ndarray,
        targets: np.ndarray,
        strength: float,
        weights: np.ndarray | float = 1.0,
        offset: np.ndarray | float = 0.0,
        start: np.ndarray | None = None,
    ) -> np.ndarray:
        """Logistic regression. Unlike scikit-learn's, it takes an offset, and absent classes."""
        start = np.zeros((x.shape[1], self._num_labels), np.float32) if start is None else start
        wanted = np.eye(self._num_labels)[targets]
        weights = weights * class_weights(wanted.sum(0), self._balance)[targets]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            log_probs = log_softmax(x @ flat.reshape(start.shape).astype(np.float32) + offset, 1)
            errors = (weights[:, None] * (np.exp(log_probs) - wanted)).astype(np.float32)
            value = flat @ flat / (2 * strength) - weights @ (wanted * log_probs).sum(1)
            return value, (errors.T @ x).T.ravel() + flat / strength

        options = {"maxiter": 100, "ftol": 1e-6}
        best = scipy.optimize.minimize(loss, start.ravel(), (), "L-BFGS-B", True, options=options)
        return best.x.reshape(start.shape).astype(np.float32)


def _surest(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each class labels the turns that are likeliest to be its own, as many as its share allows."""
    for _ in range(20):  # Until the classes' mean probabilities are their shares.
        logits = logits + np.log((shares + 1e-6) / (softmax(logits, 1).mean(0) + 1e-30))
    counts = np.ceil(_GUESSED_SHARE * shares * len(logits)).astype(int)
    surest = np.argsort(-log_softmax(logits, 1), axis=0, kind="stable")
    guessed = np.full(len(logits), UNKNOWN)
    for label in np.argsort(-counts):  # Where two claim a turn, the rarer gets it.
        guessed[surest[: counts[label], label]] = label
    return guessed


def _main_directions(x: np.ndarray, count: int) -> np.ndarray:
    """Onto the principal components, with the minor ones damped, at a mean length of one."""
    from sklearn.utils.extmath import randomized_svd

    if not x.any():
        return np.zeros((x.shape[1], 0))
    _, spreads, directions = randomized_svd(x, min(count, *x.shape), n_iter=2, random_state=0)
    damping = spreads / np.hypot(spreads, spreads[len(spreads) // 4] + 1e-3 * spreads[0])
    return directions.T * damping * len(x) ** 0.5 / np.linalg.norm(spreads * damping)


def _correlates(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The directions of x that say most about y, by regularized canonical correlation."""

    def whitening(z: np.ndarray) -> np.ndarray:
        variances, directions = np.linalg.eigh(z.T @ z / len(z))
        return directions / np.sqrt(variances.clip(0) + 3 * variances.mean() + 1e-6)

    x, y = x - x.mean(0), y - y.mean(0)
    of_x = whitening(x)
    directions, correlations, _ = np.linalg.svd(of_x.T @ (x.T @ y) @ whitening(y), False)
    found = of_x @ (directions * correlations**2)[:, :_FORETELLING]
    return found * (0.85 * len(x) ** 0.5 / (np.linalg.norm(x @ found) + 1e-6))


def _stride(rows: np.ndarray) -> int:
    return math.ceil(len(rows) / _SAMPLE)
