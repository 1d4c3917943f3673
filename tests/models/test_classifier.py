import jax
import numpy as np
import optax
import pytest

from deontic_jax.data.packing import Packer
from deontic_jax.models.dropout import Dropout
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokens
from tests.reference import stored

pytestmark = pytest.mark.parametrize("name", stored.CLASSIFIERS)


def test_logits_and_gradient_match_pytorch_under_jit_and_grad(name):
    model, params = load_pretrained(stored.FOLDER / name)
    expected = stored.expected(name)

    def loss(params, batch):
        logits = model.apply({"params": params}, **batch)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, expected["labels"])
        return losses.mean(), logits

    gradient, logits = jax.jit(jax.grad(loss, has_aux=True))(params, stored.inputs(name))
    assert model.labels == ("contradiction", "neutral", "entailment")
    stored.assert_close(logits, expected["logits"])
    stored.assert_gradient_is_pytorchs(name, gradient)


def test_vmap_over_single_rows(name):
    model, params = load_pretrained(stored.FOLDER / name)
    each_row = jax.vmap(lambda row: model.apply({"params": params}, **row))
    stored.assert_close(jax.jit(each_row)(stored.inputs(name)), stored.expected(name)["logits"])


def test_packed_rows_give_the_padded_rows_logits_and_gradient(name):
    model, params = load_pretrained(stored.FOLDER / name)
    batch = stored.inputs(name)
    type_ids = batch.get("token_type_ids", 0 * batch["input_ids"])
    sequences = [
        Tokens(list(ids[:n]), list(types[:n]), False)
        for ids, types, n in zip(
            batch["input_ids"], type_ids, batch["attention_mask"].sum(1), strict=True
        )
    ]
    # Wider than the model has positions, with an empty row and empty slots.
    packed = Packer(slots=6, rows=3, width=40)(sequences)
    logits = jax.jit(model.apply)({"params": params}, *packed)
    stored.assert_close(logits[: len(sequences)], stored.expected(name)["logits"])
    assert np.isfinite(logits).all()

    def loss(params):
        logits = model.apply({"params": params}, *packed)[: len(sequences)]
        labels = stored.expected(name)["labels"]
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    stored.assert_gradient_is_pytorchs(name, jax.jit(jax.grad(loss))(params))


def test_dropout_follows_its_key(name):
    model, params = load_pretrained(stored.FOLDER / name, labels=["no", "yes"])

    @jax.jit
    def logits(seed):
        rngs = {"dropout": jax.random.key(seed)}
        return model.apply({"params": params}, **stored.inputs(name), train=True, rngs=rngs)

    np.testing.assert_array_equal(logits(0), logits(0))
    assert not np.allclose(logits(0), logits(1))


def test_dropout_stands_where_transformers_has_it(name, tmp_path, monkeypatch):
    """Each setting gets a rate of its own, and the rates are compared in the order of their use."""
    torch = pytest.importorskip("torch")
    import transformers

    keys = [key for key in stored.config(name) if "dropout" in key and "activation" not in key]
    rates = {key: n / 32 for n, key in enumerate(keys, 1)}
    folder = stored.altered(name, tmp_path, **rates, activation_dropout=0.0)
    ours, theirs = [], []

    def our_dropout(self, x, train):
        ours.append(self.rate * train)
        return x

    def their_dropout(x, p, training=True, inplace=False):
        theirs.append(p * training)
        return x

    monkeypatch.setattr(Dropout, "__call__", our_dropout)
    monkeypatch.setattr(torch.nn.functional, "dropout", their_dropout)
    model, params = load_pretrained(folder)
    jax.eval_shape(lambda: model.apply({"params": params}, **stored.inputs(name), train=True))
    reference = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, attn_implementation="eager"
    )
    reference.train()(**{key: torch.tensor(x).long() for key, x in stored.inputs(name).items()})
    assert list(filter(None, ours)) == list(filter(None, theirs)) != []
