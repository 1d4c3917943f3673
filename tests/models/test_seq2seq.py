import jax
import numpy as np
import optax
import pytest

from deontic_jax.models.decoding import Search
from deontic_jax.models.seq2seq import generate
from deontic_jax.pretrained.loader import load_pretrained
from tests.reference import stored

every_generator = pytest.mark.parametrize("name", stored.GENERATORS)


@every_generator
def test_states_logits_and_gradient_match_pytorch(name):
    model, params = load_pretrained(stored.FOLDER / name)
    batch, expected = stored.inputs(name), stored.expected(name)
    is_source, is_target = batch["attention_mask"] > 0, batch["target_mask"] > 0

    def loss(params):
        variables = {"params": params}
        logits = model.apply(variables, **batch)
        hidden = model.apply(variables, batch["input_ids"], is_source, method="encode")
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch["target_ids"])
        return losses.mean(where=is_target), (hidden[:4], logits[:4])

    gradient, (hidden, logits) = jax.jit(jax.grad(loss, has_aux=True))(params)
    stored.assert_close(hidden[is_source[:4]], expected["hidden"][is_source[:4]])
    stored.assert_close(logits[is_target[:4]], expected["logits"][is_target[:4]])
    stored.assert_gradient_is_pytorchs(name, gradient)


@every_generator
def test_vmap_over_single_rows(name):
    model, params = load_pretrained(stored.FOLDER / name)
    batch = {key: rows[:4] for key, rows in stored.inputs(name).items()}
    logits = jax.jit(jax.vmap(lambda row: model.apply({"params": params}, **row)))(batch)
    is_target = batch["target_mask"] > 0
    stored.assert_close(logits[is_target], stored.expected(name)["logits"][is_target])


@pytest.mark.parametrize(
    "name, search",
    [("bart", search) for search in stored.SEARCHES]
    + [(name, search) for name in ("t5", "flan-t5") for search in ("greedy", "beams")],
)
def test_generates_transformers_tokens(name, search):
    model, params = load_pretrained(stored.FOLDER / name)
    batch, settings = stored.inputs(name), Search(**stored.SEARCHES[search])
    ids = generate(model, params, batch["input_ids"], batch["attention_mask"], settings)
    np.testing.assert_array_equal(ids, stored.expected(name)[f"generated/{search}"])


def test_the_references_tell_the_settings_apart():
    outputs = {stored.expected("bart")[f"generated/{key}"].tobytes() for key in stored.SEARCHES}
    assert len(outputs) == len(stored.SEARCHES)
    for name in stored.GENERATORS:
        for search in ("greedy", "beams"):
            ids = stored.expected(name)[f"generated/{search}"][:, 1:]
            ends = np.nonzero(ids == stored.config(name)["eos_token_id"])[1]
            assert len(set(ends)) >= 3


def test_bart_refuses_more_tokens_than_it_has_positions():
    model, params = load_pretrained(stored.FOLDER / "bart")
    short, long = np.ones((1, 4), np.int32), np.ones((1, 33), np.int32)
    with pytest.raises(ValueError, match="33 tokens.*32 positions"):
        generate(model, params, long, long, Search())
    with pytest.raises(ValueError, match="33 tokens.*32 positions"):
        generate(model, params, short, short, Search(max_length=34))
