"""Token sequences packed into the rows of a few fixed shapes."""

import dataclasses
import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np

from deontic_jax.models.packed import Packed

_SLACK = 1.04  # Room for a batch that is a little longer than the mean.
_PER_ROW = 3.5  # With fewer sequences to a row, on average, rows cannot be filled evenly.
_TRIES = 16  # At packing a batch into the smallest shape.
_GROWTH = (1, 1.125, 1.25, 1.5, 2.5)
_MIN_WIDTH, _MOST_PER_ROW = 64, 8  # In inference.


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
        width = max(longest, math.ceil(tokens / rows))
        # Sequences of only a few lengths cannot fill a row of any width.
        count = math.ceil(slots * fill)
        typical = np.sort(lengths)[(2 * np.arange(count) + 1) * len(lengths) // (2 * count)]
        while len(fill_rows(typical.tolist(), width)) > rows:
            width += 1
        return cls(slots, rows, width)

    def __call__(
        self, sequences: Sequence[TokenSequence], slots: Sequence[int] | None = None
    ) -> Packed:
        """The sequences take the first slots, or the given ones.

        A batch that does not fit gets more rows. Each shape compiles, so there are at most six.
        """
        lengths = [len(sequence.ids) for sequence in sequences]
        tries = range(_TRIES if sum(lengths) <= self.rows * self.width else 0)
        layouts = (fill_rows(lengths, self.width, seed=seed) for seed in tries)
        fitting = (layout for layout in layouts if len(layout) <= self.rows)
        layout = next(fitting, None) or fill_rows(lengths, self.width)
        ladder = [
            *(max(int(self.rows * growth), self.rows + i) for i, growth in enumerate(_GROWTH)),
            self.slots,
        ]
        rows = next(rows for rows in ladder if rows >= len(layout))
        slots = range(len(sequences)) if slots is None else slots
        in_rows = [{slots[n]: sequences[n] for n in members} for members in layout]
        return dataclasses.replace(self, rows=rows).place(in_rows)

    def place(self, in_rows: Sequence[Mapping[int, TokenSequence]]) -> Packed:
        """Writes each row's sequences, which are keyed by their slots."""
        ids, mask, type_ids, positions = np.zeros((4, self.rows, self.width), np.int32)
        starts = np.zeros((self.slots, 2), np.int32)
        for row, members in enumerate(in_rows):
            column = 0
            for slot, sequence in members.items():
                length = len(sequence.ids)
                span = (row, slice(column, column + length))
                ids[span], type_ids[span] = sequence.ids, sequence.type_ids
                mask[span], positions[span] = slot + 1, np.arange(length)
                starts[slot] = row, column
                column += length
        return Packed(ids, mask, type_ids, positions, starts)


def pack_all(
    sequences: Sequence[TokenSequence], tokens_per_batch: int = 1024
) -> Iterator[tuple[list[int], Packed]]:
    """Batches for inference, each with the indices of the sequences in its slots.

    Attention costs more in wide rows, so a sequence goes in the narrowest that holds it. Up to 512
    tokens there are six shapes: three of the narrowest rows, and one for each doubling.
    """
    by_width: dict[int, list[int]] = {}
    for index, sequence in enumerate(sequences):
        width = _MIN_WIDTH << ((len(sequence.ids) - 1) // _MIN_WIDTH).bit_length()
        by_width.setdefault(width, []).append(index)

    for width, indices in sorted(by_width.items()):
        layout = fill_rows([len(sequences[i].ids) for i in indices], width, _MOST_PER_ROW)
        full = max(tokens_per_batch // width, 1)
        first = 0
        while left := max(len(layout) - first, 0):
            if width > _MIN_WIDTH:
                rows = max(full // 2, 1)
            elif len(layout) == 1:
                rows = 1
            else:  # An empty row costs as much as a full one, so the last rows go in quarters.
                rows = full if 4 * left > 3 * full else max(full // 4, 1)
            part = [[indices[n] for n in row] for row in layout[first : first + rows]]
            slots = itertools.count()
            in_rows = [{next(slots): sequences[i] for i in row} for row in part]
            packer = Packer(rows * _MOST_PER_ROW, rows, width)
            yield [i for row in part for i in row], packer.place(in_rows)
            first += rows


def fill_rows(
    lengths: Sequence[int], width: int, per_row: int | None = None, seed: int = 0
) -> list[list[int]]:
    """Groups indices into rows: each takes the longest sequence left, then fills up exactly.

    It fills with long sequences first or, for a seed above 0, with any.
    """
    shuffler = random.Random(seed)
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
        if seed:
            shuffler.shuffle(candidates)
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
