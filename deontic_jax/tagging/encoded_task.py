"""Training a tagger over an encoder, which is tuned, or else frozen and run only once."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, Generic, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from ml_collections import ConfigDict

from deontic_jax.models.layers import Params
from deontic_jax.models.packed import Packed
from deontic_jax.models.pooling import SentenceEncoder
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens
from deontic_jax.tagging.batches import Batch, TurnTable, as_sentences
from deontic_jax.tagging.encoded_tagging import EncodedTagging, pretrained_encoder
from deontic_jax.tagging.encodings import EncodingCache
from deontic_jax.tagging.tagging import Tagged, turns_of
from deontic_jax.tagging.task import DialogueTask
from deontic_jax.tagging.vocabulary import Vocabulary
from deontic_jax.training.backbone import backbone_is_trained
from deontic_jax.training.task import Predict

_TURNS_FOR_SCALING = 2048

T = TypeVar("T", bound=EncodedTagging)


class EncodedTask(DialogueTask, Generic[T]):
    """A `Task` but for its loss."""

    tagging: T

    def __init__(self, config: ConfigDict, kind: type[T], lead_in: int):
        super().__init__(config, lead_in)
        data, splits = config.data, self._splits
        self._is_frozen = config.model.trainable_layers == 0
        self._files = ModelFiles(config.model.pretrained)
        tokenizer = Tokenizer.load(config.model.pretrained)
        turns = turns_of(splits.train + splits.unlabelled)
        texts = [turn.text for turn in turns]

        words = []  # For a network with a vocabulary of its own.
        if "vocab_size" in data:
            length = data.get("decoder_length", data.max_length)
            words = [
                t.ids for t in tokenizer.encode(texts, max_length=length, special_tokens=False)
            ]
        vocabulary = Vocabulary.of(words, data.get("vocab_size", 0), splits.train, config.model)
        self.tagging = kind(config, self.labels, self._files, tokenizer, vocabulary)

        tokens, unread = self.tagging.read(turns, "train")
        self.counts |= unread
        decoded = None
        if "decoder_length" in data:
            decoded = as_sentences(vocabulary.to_decoder(words, data.decoder_length))
        rows = {text: row for row, text in enumerate(texts)}
        self._table = TurnTable(rows, tokens, decoded, vocabulary, self.labels, self.class_weights)
        self._held_out = functools.cache(
            lambda split: self.tagging.read(turns_of(getattr(splits, split)), split)
        )

    def with_encodings(self) -> Self:
        """Runs a frozen encoder now, on every host at once, and not when each first needs it."""
        if self._is_frozen:
            self._train_pooled  # noqa: B018
        return self

    def without_weights(self) -> Self:
        """For a dry run: a frozen encoder's encodings become zeros."""
        self._cache = lambda tokens: np.zeros((len(tokens), self.tagging.encoder.size), np.float32)
        return self

    def initial_params(self) -> Params:
        own = jax.jit(self.tagging.initial)(jax.random.key(self._config.seed))
        return {"backbone": self._backbone_params, "scaling": self._scaling, **own}

    def learning_rate(self, path: str) -> float:
        optimizer = self._config.optimizer
        if path.startswith("backbone/"):
            is_trained = backbone_is_trained(path, self._config, self._pretrained.encoder.config)
            return optimizer.encoder_learning_rate if is_trained else 0.0
        return 0.0 if path.startswith("scaling/") else optimizer.learning_rate

    def size(self, example: Any) -> int:
        return self._table.size(example, self._is_frozen)

    def collator(self, capacity: int) -> Callable[[Sequence[Any]], Any]:
        pooled = self._train_pooled if self._is_frozen else None
        return self._table.collator(self.examples, capacity, pooled)

    def _encodings(self, params: Params, batch: Batch, key: jax.Array) -> Float[Array, "w t d"]:
        pooled = batch.source
        if isinstance(pooled, Packed):
            pooled = self.tagging.encoder(params["backbone"], pooled, dropout=key)
        slot = jnp.cumsum(batch.is_real).reshape(batch.is_real.shape) - 1
        return self.tagging.encodings(params, jnp.asarray(pooled)[slot], batch.cues)

    def _tagged(self, predict: Predict, split: str) -> Tagged:
        tokens, unread = self._held_out(split)
        pooled = self._pooled(predict, tokens)
        return Tagged(
            self.tagging.from_pooled(predict, getattr(self._splits, split), pooled), unread
        )

    def _pooled(self, predict: Predict, tokens: Sequence[Tokens]) -> np.ndarray:
        return self._cache(tokens) if self._is_frozen else self.tagging.pooled(predict, tokens)

    @functools.cached_property
    def _train_pooled(self) -> np.ndarray:
        """For each row of the table. Train is cached apart, so runs without the rest share it."""
        tokens, in_train = self._table.encoder_tokens, len(turns_of(self._splits.train))
        return np.concatenate([self._cache(tokens[:in_train]), self._cache(tokens[in_train:])])

    @functools.cached_property
    def _scaling(self) -> Params:
        """From the pretrained encoder, on a sample of train."""
        size, tokens = self.tagging.encoder.size, self._table.encoder_tokens
        if not self._config.model.get("standardize"):
            return {"center": np.zeros(size, np.float32), "spread": np.ones(size, np.float32)}
        sample = slice(None, None, math.ceil(len(tokens) / _TURNS_FOR_SCALING))
        pooled = self._train_pooled[sample] if self._is_frozen else self._cache(tokens[sample])
        spread = pooled.std(0)
        spread = spread + 0.1 * spread.mean() + 1e-6  # A feature may be constant.
        return {"center": pooled.mean(0), "spread": spread}

    @functools.cached_property
    def _pretrained(self) -> SentenceEncoder:
        return pretrained_encoder(self._config, self._files)

    @functools.cached_property
    def _backbone_params(self) -> Params:
        return jax.device_get(load_pretrained(self._config.model.pretrained, head=False)[1])

    @functools.cached_property
    def _cache(self) -> Callable[[Sequence[Tokens]], np.ndarray]:
        return EncodingCache(self._pretrained, self._backbone_params)
