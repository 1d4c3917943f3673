"""Training a head on windows, as arrays: [window, turn], lead-in first, padded at both ends."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Float, Int
from ml_collections import ConfigDict

from deontic_jax.data.packing import Packer
from deontic_jax.models.layers import Params
from deontic_jax.models.normmark.decoder import PADDING
from deontic_jax.models.packed import Packed
from deontic_jax.pretrained.tokenizer import Tokens
from deontic_jax.tagging.encoder import TokenEncoder
from deontic_jax.tagging.model import Head
from deontic_jax.tagging.windows import TaggingData, Window, places_in
from deontic_jax.training.task import Average


class Batch(NamedTuple):
    source: Any  # The real turns in order: pooled states, or `Packed` tokens to encode.
    cues: Float[Any, "w t cues"]
    words: Any  # For a decoder, the scored turns as `packed_elbo` takes them; otherwise None.
    label: Int[Any, "w t"]
    is_labelled: Bool[Any, "w t"]
    is_real: Bool[Any, "w t"]
    is_scored: Bool[Any, "w t"]  # Real, and not a lead-in.
    class_weights: Float[Any, " k"]  # Not a constant, so that label budgets share a program.


def as_sentences(tokens: Int[np.ndarray, "n l"]) -> list[Tokens]:
    """Padded rows of the decoder's tokens as sequences to pack."""
    sentences = ([PADDING, *row[row != PADDING].tolist()] for row in tokens)
    return [Tokens(ids, [0] * len(ids), was_cut=False) for ids in sentences]


class WindowTraining:
    """Steps on the head's loss. They also tune whatever the encoder does not freeze.

    Args:
        examples: The windows of an epoch, by default the labelled ones.
        decoder_tokens: For a head with a decoder, its target for each of `data.turns`.
    """

    def __init__(
        self,
        config: ConfigDict,
        data: TaggingData,
        encoder: TokenEncoder,
        head: Head,
        examples: Sequence[Window] = (),
        decoder_tokens: Sequence[Tokens] = (),
    ):
        self.examples = examples or data.labelled
        self._data, self._encoder, self._head = data, encoder, head
        self._decoder_tokens, self._rate = decoder_tokens, config.optimizer.learning_rate

    def learning_rate(self, path: str) -> float:
        if path.startswith(f"{self._head.name}/evidence/"):  # It is solved.
            return 0.0
        is_of_head = path.startswith(f"{self._head.name}/")
        return self._rate if is_of_head else self._encoder.learning_rate(path)

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        encoder, head, pooled = self._encoder, self._head, batch.source
        encoder_key, head_key = jax.random.split(key)
        if isinstance(pooled, Packed):
            pooled = encoder.network(params["backbone"], pooled, dropout=encoder_key)
        slot = jnp.cumsum(batch.is_real).reshape(batch.is_real.shape) - 1
        encodings = encoder.encodings(params["scaling"], jnp.asarray(pooled)[slot], batch.cues, jnp)
        return head.loss(params[head.name], encodings, batch, head_key, progress)

    def size(self, window: Window) -> int:
        """In tokens of the encoder if it runs, since it then costs most, or else of the decoder."""
        tokens = self._decoded if self._encoder.backbone.is_frozen else self._encoded
        return sum(len(sequence.ids) for sequence in tokens([window]))

    def collator(
        self, examples: Sequence[Window], capacity: int
    ) -> Callable[[Sequence[Window]], Batch]:
        encoder, pooled = self._encoder, self._encoder.train_pooled
        lead_in = max(len(window.lead_in) for window in examples)
        shape = capacity, lead_in + max(len(window.turns) for window in examples)
        slots = shape[0] * shape[1]

        encoded = [len(sequence.ids) for sequence in self._encoded(examples)]
        decoded = [len(sequence.ids) for sequence in self._decoded(examples)]
        most_turns = len(examples) * shape[1]
        pack = Packer.fitted(encoded, slots, fill=len(encoded) / most_turns)
        # Where batches are balanced for the encoder, the decoder's tokens vary more.
        fill = len(decoded) / most_turns * (1.04 if pooled is None else 1)
        pack_words = Packer.fitted(decoded, slots, fill) if decoded else None
        label_ids = {label: i for i, label in enumerate(self._data.labels)}

        def collate(windows: Sequence[Window]) -> Batch:
            is_real = np.zeros(shape, bool)
            for row, window in zip(is_real, windows, strict=False):
                row[lead_in - len(window.lead_in) : lead_in + len(window.turns)] = True
            turns = [turn for window in windows for turn in window.lead_in + window.turns]

            def spread(values: np.ndarray) -> np.ndarray:
                grid = np.zeros(shape + values.shape[1:], values.dtype)
                grid[is_real] = values
                return grid

            if pooled is None:
                source: np.ndarray | Packed = pack(self._encoded(windows))
            else:
                rows = [encoder.rows[turn.text] for turn in turns]
                source = pooled[rows + [0] * (slots - len(rows))]
            is_scored = is_real & (np.arange(shape[1]) >= lead_in)
            scored_slots = np.flatnonzero(is_scored).tolist()
            return Batch(
                source=source,
                cues=spread(encoder.vocabulary.cues(turns, places_in(windows))),
                words=pack_words and pack_words(self._decoded(windows), scored_slots),
                label=spread(np.array([label_ids.get(t.label or "", 0) for t in turns], np.int32)),
                is_labelled=spread(np.array([turn.label in label_ids for turn in turns], bool)),
                is_real=is_real,
                is_scored=is_scored,
                class_weights=self._data.class_weights,
            )

        return collate

    def _encoded(self, windows: Sequence[Window]) -> list[Tokens]:
        tokens, rows = self._encoder.train_tokens, self._encoder.rows
        return [tokens[rows[turn.text]] for w in windows for turn in w.lead_in + w.turns]

    def _decoded(self, windows: Sequence[Window]) -> list[Tokens]:
        tokens, rows = self._decoder_tokens, self._encoder.rows
        return [tokens[rows[turn.text]] for w in windows for turn in w.turns] if tokens else []
