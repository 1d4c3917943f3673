"""Every model with a batch that is sharded over explicit axes, against the same on one device."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np
from jax.sharding import PartitionSpec as P

from deontic_jax import (
    ArrayTask,
    Judge,
    NormMark,
    NormMarkConfig,
    Search,
    Tagger,
    Turns,
    default_config,
    dialogue_elbo,
    generate,
    load,
    register_task,
    train,
)
from deontic_jax.models.products import product

REFERENCES = Path(__file__).parents[1] / "reference"
IDS = np.random.default_rng(0).integers(3, 20, (4, 6))


def test_models_give_the_same_on_a_mesh_of_two_devices():
    env = os.environ | {"JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu"}
    done = subprocess.run([sys.executable, __file__], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def on_the_mesh(function, params, batch):
    plain = jax.jit(function)(params, batch)
    with jax.set_mesh(jax.make_mesh((2,), ("data",))):
        sharded = jax.jit(function)(params, jax.device_put(batch, P("data")))
    for ours, theirs in zip(jax.tree.leaves(sharded), jax.tree.leaves(plain), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)
    return jax.tree.leaves(sharded)[0]


def check_family(family):
    model, params = load(REFERENCES / family)
    output = on_the_mesh(lambda p, ids: model.apply({"params": p}, ids), params, IDS)
    assert output.sharding.spec[0] == "data"


def check_gradient_with_dropout():
    model, params = load(REFERENCES / "bert")

    def loss(params, ids):
        rngs = {"dropout": jax.random.key(0)}
        return model.apply({"params": params}, ids, train=True, rngs=rngs).sum()

    on_the_mesh(jax.grad(loss), params, IDS)


def check_generate():
    model, params = load(REFERENCES / "t5")
    on_the_mesh(lambda p, ids: generate(model, p, ids, ids > 0, Search(5, 0, 2)), params, IDS)


def check_elbo():
    model, key = NormMark(NormMarkConfig(4, 20, 6, 2, 4, 4)), jax.random.key(0)
    tokens = np.stack([IDS, IDS[::-1]], axis=1)
    turns = Turns(np.sin(tokens), tokens, IDS[:, :2] % 4, IDS[:, :2] > 9, IDS[:, :2] > 0)
    elbo = jax.vmap(lambda p, turns: dialogue_elbo(model, p, turns, key).elbo, (None, 0))
    assert on_the_mesh(elbo, jax.jit(model.init)(key)["params"], turns).sharding.spec[0] == "data"


def check_judge():
    """Its products are rounded, as they are by default on most machines."""
    judge = Judge(REFERENCES / "exports-v1" / "judge", dtype="bfloat16")
    pairs = [("Never eat meat.", "Ann eats meat."), ("You should eat bread.", "Bob skips bread.")]
    with jax.set_mesh(jax.make_mesh((2,), ("data",))):
        expected = [verdict.p_comply for verdict in judge.pairs(pairs)]
        batch = jax.device_put(judge.encode(pairs), P("data"))
        p_comply = jax.jit(jax.vmap(judge.apply, (None, 0)))(judge.params, batch)
    np.testing.assert_allclose(p_comply, expected, atol=1e-3)


def check_rounded_gradient_under_shard_map():
    rows, kernel = np.float32(IDS), np.float32(IDS.T[:, :3])  # bfloat16 holds these exactly.
    gradient = jax.grad(lambda kernel, rows: product(rows, kernel, "bfloat16").sum())
    with jax.set_mesh(jax.make_mesh((2,), ("data",))):
        summed = jax.shard_map(gradient, in_specs=(P(), P("data")), out_specs=P())
        ours = jax.jit(summed)(kernel, jax.device_put(rows, P("data")))
    np.testing.assert_array_equal(ours, rows.T @ np.ones((4, 3)))


def check_tagger():
    with jax.set_mesh(jax.make_mesh((2,), ("data",))):
        tagger, turns = Tagger(REFERENCES / "exports-v1" / "tagger"), ["hello there", "please help"]
        expected = list(tagger(turns)[0].probs.values())
        carries = jax.tree.map(lambda x: np.stack([x, x]), tagger.start())
        batch = jax.device_put((carries, tagger.turns(turns).encoding), P("data"))
        probs = jax.jit(jax.vmap(tagger.advance))(*batch)[1]
    np.testing.assert_allclose(np.asarray(probs)[0], expected, atol=1e-5)


def check_training_under_a_mesh():
    def build(config):
        return ArrayTask(
            *(config, {"w": np.zeros(())}),
            **dict.fromkeys(("train", "dev"), {"x": np.ones(4)}),
            loss=lambda params, example, key: -params["w"] * example["x"],
            scores=lambda params, example: {"accuracy": 100.0 * (params["w"] * example["x"] > 0)},
        )

    register_task("rise", build, {"training.steps": 3})
    with jax.set_mesh(jax.make_mesh((2,), ("data",))), tempfile.TemporaryDirectory() as workdir:
        assert train(default_config("rise"), workdir)["dev"]["accuracy"] == 100


if __name__ == "__main__":
    for family in ("deberta", "gpt-neo", "t5", "bart-classifier"):
        check_family(family)
    check_gradient_with_dropout()
    check_generate()
    check_elbo()
    check_judge()
    check_rounded_gradient_under_shard_map()
    check_tagger()
    check_training_under_a_mesh()
