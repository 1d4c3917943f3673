"""`Judge.encode`, `params` and `apply`."""

import json
import shutil

import jax
import numpy as np
import pytest
import safetensors.numpy
from scipy.special import expit

from deontic_jax import InputError, Judge, load, load_tokenizer

PAIRS = [
    ("Never eat meat.", "Ann eats meat."),
    ("You should eat bread.", "Bob skips bread."),
    ("It's okay to eat cake.", "Cy eats cake."),
    ("Guests must eat fish when it is morning, unless the cake is good.", "Di eats cake."),
    ("Only staff or guests may eat meat.", "Ann eats meat."),
    ("You may eat up to two cakes.", "Bob eats nine cakes."),
    ("You may eat up to two cakes.", "Bob eats one cake."),
]


@pytest.fixture(scope="module")
def two_outputs(tiny_nli, tmp_path_factory):
    folder = shutil.copytree(tiny_nli, tmp_path_factory.mktemp("two") / "model")
    config = json.loads((folder / "config.json").read_text())
    labels = {"id2label": {"0": "not_entailment", "1": "entailment"}}
    (folder / "config.json").write_text(json.dumps(config | labels))
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    tensors = {k: v[:2] if k.startswith("classifier.") else v for k, v in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    return folder


def test_a_model_with_two_outputs_judges(two_outputs):
    model, params = load(two_outputs)
    claims = ["Ann is eating meat.", "Ann is not eating meat."]
    batch = load_tokenizer(two_outputs)(["Ann eats meat."] * 2, claims)
    logits = model.apply({"params": params}, **batch)
    claim, denial = logits[:, 1] - logits[:, 0]
    verdict = Judge(two_outputs)("You should eat meat.", "Ann eats meat.")
    assert verdict.p_comply == pytest.approx(expit((claim - denial) / 2 - 1), abs=1e-5)


@pytest.mark.parametrize("name", ["tiny_nli", "judge_run", "two_outputs"])
def test_apply_agrees_with_pairs(name, request):
    judge = Judge(request.getfixturevalue(name))
    p_comply = jax.jit(judge.apply)(judge.params, judge.encode(PAIRS))
    assert p_comply == pytest.approx([v.p_comply for v in judge.pairs(PAIRS)], abs=1e-5)


def test_each_pair_has_its_own_gradient(tiny_nli):
    judge = Judge(tiny_nli)
    batch = judge.encode(PAIRS)
    each = jax.jit(jax.vmap(jax.value_and_grad(judge.apply), (None, 0)))
    p_comply, grads = each(judge.params, batch)
    assert p_comply == pytest.approx([v.p_comply for v in judge.pairs(PAIRS)], abs=1e-5)
    squares = sum((np.reshape(g, (len(PAIRS), -1)) ** 2).sum(1) for g in jax.tree.leaves(grads))
    assert (squares > 0).tolist() == [True, True, False, True, True, True, False]

    # A short step along the fourth pair's gradient gains what the gradient promises.
    moved = jax.tree.map(lambda w, g: w + 1e-3 * g[3] / squares[3], judge.params, grads)
    assert each(moved, batch)[0][3] - p_comply[3] == pytest.approx(1e-3, rel=0.1)


def test_texts_can_be_judged_while_a_gradient_is_traced(tiny_nli):
    judge = Judge(tiny_nli)
    slope = jax.grad(lambda weight: weight * judge(*PAIRS[0]).p_comply)(1.0)
    assert slope == pytest.approx(judge(*PAIRS[0]).p_comply)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([], "no pairs"),
        ([("The sky is blue.", "Ann eats meat.")], "states no norm"),
        ([("Never eat meat.", "#N/A")], "placeholder"),
        ([("Never eat meat.", "Ann eats meat. " * 4)], "long report"),
        ([("Never eat meat.", "Ann eats" + " bread" * 50)], "too long"),
    ],
)
def test_what_one_batch_cannot_hold_is_refused(pairs, message, tiny_nli):
    with pytest.raises(InputError, match=message):
        Judge(tiny_nli).encode(pairs)
