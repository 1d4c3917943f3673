import json
import sys
import types

import jax
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from deontic_jax.errors import InputError
from deontic_jax.pretrained.loader import load_pretrained
from tests.reference import stored


def assert_holds_bert(folder, precision=np.float32):
    _, original = load_pretrained(stored.FOLDER / "bert")
    rounded = jax.tree.map(lambda x: np.asarray(x).astype(precision).astype(np.float32), original)
    jax.tree.map(
        lambda ours, theirs: np.testing.assert_array_equal(ours, theirs, strict=True),
        load_pretrained(folder)[1],
        rounded,
    )


@pytest.mark.parametrize("precision", [np.float16, ml_dtypes.bfloat16])
def test_half_precision_loads_as_float32(tmp_path, precision):
    weights = {name: tensor.astype(precision) for name, tensor in stored.tensors("bert").items()}
    assert_holds_bert(stored.altered("bert", tmp_path, weights), precision)


def test_shards_are_joined_and_a_lost_one_is_named(tmp_path):
    stored.altered("bert", tmp_path, {})
    weights = stored.tensors("bert")
    shard_of = {name: f"part-{i % 2}.safetensors" for i, name in enumerate(weights)}
    for shard in set(shard_of.values()):
        part = {name: weights[name] for name in weights if shard_of[name] == shard}
        safetensors.numpy.save_file(part, tmp_path / shard)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shard_of}))
    assert_holds_bert(tmp_path)

    (tmp_path / "part-1.safetensors").unlink()
    with pytest.raises(InputError, match="lacks part-1.safetensors"):
        load_pretrained(tmp_path)


def test_absent_or_cut_off_weights(tmp_path):
    with pytest.raises(InputError, match="has no weights"):
        load_pretrained(stored.altered("bert", tmp_path, {}))
    path = stored.altered("bert", tmp_path) / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="model.safetensors is damaged"):
        load_pretrained(tmp_path)


def test_pytorchs_format_without_torch_says_what_to_install(tmp_path, monkeypatch):
    (stored.altered("bert", tmp_path, {}) / "pytorch_model.bin").touch()
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install '\.\[reference\]'"):
        load_pretrained(tmp_path)


@pytest.mark.parametrize(
    ("version", "loads"), [("2.5.1", []), ("2.9.1", []), ("2.10.0+cpu", [True])]
)
def test_pytorchs_format_is_read_only_in_the_way_that_runs_no_code(
    tmp_path, monkeypatch, version, loads
):
    (stored.altered("bert", tmp_path, {}) / "pytorch_model.bin").touch()
    asked = []
    torch = types.SimpleNamespace(
        __version__=version, load=lambda path, **options: asked.append(options["weights_only"])
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    with pytest.raises(InputError, match="plain tensors" if loads else "2.10 or newer"):
        load_pretrained(tmp_path)
    assert asked == loads


def test_an_index_names_no_shard_outside_the_folder(tmp_path):
    stored.altered("bert", tmp_path)
    (folder := tmp_path / "theirs").mkdir()
    index = json.dumps({"weight_map": {"any": "../model.safetensors"}})
    (stored.altered("bert", folder, {}) / "model.safetensors.index.json").write_text(index)
    with pytest.raises(InputError, match="which its index lists"):
        load_pretrained(folder)


def test_pytorchs_format_with_torch(tmp_path):
    torch = pytest.importorskip("torch")
    path = stored.altered("bert", tmp_path, {}) / "pytorch_model.bin"
    state = {name: torch.tensor(x).bfloat16() for name, x in stored.tensors("bert").items()}
    torch.save(state, path)
    assert_holds_bert(tmp_path, ml_dtypes.bfloat16)

    torch.save({"model": state, "epoch": 3}, path)
    with pytest.raises(InputError, match="more than plain tensors"):
        load_pretrained(tmp_path)
