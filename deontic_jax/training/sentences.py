"""One vector for each sentence, from an encoder that is not being trained."""

import dataclasses
from collections.abc import Sequence

import flax.linen as nn
import jax
import numpy as np

from deontic_jax.data.packing import TokenSequence, pack_all
from deontic_jax.models.layers import Params
from deontic_jax.models.packed import Packed, mean_pool
from deontic_jax.training.task import Predict


@dataclasses.dataclass(frozen=True)
class MeanPooled:
    """The mean of an encoder's states over each packed sequence."""

    encoder: nn.Module

    def __call__(
        self, params: Params, packed: Packed, dropout: jax.Array | None = None
    ) -> jax.Array:
        rngs = None if dropout is None else {"dropout": dropout}
        hidden = self.encoder.apply({"params": params}, *packed[:-1], train=bool(rngs), rngs=rngs)
        return mean_pool(hidden, packed)  # type: ignore[arg-type]


def predict_each(predict: Predict, sequences: Sequence[TokenSequence]) -> list[np.ndarray]:
    """Packs the sequences, and returns the row of `predict`'s output that belongs to each."""
    batches = list(pack_all(sequences))
    outputs = predict(packed for _, packed in batches)
    rows = {
        index: row
        for (members, _), output in zip(batches, outputs, strict=True)
        for index, row in zip(members, output, strict=False)  # The other slots are empty.
    }
    return [rows[index] for index in range(len(sequences))]
