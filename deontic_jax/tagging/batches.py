"""Windows of turns as arrays: [window, turn], with lead-in turns first and padding at both ends."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from deontic_jax.data.packing import Packer
from deontic_jax.models.normmark.decoder import PADDING
from deontic_jax.models.packed import Packed
from deontic_jax.pretrained.tokenizer import Tokens
from deontic_jax.tagging.vocabulary import Vocabulary
from deontic_jax.tagging.windows import Window, places_in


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


@dataclasses.dataclass(frozen=True)
class TurnTable:
    """All that batches need of the training turns, in one row for each text."""

    rows: Mapping[str, int]
    encoder_tokens: Sequence[Tokens]
    decoder_tokens: Sequence[Tokens] | None
    vocabulary: Vocabulary
    labels: Sequence[str]
    class_weights: np.ndarray

    def size(self, window: Window, is_frozen: bool) -> int:
        """In tokens of the encoder if it runs, since it then costs most, or else of the decoder."""
        return sum(self._decoded(window) if is_frozen else self._encoded(window))

    def _encoded(self, window: Window) -> list[int]:
        turns = window.lead_in + window.turns
        return [len(self.encoder_tokens[self.rows[turn.text]].ids) for turn in turns]

    def _decoded(self, window: Window) -> list[int]:
        return [len(tokens.ids) for tokens in self._words(window)]

    def _words(self, window: Window) -> list[Tokens]:
        tokens = self.decoder_tokens
        return [tokens[self.rows[turn.text]] for turn in window.turns] if tokens else []

    def collator(
        self, examples: Sequence[Window], capacity: int, pooled: np.ndarray | None
    ) -> Callable[[Sequence[Window]], Batch]:
        """`pooled` has a frozen encoder's output for each row."""
        lead_in = max(len(window.lead_in) for window in examples)
        shape = capacity, lead_in + max(len(window.turns) for window in examples)
        slots = shape[0] * shape[1]

        encoded = [length for window in examples for length in self._encoded(window)]
        decoded = [length for window in examples for length in self._decoded(window)]
        most_turns = len(examples) * shape[1]
        pack = Packer.fitted(encoded, slots, fill=len(encoded) / most_turns)
        # Where batches are balanced for the encoder, the decoder's tokens vary more.
        fill = len(decoded) / most_turns * (1.04 if pooled is None else 1)
        pack_words = Packer.fitted(decoded, slots, fill) if decoded else None
        label_ids = {label: i for i, label in enumerate(self.labels)}

        def collate(windows: Sequence[Window]) -> Batch:
            is_real = np.zeros(shape, bool)
            for row, window in zip(is_real, windows, strict=False):
                row[lead_in - len(window.lead_in) : lead_in + len(window.turns)] = True
            turns = [turn for window in windows for turn in window.lead_in + window.turns]
            rows = [self.rows[turn.text] for turn in turns]

            def spread(values: np.ndarray) -> np.ndarray:
                grid = np.zeros(shape + values.shape[1:], values.dtype)
                grid[is_real] = values
                return grid

            if pooled is None:
                source: np.ndarray | Packed = pack([self.encoder_tokens[row] for row in rows])
            else:
                source = pooled[rows + [0] * (slots - len(rows))]
            is_scored = is_real & (np.arange(shape[1]) >= lead_in)
            scored = [tokens for window in windows for tokens in self._words(window)]
            return Batch(
                source=source,
                cues=spread(self.vocabulary.cues(turns, places_in(windows))),
                words=pack_words and pack_words(scored, np.flatnonzero(is_scored).tolist()),
                label=spread(np.array([label_ids.get(t.label or "", 0) for t in turns], np.int32)),
                is_labelled=spread(np.array([turn.label in label_ids for turn in turns], bool)),
                is_real=is_real,
                is_scored=is_scored,
                class_weights=self.class_weights,
            )

        return collate
