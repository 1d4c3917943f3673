"""SetFit (Tunstall et al. 2022): contrastive tuning of a sentence encoder, then a linear probe."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from deontic_jax.data.dialogues import Turn
from deontic_jax.data.packing import Packer
from deontic_jax.models.baselines.contrastive import contrastive_loss
from deontic_jax.models.layers import Params
from deontic_jax.models.packed import Packed
from deontic_jax.pretrained.tokenizer import Tokens
from deontic_jax.tagging.baselines import probe
from deontic_jax.tagging.entries import on_an_encoder
from deontic_jax.training.task import Average


class Triple(NamedTuple):
    anchor: str
    same_class: str
    other_class: str


class Batch(NamedTuple):
    packed: Packed  # Triple after triple.
    is_real: np.ndarray  # [triple]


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


class SetFitTask(probe.ProbeTask):
    def __init__(self, config: ConfigDict):
        super().__init__(config)
        turns = [turn for window in self._labelled for turn in window.turns if turn.label]
        count = config.data.triples_per_turn * len(turns)
        self.examples = draw_triples(turns, self._weight_of, count, config.seed)

    def size(self, example: Triple) -> int:
        return sum(len(tokens.ids) for tokens in self._tokens([example]))

    def collator(self, capacity: int) -> Callable[[Sequence[Triple]], Batch]:
        pack = Packer.fitted([len(each.ids) for each in self._tokens(self.examples)], 3 * capacity)
        return lambda triples: Batch(
            pack(self._tokens(triples)), np.arange(capacity) < len(triples)
        )

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        # Sentence models are trained for the cosine of this pooling, whatever the probe reads.
        encoder = dataclasses.replace(self._pretrained, pooling="mean")
        pooled = encoder(params["backbone"], batch.packed, dropout=key)
        losses = contrastive_loss(pooled.reshape(len(batch.is_real), 3, -1))
        return {"loss": Average.over(batch.is_real, losses)}

    def _tokens(self, triples: Sequence[Triple]) -> list[Tokens]:
        table = self._table
        return [table.encoder_tokens[table.rows[text]] for triple in triples for text in triple]


TAGGING = probe.ClassifierTagging
ENTRY = on_an_encoder(SetFitTask)
