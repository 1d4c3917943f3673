"""`remat` and `dtype` in every family, against the plain model."""

import dataclasses
from pathlib import Path
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax.extend.core import jaxprs_in_params

from deontic_jax import load
from deontic_jax.data.packing import Packer
from deontic_jax.models.inference import cast_weights, prepared
from deontic_jax.models.products import product
from deontic_jax.pretrained.tokenizer import Tokens

REFERENCES = Path(__file__).parents[1] / "reference"
IDS = np.random.default_rng(0).integers(3, 20, (2, 6))


def variant(model, **changes):
    return model.clone(config=dataclasses.replace(model.config, **changes))


def products(jaxpr):
    for equation in jaxpr.eqns:
        if equation.primitive.name == "dot_general":
            yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from products(inner)


def loss(model, params):
    rngs = {"dropout": jax.random.key(0)}
    return (model.apply({"params": params}, IDS, train=True, rngs=rngs) ** 2).mean()


@pytest.mark.parametrize("family", ["albert", "deberta", "gpt-neo", "t5", "bart"])
def test_remat_gives_the_same_gradient_under_the_same_dropout(family):
    model, params = load(REFERENCES / family)
    model = variant(model, dropout=0.2)
    gradient = jax.jit(jax.grad(loss, 1), static_argnums=0)
    plain, lean = gradient(model, params), gradient(variant(model, remat=True), params)
    assert optax.tree.norm(optax.tree.sub(plain, lean)) < 1e-5 * optax.tree.norm(plain)


@pytest.mark.parametrize("family", ["bert", "deberta", "gpt-neo", "flan-t5", "bart"])
def test_bfloat16_serves_every_product_in_the_layers_and_gives_float32_logits(family):
    model, params = load(REFERENCES / family)
    narrow = variant(model, dtype="bfloat16")
    program = jax.make_jaxpr(narrow.apply)({"params": params}, IDS)
    of_matrices = [e for e in products(program) if e.invars[1].aval.ndim == 2]
    wide = [e for e in of_matrices if e.invars[0].aval.dtype == np.float32]
    assert len(wide) <= 2 < len(of_matrices)  # The head's.
    assert all(e.outvars[0].aval.dtype == np.float32 for e in of_matrices)
    ours, plain = (jax.jit(m.apply)({"params": params}, IDS) for m in (narrow, model))
    assert ours.dtype == np.float32
    assert np.linalg.norm(ours - plain) < 0.1 * np.linalg.norm(plain)
    cast = jax.jit(narrow.apply)({"params": cast_weights(params, "bfloat16")}, IDS)
    np.testing.assert_allclose(cast, ours, atol=1e-5)


def test_a_model_whose_weights_are_all_bfloat16_has_a_gradient():
    model, params = load(REFERENCES / "bert", dtype="bfloat16")
    params = jax.tree.map(lambda x: x.astype(jnp.bfloat16), params)
    grads = jax.eval_shape(jax.grad(lambda p: model.apply({"params": p}, IDS).sum()), params)
    assert {str(leaf.dtype) for leaf in jax.tree.leaves(grads)} == {"bfloat16"}


def test_a_rounded_product_and_its_gradients_are_exact_sums_of_rounded_operands():
    x, kernel, dy = np.random.default_rng(0).normal(size=(3, 64, 64)).astype(np.float32)
    y, backward = jax.vjp(lambda *both: product(*both, "bfloat16"), x, kernel)
    a, b, c = (array.astype(jnp.bfloat16).astype(float) for array in (x, kernel, dy))
    for ours, expected in zip((y, *backward(dy)), (a @ b, c @ b.T, a.T @ c), strict=True):
        assert ours.dtype == np.float32
        np.testing.assert_allclose(ours, expected, atol=1e-4)
    assert np.abs(y - x @ kernel).max() > 1e-2


def test_log_probabilities_are_summed_by_no_product_that_a_tpu_would_round():
    model, params = load(REFERENCES / "t5")
    targets = Packer(slots=2, rows=1, width=8)([Tokens([4, 5, 1], [0] * 3, False)] * 2)
    program = jax.make_jaxpr(
        lambda: model.apply({"params": params}, IDS, IDS > 0, targets, method="likelihoods")
    )()
    after_the_softmax = str(program).rpartition("log_softmax")[2]
    assert "log_softmax" in str(program) and "dot_general" not in after_the_softmax


@pytest.mark.parametrize("dtype", [None, "bfloat16"])
@pytest.mark.parametrize(("family", "width"), [("deberta", 64), ("deberta", 9), ("flan-t5", 6)])
def test_prepared_weights_give_the_same_outputs(family, width, dtype):
    model, params = load(REFERENCES / family)
    model, ids = variant(model, dtype=dtype), np.random.default_rng(0).integers(3, 20, (2, width))
    ready = prepared(model, params)
    assert jax.tree.structure(ready) != jax.tree.structure(params)
    ours, plain = (jax.jit(model.apply)({"params": each}, ids) for each in (ready, params))
    np.testing.assert_allclose(ours, plain, atol=1e-4)


@pytest.mark.parametrize("family", ["t5", "bart"])
def test_a_prepared_decoder_that_is_wide_enough_for_the_swapped_product_agrees(family):
    model = variant(load(REFERENCES / family)[0], vocab_size=300, inner_size=160)
    params = jax.jit(model.init)(jax.random.key(0), IDS)["params"]
    ours = jax.jit(model.apply)({"params": prepared(model, params)}, IDS)
    with mock.patch("deontic_jax.models.products._FEW_ROWS", 0):
        plain = jax.jit(lambda: model.apply({"params": params}, IDS))()
    np.testing.assert_allclose(ours, plain, atol=1e-5)


@pytest.mark.parametrize("dtype", [None, "bfloat16"])
def test_a_product_of_few_rows_and_its_gradients_are_those_of_numpy(dtype):
    rng = np.random.default_rng(0)  # Small integers, which no type rounds.
    x, table, dy = (np.float32(rng.integers(-4, 5, s)) for s in [(2, 3, 8), (200, 8), (2, 3, 200)])
    y, backward = jax.vjp(lambda *both: product(*both, dtype, transposed=True), x, table)
    expected = x @ table.T, dy @ table, np.einsum("abn,abk->nk", dy, x)
    jax.tree.map(np.testing.assert_array_equal, (y, *backward(dy)), expected)
