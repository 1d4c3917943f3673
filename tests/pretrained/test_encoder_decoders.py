import jax
import numpy as np
import pytest

from deontic_jax.errors import InputError
from deontic_jax.pretrained.loader import load_pretrained
from tests.reference import stored


def test_tied_embeddings_load_under_any_of_their_names(tmp_path):
    weights = stored.tensors("bart")
    words = weights.pop("model.shared.weight")
    weights |= {"model.decoder.embed_tokens.weight": words, "lm_head.weight": words.copy()}
    _, params = load_pretrained(stored.altered("bart", tmp_path, weights))
    np.testing.assert_array_equal(params["words"]["embedding"], words)


def test_flan_as_transformers_5_saves_it_keeps_its_output_layer(tmp_path):
    settings = {"tie_word_embeddings": True, "scale_decoder_outputs": False}
    model, params = load_pretrained(stored.altered("flan-t5", tmp_path, **settings))
    original, expected = load_pretrained(stored.FOLDER / "flan-t5")
    assert model.config == original.config
    jax.tree.map(np.testing.assert_array_equal, params, expected)

    weights = {k: v for k, v in stored.tensors("flan-t5").items() if k != "lm_head.weight"}
    _, params = load_pretrained(stored.altered("flan-t5", tmp_path, weights, **settings))
    np.testing.assert_array_equal(params["output"]["kernel"].T, weights["shared.weight"])
    with pytest.raises(InputError, match="lacks tensors .1.: lm_head.weight"):
        load_pretrained(stored.altered("flan-t5", tmp_path, weights))


@pytest.mark.parametrize(
    "name, added, settings, message",
    [
        ("t5", {"lm_head.weight": np.ones((40, 16))}, {}, "ties lm_head.weight.*differ"),
        ("t5", {}, {"feed_forward_proj": "gated-silu"}, "feed_forward_proj='gated-silu'"),
        ("bart", {"final_logits_bias": np.ones((1, 40))}, {}, "final_logits_bias"),
        ("bart", {}, {"scale_embedding": True}, "scale_embedding"),
        ("bart", {}, {"decoder_attention_heads": 4}, "decoder_attention_heads"),
    ],
)
def test_what_would_change_the_outputs_is_refused(tmp_path, name, added, settings, message):
    with pytest.raises(InputError, match=message):
        load_pretrained(stored.altered(name, tmp_path, stored.tensors(name) | added, **settings))


def test_bart_takes_a_head_and_t5_does_not():
    _, params = load_pretrained(stored.FOLDER / "bart", labels=["no", "yes"])
    assert params["head"]["output"]["kernel"].shape == (16, 2)
    with pytest.raises(InputError, match="cannot serve as a classifier"):
        load_pretrained(stored.FOLDER / "t5", labels=["no", "yes"])
