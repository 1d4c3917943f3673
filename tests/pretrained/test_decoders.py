import jax
import numpy as np
import pytest

from deontic_jax.errors import InputError
from deontic_jax.pretrained.loader import load_pretrained
from tests.reference import stored


def test_an_old_language_model_loses_its_masks_and_takes_a_head(tmp_path):
    weights = {k: v for k, v in stored.tensors("gpt-neo").items() if k != "score.weight"}
    weights["lm_head.weight"] = weights["transformer.wte.weight"].copy()
    weights["transformer.h.1.attn.attention.bias"] = np.ones((1, 1, 32, 32), np.uint8)
    weights["transformer.h.1.attn.attention.masked_bias"] = np.float32([-1e9])
    stored.altered("gpt-neo", tmp_path, weights, architectures=["GPTNeoForCausalLM"])
    _, params = load_pretrained(tmp_path, labels=["no", "yes"])
    _, backbone = load_pretrained(stored.FOLDER / "gpt-neo", head=False)
    jax.tree.map(np.testing.assert_array_equal, params["backbone"], backbone)
    assert jax.tree.map(np.shape, params["head"]) == {"output": {"kernel": (16, 2)}}


@pytest.mark.parametrize("kinds", [["global"], ["global", "sparse"]])
def test_each_layer_needs_a_known_kind_of_attention(tmp_path, kinds):
    with pytest.raises(InputError, match="global or local"):
        load_pretrained(stored.altered("gpt-neo", tmp_path, attention_types=[[kinds, 1]]))


def test_the_head_reads_the_last_real_token_under_left_padding():
    model, params = load_pretrained(stored.FOLDER / "gpt-neo")
    right = stored.inputs("gpt-neo")
    lengths = right["attention_mask"].sum(1)
    left = {key: np.stack(list(map(np.roll, rows, -lengths))) for key, rows in right.items()}
    logits = jax.jit(model.apply)({"params": params}, **left)
    stored.assert_close(logits, stored.expected("gpt-neo")["logits"])
