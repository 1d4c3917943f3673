"""SetFit (Tunstall et al. 2022): contrastive tuning of a sentence encoder, then a linear probe."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float
from ml_collections import ConfigDict

from deontic_jax.configs.setfit import get_config
from deontic_jax.data.dialogues import Turn
from deontic_jax.data.packing import Packer
from deontic_jax.models.layers import Params
from deontic_jax.models.packed import Packed
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.sentence_models import own_pooling
from deontic_jax.pretrained.tokenizer import Tokens
from deontic_jax.tagging.baselines import probe
from deontic_jax.tagging.baselines.bert import previous_turns
from deontic_jax.tagging.encoder import TRANSFORMER, TokenEncoder
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.model import Head
from deontic_jax.tagging.task import Method
from deontic_jax.tagging.windows import TaggingData
from deontic_jax.training.task import Average


class Triple(NamedTuple):
    anchor: str
    same_class: str
    other_class: str


class Batch(NamedTuple):
    packed: Packed  # Triple after triple.
    is_real: np.ndarray  # [triple]


def contrastive_loss(triples: Float[Array, "n 3 d"]) -> Float[Array, " n"]:
    """The mean squared error of two cosines, which should be 1 within a class and 0 between."""
    cosines = optax.cosine_similarity(triples[:, :1], triples[:, 1:], epsilon=1e-12)
    return jnp.mean((cosines - jnp.array([1.0, 0.0])) ** 2, axis=-1)


def draw_triples(
    turns: Sequence[Turn], weights: dict[str, float], count: int, seed: int
) -> list[Triple]:
    """Anchors, and the turns of another class, are drawn in proportion to their class's weight."""
    rng, triples = np.random.default_rng(seed), []
    labels = np.array([turn.label for turn in turns])
    odds = np.array([weights[label] for label in labels], float)
    anchors = rng.choice(len(turns), count, p=odds / odds.sum())
    for label in weights:
        members = np.flatnonzero(labels == label)
        own, others = anchors[labels[anchors] == label], odds * (labels != label)
        # A turn is its own partner only if it is alone in its class.
        step = rng.integers(1, max(len(members), 2), len(own))
        same = members[(np.searchsorted(members, own) + step) % len(members)]
        other = rng.choice(len(turns), len(own), p=others / others.sum())
        triples += [
            Triple(*(turns[i].text for i in ids)) for ids in zip(own, same, other, strict=True)
        ]
    return triples


def sentence_pooling(config: ConfigDict) -> str:
    if config.model.pretrained == get_config().model.pretrained:  # Known, so it works offline.
        return "mean"
    return own_pooling(ModelFiles(config.model.pretrained))


class ContrastiveTraining:
    """Only the encoder takes steps. The head is solved at each evaluation."""

    def __init__(self, config: ConfigDict, data: TaggingData, encoder: TokenEncoder, head: Head):
        turns = [turn for window in data.labelled for turn in window.turns if turn.label]
        weights = dict(zip(data.labels, data.class_weights.tolist(), strict=True))
        count = config.data.triples_per_turn * len(turns)
        self.examples, self._encoder = draw_triples(turns, weights, count, config.seed), encoder
        # Sentence models are trained for the cosine of their own pooling, whatever the probe reads.
        self._network = dataclasses.replace(encoder.network, pooling=sentence_pooling(config))

    def learning_rate(self, path: str) -> float:
        return self._encoder.learning_rate(path)

    def size(self, triple: Triple) -> int:
        return sum(len(tokens.ids) for tokens in self._tokens([triple]))

    def collator(
        self, examples: Sequence[Triple], capacity: int
    ) -> Callable[[Sequence[Triple]], Batch]:
        pack = Packer.fitted([len(each.ids) for each in self._tokens(examples)], 3 * capacity)
        return lambda triples: Batch(
            pack(self._tokens(triples)), np.arange(capacity) < len(triples)
        )

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        pooled = self._network(params["backbone"], batch.packed, dropout=key)
        losses = contrastive_loss(pooled.reshape(len(batch.is_real), 3, -1))
        return {"loss": Average.over(batch.is_real, losses)}

    def _tokens(self, triples: Sequence[Triple]) -> list[Tokens]:
        tokens, rows = self._encoder.train_tokens, self._encoder.rows
        return [tokens[rows[text]] for triple in triples for text in triple]


METHOD = Method(
    encoder=TRANSFORMER,
    head=probe.linear_head,
    training=ContrastiveTraining,
    validate=probe.solve,
    lead_in=previous_turns,
)
ENTRY = tagger_entry(METHOD)
