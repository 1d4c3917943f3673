"""Tagging with no training: an NLI model says how far a turn entails each label's description."""

import functools
import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import logsumexp, softmax

from deontic_jax.configs.normmark import NLI_MODEL
from deontic_jax.data.cache import cache_dir, read_entry
from deontic_jax.data.chunks import chunks
from deontic_jax.data.descriptions import Descriptions
from deontic_jax.data.dialogues import Dialogue
from deontic_jax.data.digests import value_digest
from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError
from deontic_jax.norms.script import is_latin
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging.encodings import keep, weights_digest
from deontic_jax.tagging.model import Tagged
from deontic_jax.tagging.splits import require_readable
from deontic_jax.tagging.windows import turns_of
from deontic_jax.training.classification import Logits
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.sentences import predict_each

log = logging.getLogger(__name__)

_MAX_LENGTH = 256
_TURNS_AT_A_TIME = 256  # Between two writes to the cache, so that a stopped run loses little.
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
                f"Choose an NLI model, such as {NLI_MODEL}."
            )
        self._entailment, self._tokenizer = own.index("entailment"), stored.tokenizer()
        self._max_length = min(stored.model.config.max_length, _MAX_LENGTH)
        self._is_english = stored.name.partition("@")[0] == NLI_MODEL
        self._is_described = np.array([text is not None for text in descriptions.values()])
        self._claims = [text for text in descriptions.values() if text is not None]
        for claim in self._claims:
            self._check(claim)
        self._stored = stored
        self._predict = Predictor(Logits(stored.model), replicate(stored.inference_params))

    def __call__(self, dialogues: Sequence[Dialogue]) -> Tagged:
        texts = [turn.text for turn in turns_of(dialogues)]
        foreign = self._count_foreign(texts, "the input")
        log_odds, cut = self._log_odds(texts, self._claims)
        if cut:
            log.warning("%d of %d turns are cut to %d tokens.", cut, len(texts), self._max_length)
        probs = softmax(self._logits(texts, log_odds), -1)
        return Tagged(probs, {"cut": cut, "unknown_words": foreign})

    def of_train(self, texts: Sequence[str]) -> np.ndarray:
        """[turn, label]: the logits of its tags. Each answer is kept on disk for later runs."""
        self._count_foreign(texts, "train")
        model = weights_digest(self._stored.model.config, self._stored.params).hexdigest()
        columns = [self._kept_log_odds(texts, claim, model) for claim in self._claims]
        return self._logits(texts, np.transpose(columns))

    def _kept_log_odds(self, texts: Sequence[str], claim: str, model: str) -> list[float]:
        path = cache_dir() / "encodings" / f"{value_digest([model, claim])}.json"
        known = json.loads(read_entry(path) or "{}")
        keys = {text: value_digest([text]) for text in texts}
        if missing := [text for text in keys if keys[text] not in known]:
            log.info("Rating %d turns by %s", len(missing), quoted(claim))
        for chunk in chunks(missing, _TURNS_AT_A_TIME):
            log_odds = self._log_odds(chunk, [claim])[0][:, 0].tolist()
            known |= dict(zip(map(keys.get, chunk), log_odds, strict=True))
            keep(path, json.dumps(known).encode())
        return [known[keys[text]] for text in texts]

    def _logits(self, texts: Sequence[str], log_odds: np.ndarray) -> np.ndarray:
        scores = np.full((len(texts), len(self._is_described)), _LEAD)
        scores[:, self._is_described] = log_odds - self._ordinary
        is_empty = np.array([not text for text in texts], bool)
        scores[np.outer(is_empty, self._is_described)] = 0
        return scores / _TEMPERATURE

    @functools.cached_property
    def _ordinary(self) -> np.ndarray:
        _, *turns = Path(__file__).with_name("ordinary_turns.txt").read_text("utf-8").splitlines()
        return self._log_odds(turns, self._claims)[0].mean(0).clip(_PLAIN_NO)

    def _log_odds(self, texts: Sequence[str], claims: list[str]) -> tuple[np.ndarray, int]:
        """[text, claim], and how many of the texts were cut."""
        if not texts:
            return np.zeros((0, len(claims))), 0
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        turns = [text for text in places for _ in claims]
        tokens = self._tokenizer.encode(turns, claims * len(places), max_length=self._max_length)
        logits = np.array(predict_each(self._predict, tokens), float)
        others = logsumexp(np.delete(logits, self._entailment, -1), -1)
        rows, shape = [places[text] for text in texts], (len(places), -1)
        is_cut = np.reshape([each.was_cut for each in tokens], shape).max(1)
        return (logits[:, self._entailment] - others).reshape(shape)[rows], int(is_cut[rows].sum())

    def _count_foreign(self, texts: Sequence[str], name: str) -> int:
        if foreign := sum(self._is_english and not is_latin(text) for text in texts):
            key = "model.nli" if name == "train" else "--model"
            advice = f"Name a multilingual NLI model with {key}."
            require_readable(foreign, len(texts), name, "the default model", advice)
            log.warning("%d of %d turns are in a script that the model lacks.", foreign, len(texts))
        return foreign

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
                "or name a multilingual NLI model with --model, or in training with model.nli."
            )
