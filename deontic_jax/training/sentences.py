"""A model's output for each of many token sequences."""

from collections.abc import Sequence

import jax
import numpy as np

from deontic_jax.data.packing import TokenSequence, pack_all
from deontic_jax.training.task import Predict


def predict_each(predict: Predict, sequences: Sequence[TokenSequence]) -> list[np.ndarray]:
    """Packs the sequences, and returns the row of `predict`'s output that belongs to each."""
    # A CPU's matrix products reach their full rate at a size that would leave an accelerator idle.
    batches = list(pack_all(sequences, 1024 if jax.default_backend() == "cpu" else 8192))
    outputs = predict(packed for _, packed in batches)
    rows = {
        index: row
        for (members, _), output in zip(batches, outputs, strict=True)
        for index, row in zip(members, output, strict=False)  # The other slots are empty.
    }
    return [rows[index] for index in range(len(sequences))]
