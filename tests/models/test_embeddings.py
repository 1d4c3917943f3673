"""`inputs_embeds` in every family."""

from pathlib import Path

import jax
import numpy as np
import pytest
from flax.traverse_util import flatten_dict

from deontic_jax import load

REFERENCES = Path(__file__).parents[1] / "reference"
IDS = np.random.default_rng(0).integers(3, 20, (2, 6))


@pytest.mark.parametrize("family", ["albert", "gpt-neo", "t5", "bart-classifier"])
def test_the_rows_of_the_word_table_stand_in_for_ids(family):
    model, params = load(REFERENCES / family)
    (table,) = (x for path, x in flatten_dict(params).items() if path[-2] == "words")
    mask, apply = np.arange(6) < [[6], [4]], jax.jit(model.apply)
    ours = apply({"params": params}, inputs_embeds=table[IDS], attention_mask=mask)
    np.testing.assert_allclose(ours, apply({"params": params}, IDS, mask), atol=1e-5)
    for inputs in ({}, {"input_ids": IDS, "inputs_embeds": table[IDS]}):
        with pytest.raises(ValueError, match="either"):
            model.apply({"params": params}, **inputs)
