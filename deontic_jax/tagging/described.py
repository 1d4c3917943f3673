"""Tagging with no training: an NLI model says how far a turn entails each label's description."""

import functools
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import logsumexp, softmax

from deontic_jax.data.descriptions import Descriptions
from deontic_jax.data.dialogues import Dialogue
from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError
from deontic_jax.norms.script import is_latin
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging.model import Tagged
from deontic_jax.tagging.splits import require_readable
from deontic_jax.tagging.windows import turns_of
from deontic_jax.training.classification import Logits
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.sentences import predict_each

log = logging.getLogger(__name__)

DEFAULT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"

_MAX_LENGTH = 256
# These were chosen on the dev dialogues of DailyDialog and Persuasion for Good.
_PLAIN_NO = -5.0  # Lower log odds for the ordinary turns earn a description no head start.
_LEAD = 7.0  # How far a turn must pass the ordinary ones to leave the label `none`.
_TEMPERATURE = 3.5


class Described:
    """Reads each turn alone.

    A vague description is entailed by most turns, so its score is taken relative to ordinary ones.
    These are fixed: the input's own mean would make a tag depend on later turns.
    """

    def __init__(self, stored: StoredModel, descriptions: Descriptions):
        stored.allow_labels()
        own = [label.strip().lower() for label in getattr(stored.model, "labels", ())]
        if "entailment" not in own:
            raise InputError(
                f"{stored.name} has no output called entailment, so it cannot tag by descriptions. "
                f"Choose an NLI model, such as {DEFAULT_MODEL}."
            )
        self._entailment, self._tokenizer = own.index("entailment"), stored.tokenizer()
        self._max_length = min(stored.model.config.max_length, _MAX_LENGTH)
        self._is_english = stored.name.partition("@")[0] == DEFAULT_MODEL
        self._is_described = np.array([text is not None for text in descriptions.values()])
        self._claims = [text for text in descriptions.values() if text is not None]
        for claim in self._claims:
            self._check(claim)
        self._predict = Predictor(Logits(stored.model), replicate(stored.inference_params))

    def __call__(self, dialogues: Sequence[Dialogue]) -> Tagged:
        texts = [turn.text for turn in turns_of(dialogues)]
        if foreign := sum(self._is_english and not is_latin(text) for text in texts):
            advice = "Name a multilingual NLI model with --model."
            require_readable(foreign, len(texts), "the input", "the default model", advice)
            log.warning("%d of %d turns are in a script that the model lacks.", foreign, len(texts))
        log_odds, cut = self._log_odds(texts)
        if cut:
            log.warning("%d of %d turns are cut to %d tokens.", cut, len(texts), self._max_length)
        scores = np.full((len(texts), len(self._is_described)), _LEAD)
        scores[:, self._is_described] = log_odds - self._ordinary
        is_empty = np.array([not text for text in texts], bool)
        scores[np.outer(is_empty, self._is_described)] = 0
        return Tagged(softmax(scores / _TEMPERATURE, -1), {"cut": cut, "unknown_words": foreign})

    @functools.cached_property
    def _ordinary(self) -> np.ndarray:
        _, *turns = Path(__file__).with_name("ordinary_turns.txt").read_text("utf-8").splitlines()
        return self._log_odds(turns)[0].mean(0).clip(_PLAIN_NO)

    def _log_odds(self, texts: Sequence[str]) -> tuple[np.ndarray, int]:
        """[text, claim], and how many of the texts were cut."""
        if not texts:
            return np.zeros((0, len(self._claims))), 0
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        turns = [text for text in places for _ in self._claims]
        tokens = self._tokenizer.encode(
            turns, self._claims * len(places), max_length=self._max_length
        )
        logits = np.array(predict_each(self._predict, tokens), float)
        others = logsumexp(np.delete(logits, self._entailment, -1), -1)
        rows, shape = [places[text] for text in texts], (len(places), -1)
        is_cut = np.reshape([each.was_cut for each in tokens], shape).max(1)
        return (logits[:, self._entailment] - others).reshape(shape)[rows], int(is_cut[rows].sum())

    def _check(self, claim: str) -> None:
        room = self._max_length // 2 - 4  # The longer text is cut, which must be the turn.
        if self._tokenizer.encode([claim], max_length=room, special_tokens=False)[0].was_cut:
            raise InputError(
                f"The description {quoted(claim)} is longer than the limit of {room} tokens. "
                "Give one short sentence."
            )
        if self._is_english and not all(map(is_latin, claim.split())):
            raise InputError(
                f"The default model cannot read {quoted(claim)}. Describe the labels in English, "
                "or name a multilingual NLI model with --model."
            )
