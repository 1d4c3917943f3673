"""The encoder of tokens: a network pools each turn alone, and the turn's cues are added."""

import functools
import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float
from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.errors import InputError
from deontic_jax.models.encoder import Encoder
from deontic_jax.models.layers import Params
from deontic_jax.models.packed import Packed
from deontic_jax.models.pooling import SentenceEncoder
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model, load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens
from deontic_jax.runs.stored import StoredModel
from deontic_jax.tagging.encodings import EncodingCache
from deontic_jax.tagging.model import Encoded, from_params, on_devices
from deontic_jax.tagging.splits import require_readable
from deontic_jax.tagging.task import EncoderFactory
from deontic_jax.tagging.vocabulary import NO_VOCABULARY, Vocabulary, commonest_words
from deontic_jax.tagging.windows import TaggingData, places_of, turns_of
from deontic_jax.training.backbone import as_configured, backbone_is_trained
from deontic_jax.training.sentences import predict_each
from deontic_jax.training.task import Predict

log = logging.getLogger(__name__)

# The keys of `config.model` that a transformer encoder reads, besides those of every task.
ENCODER_KEYS = {"pooling", "standardize", "speakers", "place"}

_TURNS_FOR_SCALING = 2048


class Backbone(NamedTuple):
    """The network that pools a turn's tokens, and how it is trained."""

    network: Any  # A `SentenceEncoder`, or anything with its attributes and its call.
    init: Callable[[], Params]
    learning_rate: Callable[[str], float]
    is_frozen: bool = False  # A run then encodes each turn once, and keeps the result on disk.
    is_standardized: bool = False
    reads_own_words: bool = False  # The ids of the run's vocabulary, and not the tokenizer's.


def transformer(config: ConfigDict, files: ModelFiles, vocabulary: Vocabulary) -> Backbone:
    encoder = build_model(files, head=False)
    if not isinstance(encoder, Encoder):
        raise InputError(
            f"{files.name} is not an encoder. The {config.task} task needs one of the BERT "
            "family, such as sentence-transformers/all-MiniLM-L6-v2."
        )

    @functools.cache
    def init() -> Params:
        return jax.device_get(load_pretrained(config.model.pretrained, head=False)[1])

    def learning_rate(path: str) -> float:
        is_trained = backbone_is_trained(path, config, encoder.config)
        return config.optimizer.encoder_learning_rate if is_trained else 0.0

    return Backbone(
        SentenceEncoder(as_configured(encoder, config), config.model.pooling),
        init,
        learning_rate,
        is_frozen=config.model.trainable_layers == 0,
        is_standardized=config.model.standardize,
    )


class Inputs(NamedTuple):
    tokens: list[Tokens]
    cues: Float[np.ndarray, "turn cue"]
    counts: dict[str, int]


class TokenEncoder:
    """A `TurnEncoder` whose parameters are "backbone" and "scaling".

    Args:
        data: What a run trains on, or None for a stored run.
        dry_run: Reads no weights, so a frozen backbone's encodings are zeros.

    Attributes:
        train_tokens: Of each turn of train, and then of the unlabelled dialogues.
        train_pooled: A frozen backbone's output for these, and otherwise None.
        rows: Where a text is in both.
    """

    def __init__(
        self,
        config: ConfigDict,
        backbone: Backbone,
        files: ModelFiles,
        tokenizer: Tokenizer,
        vocabulary: Vocabulary,
        data: TaggingData | None = None,
        dry_run: bool = False,
    ):
        self.backbone, self.network = backbone, backbone.network
        self.tokenizer, self.vocabulary = tokenizer, vocabulary
        self._files, self._dry_run = files, dry_run
        self._max_length = min(config.data.max_length, self.network.max_length)
        self.size = self.network.size + vocabulary.num_cues
        # A cue stands beside thousands of features, and would be lost at their scale.
        self.cue_scale = self.network.size**0.5

        turns = data.turns if data else []
        self.rows = {turn.text: row for row, turn in enumerate(turns)}
        self.train_tokens, self.train_counts = self._tokenize(turns, "train")
        self.train_pooled: np.ndarray | None = None
        if data and backbone.is_frozen:
            # Every host encodes now, at once. Train is cached apart, so that runs share it
            # whatever their unlabelled dialogues.
            count = len(turns_of(data.splits.train))
            parts = self.train_tokens[:count], self.train_tokens[count:]
            self.train_pooled = np.concatenate([self._pretrained(part) for part in parts])

    def init(self) -> Params:
        return {"backbone": self.backbone.init(), "scaling": self._initial_scaling()}

    def shapes(self) -> Params:
        vector = jax.ShapeDtypeStruct((self.network.size,), np.float32)
        return {"backbone": self.network.shapes(), "scaling": {"center": vector, "spread": vector}}

    def learning_rate(self, path: str) -> float:
        return self.backbone.learning_rate(path) if path.startswith("backbone/") else 0.0

    def read(self, dialogues: Sequence[Dialogue], name: str) -> Inputs:
        turns = turns_of(dialogues)
        tokens, counts = self._tokenize(turns, name)
        return Inputs(tokens, self.vocabulary.cues(turns, places_of(dialogues)), counts)

    def encode(self, predict: Predict, inputs: Inputs) -> Encoded:
        if self.train_pooled is None:
            pooled = self._pooled(predict, inputs.tokens)
        else:  # A run with a frozen backbone keeps dev and test on disk too.
            pooled = self._pretrained(inputs.tokens)
        encodings = self.encodings(from_params(predict, _scaling), pooled, inputs.cues, np)
        return Encoded(encodings, inputs.counts)

    def encode_train(
        self, predict: Predict, turns: Sequence[Turn], places: Sequence[int]
    ) -> np.ndarray:
        """The encodings of some training turns, for a head that is solved."""
        rows = [self.rows[turn.text] for turn in turns]
        if self.train_pooled is None:
            pooled = self._pooled(predict, [self.train_tokens[row] for row in rows])
        else:
            pooled = self.train_pooled[rows]
        cues = self.vocabulary.cues(turns, places)
        return self.encodings(from_params(predict, _scaling), pooled, cues, np)

    def encode_pretrained(self, turns: Sequence[Turn], places: Sequence[int]) -> np.ndarray:
        """The encodings that all of `train_tokens` have before any step."""
        pooled = self.train_pooled
        pooled = self._pretrained(self.train_tokens) if pooled is None else pooled
        return self.encodings(
            self._initial_scaling(), pooled, self.vocabulary.cues(turns, places), np
        )

    def encodings(
        self, scaling: Params, pooled: Float[Any, "*b d"], cues: Float[Any, "*b c"], xp: ModuleType
    ) -> Float[Any, "*b d+c"]:
        """h, which a head reads. `xp` is numpy on the host, and jax.numpy in a loss."""
        scaled = (pooled - scaling["center"]) / scaling["spread"]
        return xp.concatenate([scaled, cues * self.cue_scale], axis=-1)

    def save(self, folder: Path) -> None:
        self._files.save_config(folder)
        self.tokenizer.save(folder)
        self.vocabulary.save(folder)

    def _tokenize(self, turns: Sequence[Turn], name: str) -> tuple[list[Tokens], dict[str, int]]:
        """The turns' tokens, and counts of those that the network does not get whole."""
        limit = self._max_length
        tokens = self.tokenizer.encode([turn.text for turn in turns], max_length=limit)
        if cut := sum(sequence.was_cut for sequence in tokens):
            log.warning("%d of %d turns in %s are cut to %d tokens.", cut, len(tokens), name, limit)
        unknown = self.tokenizer.unknown_id
        is_foreign = [3 * t.ids.count(unknown) > max(len(t.ids) - 2, 3) for t in tokens]
        unread = sum(
            x and any(c.isalpha() and not c.isascii() for c in turn.text)
            for x, turn in zip(is_foreign, turns, strict=True)
        )
        advice = "Train with a model.pretrained for it, such as google-bert/bert-base-chinese."
        require_readable(unread, len(turns), name, "the encoder", advice)
        if foreign := sum(is_foreign):
            log.warning(
                "In %d of %d turns in %s, over a third of the tokens are unknown to the encoder.",
                *(foreign, len(tokens), name),
            )
        if self.backbone.reads_own_words:
            own = (self.vocabulary.own_ids(sequence.ids) for sequence in tokens)
            tokens = [Tokens(ids, [0] * len(ids), was_cut=False) for ids in own]
        return tokens, {"cut": cut, "unknown_words": foreign}

    def _pooled(self, predict: Predict, tokens: Sequence[Tokens]) -> np.ndarray:
        """By the backbone as it is now."""
        rows = predict_each(functools.partial(on_devices, predict, self._pool), tokens)
        return np.array(rows, np.float32).reshape(len(tokens), self.network.size)

    def _pool(self, params: Params, packed: Packed) -> jax.Array:
        return self.network(params["backbone"], packed)

    def _pretrained(self, tokens: Sequence[Tokens]) -> np.ndarray:
        """By the backbone as it was before any step."""
        if self._dry_run:
            return np.zeros((len(tokens), self.network.size), np.float32)
        return self._cache(tokens)

    @functools.cached_property
    def _cache(self) -> EncodingCache:
        return EncodingCache(self.network, self.backbone.init())

    def _initial_scaling(self) -> Params:
        """From a sample of the training turns. No step changes it."""
        if not self.backbone.is_standardized:
            size = self.network.size
            return {"center": np.zeros(size, np.float32), "spread": np.ones(size, np.float32)}
        sample = slice(None, None, math.ceil(len(self.train_tokens) / _TURNS_FOR_SCALING))
        if self.train_pooled is None:
            pooled = self._pretrained(self.train_tokens[sample])
        else:
            pooled = self.train_pooled[sample]
        spread = pooled.std(0)
        spread = spread + 0.1 * spread.mean() + 1e-6  # A feature may be constant.
        return {"center": pooled.mean(0), "spread": spread}


def _scaling(params: Params) -> Params:
    return params["scaling"]


def token_encoder(
    backbone_of: Callable[[ConfigDict, ModelFiles, Vocabulary], Backbone],
    word_limit: Callable[[ConfigDict], int] | None = None,
    uses_terms: Callable[[ConfigDict], bool] = lambda config: False,
) -> EncoderFactory[TokenEncoder]:
    """With `word_limit`, a run keeps the commonest words among so many tokens of each turn."""

    def build(config: ConfigDict, data: TaggingData, dry_run: bool) -> TokenEncoder:
        name, words = config.model.pretrained, []
        files, tokenizer = ModelFiles(name), Tokenizer.load(name)
        if word_limit:
            words = commonest_words(
                word_ids(tokenizer, data.turns, word_limit(config)), config.data.vocab_size
            )
        vocabulary = Vocabulary.of(config.model, data.splits.train, words, uses_terms(config))
        backbone = backbone_of(config, files, vocabulary)
        return TokenEncoder(config, backbone, files, tokenizer, vocabulary, data, dry_run)

    def load(stored: StoredModel) -> TokenEncoder:
        config, files, vocabulary = stored.config, stored.files, Vocabulary.load(stored.files)
        backbone = backbone_of(config, files, vocabulary)
        return TokenEncoder(config, backbone, files, stored.tokenizer(), vocabulary)

    def check(config: ConfigDict) -> None:
        backbone_of(config, ModelFiles(config.model.pretrained), NO_VOCABULARY)

    return EncoderFactory(build, load, check, is_exported=backbone_of is transformer)


def word_ids(tokenizer: Tokenizer, turns: Sequence[Turn], limit: int) -> list[list[int]]:
    """The first tokens of each turn, with no special ones."""
    texts = [turn.text for turn in turns]
    return [t.ids for t in tokenizer.encode(texts, max_length=limit, special_tokens=False)]


TRANSFORMER = token_encoder(transformer)
