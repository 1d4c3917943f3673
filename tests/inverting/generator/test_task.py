import jax
import numpy as np
import pytest
from scipy.special import log_softmax

from deontic_jax.errors import InputError
from deontic_jax.inverting.generator.task import GeneratorTask
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer


@pytest.mark.parametrize("name", ["t5", "bart"])
def test_the_packed_loss_is_the_padded_loss(tiny_config, write_csv, triples, name):
    rows = [*triples[:5], ("good", "helping", triples[2][2]), (*triples[2][:2], "help")]
    config = tiny_config(name, {"data.train": write_csv(rows)})
    task = GeneratorTask(config)
    model, params = load_pretrained(config.model.pretrained)
    batch = task.collator(len(rows) + 3)(task.examples)
    assert len(batch.input_ids) < len(rows)
    total, weight = jax.jit(task.loss)(params, batch, jax.random.key(0), 0.0)["loss"]

    tokenizer = Tokenizer.load(config.model.pretrained)
    sources = tokenizer([f"{judgment} | {behavior}" for judgment, behavior, _ in rows])
    ids, mask, _ = tokenizer([norm for *_, norm in rows]).values()
    logits = jax.jit(model.apply)({"params": params}, **sources, target_ids=ids, target_mask=mask)
    log_probs = np.take_along_axis(log_softmax(np.asarray(logits), -1), ids[..., None], -1)[..., 0]
    assert weight == mask.sum()
    assert total == pytest.approx(-(log_probs * mask).sum(), rel=1e-5)


def test_rows_that_would_lose_words_are_left_out_and_counted(tiny_config, write_csv, triples):
    faulty = [("good", "helping {}", "help {}"), ("good", "helping", "help " * 60)]
    task = GeneratorTask(tiny_config("t5", {"data.train": write_csv(triples[:3] + faulty)}))
    assert len(task.examples) == 3
    assert task.counts == {"rows": 5, "too_long": 1, "unspellable": 1}
    with pytest.raises(InputError, match="nothing to learn"):
        GeneratorTask(tiny_config("t5", {"data.train": write_csv(faulty)}))


def test_an_encoder_is_refused(tiny_config):
    with pytest.raises(InputError, match="is a classifier, which cannot write"):
        GeneratorTask(tiny_config("bert"))


def test_a_wholly_frozen_generator_is_refused(tiny_config):
    with pytest.raises(InputError, match="model.trainable_layers"):
        GeneratorTask(tiny_config("t5", {"model.trainable_layers": 0}))
