"""Windows of turns as arrays: [window, turn], with lead-in turns first and padding at both ends."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from deontic_jax.data.packing import Packer
from deontic_jax.models.packed import Packed
from deontic_jax.pretrained.tokenizer import Tokens
from deontic_jax.tasks.dialogues.windows import Window
from deontic_jax.tasks.normmark.vocabulary import Vocabulary


class Batch(NamedTuple):
    source: Any  # The real turns in order: pooled states, or `Packed` tokens to encode.
    roles: Float[Any, "w t roles"]
    tokens: Int[Any, "w t l"]  # For the decoder.
    label: Int[Any, "w t"]
    is_labelled: Bool[Any, "w t"]
    is_real: Bool[Any, "w t"]
    is_scored: Bool[Any, "w t"]  # Real, and not a lead-in.


@dataclasses.dataclass(frozen=True)
class TurnTable:
    """All that batches need of the training turns, in one row for each text."""

    rows: Mapping[str, int]
    encoder_tokens: Sequence[Tokens]
    decoder_tokens: np.ndarray
    pooled: np.ndarray | None  # None while the encoder is trained.
    vocabulary: Vocabulary
    labels: Sequence[str]

    def lengths(self, window: Window) -> list[int]:
        turns = window.lead_in + window.turns
        return [len(self.encoder_tokens[self.rows[turn.text]].ids) for turn in turns]

    def collator(
        self, examples: Sequence[Window], capacity: int
    ) -> Callable[[Sequence[Window]], Batch]:
        lead_in = max(len(window.lead_in) for window in examples)
        shape = capacity, lead_in + max(len(window.turns) for window in examples)
        slots = shape[0] * shape[1]
        lengths = [length for window in examples for length in self.lengths(window)]
        pack = Packer.fitted(lengths, slots, fill=len(lengths) / (len(examples) * shape[1]))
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

            if self.pooled is None:
                source: np.ndarray | Packed = pack([self.encoder_tokens[row] for row in rows])
            else:
                source = np.pad(self.pooled[rows], [(0, slots - len(rows)), (0, 0)])
            return Batch(
                source=source,
                roles=spread(self.vocabulary.role_features(turns)),
                tokens=spread(self.decoder_tokens[rows]),
                label=spread(np.array([label_ids.get(t.label or "", 0) for t in turns], np.int32)),
                is_labelled=spread(np.array([turn.label in label_ids for turn in turns], bool)),
                is_real=is_real,
                is_scored=is_real & (np.arange(shape[1]) >= lead_in),
            )

        return collate
