import json

import jax
import numpy as np
import pytest

from deontic_jax.errors import InputError
from deontic_jax.pretrained.loader import load_pretrained
from tests.reference import stored

QUERY = "encoder.layer.1.attention.self.query.weight"


def assert_same(ours, theirs):
    jax.tree.map(np.testing.assert_array_equal, ours, theirs)


def test_gamma_and_beta_are_a_norms_scale_and_bias(tmp_path):
    weights = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
        for name, tensor in stored.tensors("bert").items()
    }
    assert "bert.embeddings.LayerNorm.gamma" in weights
    _, params = load_pretrained(stored.altered("bert", tmp_path, weights))
    assert_same(params, load_pretrained(stored.FOLDER / "bert")[1])


@pytest.mark.parametrize(
    "change, message",
    [
        ({f"bert.{QUERY}": None}, f"lacks tensors .1.: {QUERY}"),
        ({"classifier.weight": None}, "lacks tensors .1.: classifier.weight"),
        ({"bert.adapter.weight": np.ones(2)}, "unexpected tensors .1.: adapter.weight"),
        ({"classifier.extra.weight": np.ones(2)}, "unexpected tensors .1.: classifier.extra"),
        ({f"bert.{QUERY}": np.ones((16, 8))}, rf"{QUERY} has shape \(16, 8\).*\(16, 16\)"),
        ({f"bert.{QUERY}": np.ones((16, 16), np.int8)}, f"{QUERY} holds int8"),
    ],
)
def test_faulty_tensors_are_named(tmp_path, change, message):
    weights = {k: v for k, v in (stored.tensors("bert") | change).items() if v is not None}
    with pytest.raises(InputError, match=message):
        load_pretrained(stored.altered("bert", tmp_path, weights))


@pytest.mark.parametrize(
    "name, settings, message",
    [
        ("bert", {"model_type": "mamba"}, "unsupported architecture 'mamba'.*bert, roberta"),
        ("bert", {"num_hidden_layers": 1}, "unexpected tensors"),
        ("bert", {"hidden_act": "swish"}, "hidden_act='swish'.*not supported"),
        ("bert", {"position_embedding_type": "relative_key"}, "position_embedding_type"),
        ("bert", {"is_decoder": True}, "is_decoder"),
        ("albert", {"num_hidden_groups": 2}, "num_hidden_groups"),
        ("deberta", {"conv_kernel_size": 3}, "only version 3"),
    ],
)
def test_unsupported_settings_are_named(tmp_path, name, settings, message):
    with pytest.raises(InputError, match=message):
        load_pretrained(stored.altered(name, tmp_path, **settings))


def test_a_config_without_a_size_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(InputError, match="config.json lacks 'vocab_size'"):
        load_pretrained(tmp_path)


def test_new_labels_replace_only_the_output_layer():
    folder, labels = stored.FOLDER / "bert", ["a", "b", "c"]
    _, old = load_pretrained(folder)
    model, new = load_pretrained(folder, labels=labels)
    assert model.labels == tuple(labels)
    assert_same((new["backbone"], new["head"]["pooler"]), (old["backbone"], old["head"]["pooler"]))
    assert not new["head"]["output"]["bias"].any()
    assert 0.01 < new["head"]["output"]["kernel"].std() < 0.03
    assert_same(new, load_pretrained(folder, labels=labels)[1])
    other = load_pretrained(folder, labels=labels, seed=1)[1]
    assert (other["head"]["output"]["kernel"] != new["head"]["output"]["kernel"]).all()


def test_a_pretraining_checkpoint_gives_a_backbone_or_takes_a_head(tmp_path):
    weights = {k: v for k, v in stored.tensors("roberta").items() if "classifier" not in k}
    weights["lm_head.bias"] = np.zeros(40, np.float32)
    stored.altered("roberta", tmp_path, weights, architectures=["RobertaForMaskedLM"])
    model, backbone = load_pretrained(tmp_path)
    assert not hasattr(model, "labels")
    model, params = load_pretrained(tmp_path, labels=["no", "yes"])
    assert_same(params["backbone"], backbone)
    assert jax.jit(model.apply)({"params": params}, **stored.inputs("roberta")).shape == (4, 2)
