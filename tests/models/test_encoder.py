import jax
import numpy as np
import pytest

from deontic_jax.pretrained.loader import load_pretrained
from tests.reference import stored


@pytest.mark.parametrize("name", [*stored.ENCODERS, "gpt-neo"])
def test_hidden_states_match_pytorch_with_padding_on_either_side(name):
    model, params = load_pretrained(stored.FOLDER / name, head=False)
    right, apply = stored.inputs(name), jax.jit(model.apply)
    lengths = right["attention_mask"].sum(1)
    left = {key: np.stack(list(map(np.roll, rows, -lengths))) for key, rows in right.items()}
    expected = stored.expected(name)["hidden"][right["attention_mask"] > 0]
    for batch in (right, left):
        hidden = apply({"params": params}, **batch)
        stored.assert_close(hidden[batch["attention_mask"] > 0], expected)


@pytest.mark.parametrize("name, positions", [("bert", 32), ("roberta", 30), ("gpt-neo", 32)])
def test_input_beyond_the_last_position_is_refused(name, positions):
    model, params = load_pretrained(stored.FOLDER / name, head=False)
    apply = jax.jit(model.apply)
    assert np.isfinite(apply({"params": params}, np.full((1, positions), 5))).all()
    with pytest.raises(ValueError, match=f"{positions + 1} tokens.*{positions} positions"):
        apply({"params": params}, np.full((1, positions + 1), 5))
