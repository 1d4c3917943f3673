"""Tagging in two stages: an encoder reads each turn alone, and a network reads the encodings."""

import abc
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float
from ml_collections import ConfigDict

from deontic_jax.data.batching import padded
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.errors import InputError
from deontic_jax.models.encoder import Encoder
from deontic_jax.models.layers import Params
from deontic_jax.models.packed import Packed
from deontic_jax.models.pooling import SentenceEncoder
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging.places import places_of
from deontic_jax.tagging.tagging import Tagged, Tagging, turns_of
from deontic_jax.tagging.vocabulary import Vocabulary
from deontic_jax.training.backbone import as_configured
from deontic_jax.training.sentences import predict_each
from deontic_jax.training.task import Predict

log = logging.getLogger(__name__)

_STREAM_LENGTH = 128


class TurnEncoder(Protocol):
    @property
    def size(self) -> int: ...
    @property
    def max_length(self) -> int: ...
    def shapes(self) -> Params: ...
    def __call__(
        self, params: Params, packed: Packed, dropout: jax.Array | None = None
    ) -> Float[Array, "n size"]: ...


class Stream(NamedTuple):
    """A stretch of turns from dialogues laid end to end, so that one shape serves any length."""

    carry: Any
    pooled: Float[Any, "t d"]
    cues: Float[Any, "t cues"]
    is_first: Bool[Any, " t"]  # A dialogue begins here.


def pretrained_encoder(config: ConfigDict, files: ModelFiles) -> SentenceEncoder:
    backbone = build_model(files, head=False)
    if not isinstance(backbone, Encoder):
        raise InputError(
            f"{files.name} is not an encoder. The {config.task} task needs one of the BERT "
            "family, such as sentence-transformers/all-MiniLM-L6-v2."
        )
    return SentenceEncoder(as_configured(backbone, config), config.model.pooling)


class EncodedTagging(Tagging):
    """The parameters are "backbone", "scaling", and what `initial` returns."""

    def __init__(
        self,
        config: ConfigDict,
        labels: Sequence[str],
        files: ModelFiles,
        tokenizer: Tokenizer,
        vocabulary: Vocabulary,
    ):
        self.config, self.labels, self.files = config, labels, files
        self.tokenizer, self.vocabulary = tokenizer, vocabulary
        self.encoder = self._encoder()
        self.encoding_size = self.encoder.size + vocabulary.num_cues
        # A cue stands beside thousands of features, and would be lost at their scale.
        self.cue_scale = self.encoder.size**0.5

    @classmethod
    def load(cls, stored: StoredModel) -> Self:
        vocabulary = Vocabulary.load(stored.files)
        return cls(stored.config, stored.labels, stored.files, stored.tokenizer(), vocabulary)

    def save(self, folder: Path) -> None:
        self.files.save_config(folder)
        self.tokenizer.save(folder)
        self.vocabulary.save(folder)

    def _encoder(self) -> TurnEncoder:
        return pretrained_encoder(self.config, self.files)

    @abc.abstractmethod
    def initial(self, key: jax.Array) -> Params:
        """The second stage's parameters, newly drawn, under their name."""

    @abc.abstractmethod
    def blank_carry(self) -> Any:
        """Zeros in the shapes of what the second stage remembers of a dialogue."""

    @abc.abstractmethod
    def tag_stream(
        self, params: Params, carry: Any, encodings: Float[Array, "t d"], is_first: Array
    ) -> tuple[Any, Float[Array, "t k"]]: ...

    def shapes(self) -> Params:
        vector = jax.ShapeDtypeStruct((self.encoder.size,), jnp.float32)
        return {
            "backbone": self.encoder.shapes(),
            "scaling": {"center": vector, "spread": vector},
            **jax.eval_shape(self.initial, jax.random.key(0)),
        }

    def encodings(
        self, params: Params, pooled: Float[Any, "*b d"], cues: Float[Any, "*b cues"]
    ) -> Float[Array, "*b d+cues"]:
        """h, the input of the second stage."""
        scaled = (pooled - params["scaling"]["center"]) / params["scaling"]["spread"]
        return jnp.concatenate([scaled, cues * self.cue_scale], axis=-1)

    def predict(self, params: Params, batch: Packed | Stream) -> Any:
        """For packed turns, their pooled states. For a stream, the last carry and probabilities."""
        if isinstance(batch, Packed):
            return self.encoder(params["backbone"], batch)
        encodings = self.encodings(params, batch.pooled, batch.cues)
        return self.tag_stream(params, batch.carry, encodings, batch.is_first)

    def __call__(self, predict: Predict, dialogues: Sequence[Dialogue], what: str) -> Tagged:
        tokens, unread = self.read(turns_of(dialogues), what)
        return Tagged(self.from_pooled(predict, dialogues, self.pooled(predict, tokens)), unread)

    def read(self, turns: Sequence[Turn], what: str) -> tuple[list[Tokens], dict[str, int]]:
        """The turns' tokens, and counts of those that the encoder does not get whole."""
        limit = min(self.config.data.max_length, self.encoder.max_length)
        tokens = self.tokenizer.encode([turn.text for turn in turns], max_length=limit)
        if cut := sum(sequence.was_cut for sequence in tokens):
            log.warning("%d of %d turns in %s are cut to %d tokens.", cut, len(tokens), what, limit)
        unknown = self.tokenizer.unknown_id
        if foreign := sum(3 * t.ids.count(unknown) > max(len(t.ids) - 2, 3) for t in tokens):
            log.warning(
                "In %d of %d turns in %s, over a third of the tokens are unknown to the encoder. "
                "If it is for another language, train with another model.pretrained, such as "
                "google-bert/bert-base-chinese.",
                *(foreign, len(tokens), what),
            )
        return tokens, {"cut": cut, "unknown_words": foreign}

    def pooled(self, predict: Predict, tokens: Sequence[Tokens]) -> np.ndarray:
        return np.reshape(predict_each(predict, tokens), (len(tokens), self.encoder.size))

    def from_pooled(
        self, predict: Predict, dialogues: Sequence[Dialogue], pooled: np.ndarray
    ) -> np.ndarray:
        """[turn, label], from the pooled states of all the dialogues' turns."""
        places = places_of(dialogues)
        cues, is_first = self.vocabulary.cues(turns_of(dialogues), places), np.equal(places, 0)
        carry, probs = self.blank_carry(), [np.zeros((0, len(self.labels)), np.float32)]
        for first in range(0, len(pooled), _STREAM_LENGTH):
            stretch = (
                padded(x[first : first + _STREAM_LENGTH], (_STREAM_LENGTH, *x.shape[1:]))
                for x in (pooled, cues, is_first)
            )
            carry, stretch_probs = next(predict([Stream(carry, *stretch)]))
            probs.append(stretch_probs)
        return np.concatenate(probs)[: len(pooled)]
