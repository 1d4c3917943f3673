"""Token sequences packed into the rows of a few fixed shapes."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from deontic_jax.models.packed import Packed

_SLACK = 1.04  # Room for a batch that is a little longer than the mean.
_PER_ROW = 3.5  # With fewer sequences to a row, on average, rows cannot be filled evenly.
_MIN_WIDTH = 96
_TOKENS_PER_BATCH = 1536  # Matrix products reach their full rate at about this size.


class TokenSequence(Protocol):
    @property
    def ids(self) -> Sequence[int]: ...
    @property
    def type_ids(self) -> Sequence[int]: ...


@dataclasses.dataclass(frozen=True)
class Packer:
    """Packs up to `slots` sequences into `rows` × `width` tokens."""

    slots: int
    rows: int
    width: int

    @classmethod
    def fitted(cls, lengths: Sequence[int], slots: int, fill: float = 1.0) -> "Packer":
        """The tightest shape for batches of sequences like these that take `fill` of the slots."""
        longest, mean = max(lengths), float(np.mean(lengths))
        tokens = _SLACK * mean * slots * fill
        rows = max(int(tokens // max(longest, _PER_ROW * mean)), 1)
        return cls(slots, rows, max(longest, math.ceil(tokens / rows)))

    def __call__(self, sequences: Sequence[TokenSequence]) -> Packed:
        """A batch that does not fit gets more rows, in coarse steps since each shape compiles."""
        layout = fill_rows([len(sequence.ids) for sequence in sequences], self.width)
        rows = self.rows
        while rows < len(layout):
            rows += math.ceil(rows / 8)
        return dataclasses.replace(self, rows=rows).place(sequences, layout)

    def place(self, sequences: Sequence[TokenSequence], layout: list[list[int]]) -> Packed:
        """Writes the sequences into the rows that `layout` gives them."""
        ids, mask, type_ids, positions = np.zeros((4, self.rows, self.width), np.int32)
        starts = np.zeros((self.slots, 2), np.int32)
        for row, members in enumerate(layout):
            column = 0
            for n in members:
                length = len(sequences[n].ids)
                span = (row, slice(column, column + length))
                ids[span], type_ids[span] = sequences[n].ids, sequences[n].type_ids
                mask[span], positions[span] = n + 1, np.arange(length)
                starts[n] = row, column
                column += length
        return Packed(ids, mask, type_ids, positions, starts)


def pack_all(sequences: Sequence[TokenSequence]) -> Iterator[tuple[list[int], Packed]]:
    """Batches for inference, each with the indices of the sequences in its slots.

    Attention costs more in wide rows, so a sequence goes in the narrowest that holds it.
    """
    by_width: dict[int, list[int]] = {}
    for index, sequence in enumerate(sequences):
        width = _MIN_WIDTH << ((len(sequence.ids) - 1) // _MIN_WIDTH).bit_length()
        by_width.setdefault(width, []).append(index)

    for width, indices in sorted(by_width.items()):
        per_row = 8
        layout = fill_rows([len(sequences[i].ids) for i in indices], width, per_row)
        full = max(_TOKENS_PER_BATCH // width, 1)
        rows = next((n for n in (1, max(full // 4, 1)) if len(layout) <= n), full)
        packer = Packer(rows * per_row, rows, width)
        for first in range(0, len(layout), rows):
            part = layout[first : first + rows]
            members = [indices[n] for row in part for n in row]
            slots = iter(range(len(members)))
            renumbered = [[next(slots) for _ in row] for row in part]
            yield members, packer.place([sequences[i] for i in members], renumbered)


def fill_rows(lengths: Sequence[int], width: int, per_row: int | None = None) -> list[list[int]]:
    """Groups indices into rows: each takes the longest sequence left, then fills up exactly."""
    waiting: dict[int, list[int]] = {}
    for index in reversed(range(len(lengths))):
        waiting.setdefault(lengths[index], []).append(index)
    if max(waiting, default=0) > width:
        raise ValueError(f"A sequence of {max(waiting)} tokens does not fit a row of {width}.")

    def take(length: int) -> int:
        index = waiting[length].pop()
        if not waiting[length]:
            del waiting[length]
        return index

    rows = []
    while waiting:
        room = width - max(waiting)
        row = [take(max(waiting))]
        candidates = [
            length
            for length in sorted(waiting, reverse=True)
            for _ in range(min(len(waiting[length]), room // max(length, 1)))
        ]
        chosen = _best_subset(candidates, room)
        rows.append(row + [take(length) for length in chosen[: per_row and per_row - 1]])
    return rows


def _best_subset(lengths: list[int], room: int) -> list[int]:
    """The lengths with the largest sum that fits, preferring early ones."""
    reachable = [1]  # Bit s of entry i: the first i lengths have a subset with sum s.
    for length in lengths:
        reachable.append((reachable[-1] | reachable[-1] << length) & ((2 << room) - 1))
        if reachable[-1] >> room:
            break
    total, chosen = reachable[-1].bit_length() - 1, []
    for i in reversed(range(len(reachable) - 1)):
        if not reachable[i] >> total & 1:
            chosen.append(lengths[i])
            total -= lengths[i]
    return chosen[::-1]
