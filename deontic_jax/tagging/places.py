"""A turn's place in its dialogue, counted from 0, as features."""

from collections.abc import Sequence

import numpy as np

from deontic_jax.data.dialogues import Dialogue

LAST_PLACE = 63  # Later turns count as this one.

# [place, feature]: overlapping bumps at the 1st, 2nd, 4th … 64th turn, so near places are alike.
_DISTANCES = np.log2(np.arange(1, LAST_PLACE + 2))[:, None] - np.arange(7)
PLACE_FEATURES = (np.exp(-(_DISTANCES**2)) / 2).astype(np.float32)


def places_of(dialogues: Sequence[Dialogue]) -> list[int]:
    return [place for dialogue in dialogues for place in range(len(dialogue.turns))]
