"""Trains NormMark on windows of labelled and unlabelled turns."""

import functools
import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.models.layers import Params
from deontic_jax.models.normmark.elbo import Turns, packed_elbo
from deontic_jax.models.normmark.objective import Objective
from deontic_jax.models.packed import Packed
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model, load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.tasks.config import as_configured, backbone_is_trained
from deontic_jax.tasks.dialogues.scores import score_turns, warn_of_unseen
from deontic_jax.tasks.dialogues.splits import read_splits
from deontic_jax.tasks.dialogues.windows import (
    Window,
    class_weights,
    label_counts,
    training_windows,
)
from deontic_jax.tasks.normmark.batches import Batch, TurnTable, as_sentences
from deontic_jax.tasks.normmark.encodings import EncodingCache
from deontic_jax.tasks.normmark.model import DialogueModel
from deontic_jax.tasks.normmark.tagging import Tagging, turns_of
from deontic_jax.tasks.normmark.vocabulary import Vocabulary
from deontic_jax.training.task import Average, Calibration, Evaluation, Predict

log = logging.getLogger(__name__)

_TURNS_FOR_SCALING = 2048


class NormMarkTask:
    def __init__(self, config: ConfigDict, *, weights: bool = True):
        """Without `weights`, a frozen encoder's encodings are zeros."""
        self._config, data, name = config, config.data, config.model.pretrained
        self._is_frozen = config.model.trainable_layers == 0
        self._splits = splits = read_splits(data)
        lead_in = 0 if config.model.reset_each_window else config.model.order
        labelled, unlabelled = training_windows(splits, data, lead_in, config.seed)
        counts = label_counts(labelled)
        self.labels = list(counts)
        warn_of_unseen(splits.dev + splits.test, self.labels, "Dev or test")
        wanted = len(unlabelled) * data.labelled_share / (1 - data.labelled_share)
        self.examples = labelled * max(math.ceil(wanted / len(labelled)), 1) + unlabelled

        settings = config.objective.to_dict()
        self.class_weights = class_weights(list(counts.values()), settings.pop("class_balance"))
        self._objective = Objective(**settings)

        tokenizer = Tokenizer.load(name)
        backbone = as_configured(build_model(ModelFiles(name), head=False), config)
        turns = turns_of(splits.train + splits.unlabelled)
        texts = [turn.text for turn in turns]
        words = [
            t.ids
            for t in tokenizer.encode(texts, max_length=data.decoder_length, special_tokens=False)
        ]
        vocabulary = Vocabulary.of(
            words, data.vocab_size, splits.train if config.model.speakers else []
        )
        self._model = DialogueModel.of(config, backbone, vocabulary, len(self.labels))
        self._tagging = Tagging(self._model, tokenizer, vocabulary, data.max_length)
        self.predict = self._model.predict

        tokens = self._tagging.tokens(turns)
        in_train = len(turns_of(splits.train))  # Cached apart, so runs without the rest share it.
        parts = tokens[:in_train], tokens[in_train:]
        pooled = None
        if self._is_frozen and weights:
            pooled = np.concatenate([self._cache(part) for part in parts])
        elif self._is_frozen:
            pooled = np.zeros((len(tokens), self._model.encoder.size), np.float32)
        self._table = TurnTable(
            rows={text: row for row, text in enumerate(texts)},
            encoder_tokens=tokens,
            decoder_tokens=as_sentences(vocabulary.to_decoder(words, data.decoder_length)),
            pooled=pooled,
            vocabulary=vocabulary,
            labels=self.labels,
        )
        self.counts = {
            "labelled_windows": len(labelled),
            "unlabelled_windows": len(unlabelled),
            "labelled_turns": sum(counts.values()),
            **self._tagging.unread(tokens, "train"),
        }
        log.info(
            "%d labelled and %d unlabelled windows. Labels: %s.",
            *(len(labelled), len(unlabelled), ", ".join(f"{k} {n}" for k, n in counts.items())),
        )
        self._held_out = functools.cache(self._tokenized)

    @functools.cached_property
    def _backbone_params(self) -> Params:
        return jax.device_get(load_pretrained(self._config.model.pretrained, head=False)[1])

    @functools.cached_property
    def _cache(self) -> EncodingCache:
        return EncodingCache(self._model.encoder, self._backbone_params)

    def param_shapes(self) -> Params:
        return self._model.shapes()

    def initial_params(self) -> Params:
        size, table = self._model.encoder.size, self._table
        center, spread = np.zeros(size, np.float32), np.ones(size, np.float32)
        if self._config.model.standardize:
            sample = slice(None, None, math.ceil(len(table.encoder_tokens) / _TURNS_FOR_SCALING))
            pooled = (
                self._cache(table.encoder_tokens[sample])
                if table.pooled is None
                else table.pooled[sample]
            )
            center, spread = pooled.mean(0), pooled.std(0)
            spread = spread + 0.1 * spread.mean() + 1e-6  # A feature may be constant.
        return {
            "backbone": self._backbone_params,
            "scaling": {"center": center, "spread": spread},
            "normmark": jax.jit(self._model.initial)(jax.random.key(self._config.seed)),
        }

    def learning_rate(self, path: str) -> float:
        config = self._config
        if path.startswith("backbone/"):
            is_trained = backbone_is_trained(path, config, self._model.encoder.encoder.config)
            return config.optimizer.encoder_learning_rate if is_trained else 0.0
        return config.optimizer.learning_rate if path.startswith("normmark/") else 0.0

    def size(self, example: Window) -> int:
        return self._table.size(example)

    def collator(self, capacity: int) -> Callable[[Sequence[Window]], Batch]:
        return self._table.collator(self.examples, capacity)

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        encoder_key, key = jax.random.split(key)
        pooled = batch.source
        if isinstance(pooled, Packed):
            pooled = self._model.encoder(params["backbone"], pooled, dropout=encoder_key)
        slot = jnp.cumsum(batch.is_real).reshape(batch.is_real.shape) - 1
        encodings = self._model.encodings(params, jnp.asarray(pooled)[slot], batch.roles)
        no_tokens = jnp.zeros((*slot.shape, 0), int)
        turns = Turns(encodings, no_tokens, batch.label, batch.is_labelled, batch.is_real)
        normmark = self._model.normmark
        terms = packed_elbo(normmark, params["normmark"], turns, batch.words, key, train=True)
        objective = self._objective(terms, turns, jnp.asarray(self.class_weights), progress)

        def over(mask: jax.Array, values: jax.Array) -> Average:
            return Average(jnp.sum(values * mask), jnp.sum(mask, dtype=jnp.float32))

        scored = batch.is_scored
        labelled, unlabelled = scored & batch.is_labelled, scored & ~batch.is_labelled
        return {
            "loss": over(scored, -objective),
            "elbo": over(scored, terms.elbo),
            "reconstruction": over(scored, terms.reconstruction),
            "kl_z": over(scored, terms.kl_z),
            "kl_c": over(unlabelled, terms.kl_c),
            "log_p_c": over(labelled, terms.log_p_c),
            "log_q_c": over(labelled, terms.log_q_c),
        }

    def validate(self, predict: Predict) -> Evaluation:
        return self._evaluate(predict, "dev")

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        return self._evaluate(predict, "test") if self._splits.test else None

    def save_assets(self, folder: Path) -> None:
        ModelFiles(self._config.model.pretrained).save_config(folder)
        self._tagging.tokenizer.save(folder)
        self._tagging.vocabulary.save(folder)

    def _evaluate(self, predict: Predict, split: str) -> Evaluation:
        dialogues, (tokens, unread) = getattr(self._splits, split), self._held_out(split)
        pooled = self._cache(tokens) if self._is_frozen else self._tagging.pooled(predict, tokens)
        probs = self._tagging.probabilities(predict, dialogues, pooled)
        return score_turns(dialogues, probs, self.labels, unread)

    def _tokenized(self, split: str) -> tuple[list, dict[str, int]]:
        tokens = self._tagging.tokens(turns_of(getattr(self._splits, split)))
        return tokens, self._tagging.unread(tokens, split)
