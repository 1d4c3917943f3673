"""A new tagger is one file, with a config and a row in the table."""

import sys
from unittest import mock

import pytest

from deontic_jax import Tagger, configs, tagging, train
from deontic_jax.api.tasks import PACKAGED

TAGGER = '''
"""A linear classifier of a running average of the turns so far."""

import jax
import jax.numpy as jnp
import optax

from deontic_jax.tagging.batches import WindowTraining
from deontic_jax.tagging.encoder import TRANSFORMER
from deontic_jax.tagging.entry import tagger_entry
from deontic_jax.tagging.model import Head
from deontic_jax.tagging.task import Method
from deontic_jax.training.task import Average


def fading_head(config, labels, encoder):
    def init(key):
        return {"kernel": jnp.zeros((encoder.size, len(labels)))}

    def start(params):
        return jnp.zeros(encoder.size)

    def step(params, memory, encoding):
        memory = config.model.memory * memory + encoding
        return memory, jax.nn.softmax(memory @ params["kernel"])

    def loss(params, encodings, batch, key, progress):
        def probs(window):
            return jax.lax.scan(lambda *x: step(params, *x), start(params), window)[1]

        log_probs = jnp.log(jax.vmap(probs)(encodings) + 1e-9)
        losses = optax.softmax_cross_entropy_with_integer_labels(log_probs, batch.label)
        return {"loss": Average.over(batch.is_scored & batch.is_labelled, losses)}

    return Head(init, loss, start, step)


METHOD = Method(encoder=TRANSFORMER, head=fading_head, training=WindowTraining)
ENTRY = tagger_entry(METHOD)
'''
CONFIG = """
from deontic_jax.configs import probe

LIMITS = probe.LIMITS


def get_config():
    config = probe.get_config()
    config.task, config.model.memory = "fading", 0.2
    return config
"""


@pytest.fixture
def fading(tmp_path, monkeypatch):
    for package, source in ((tagging, TAGGER), (configs, CONFIG)):
        (folder := tmp_path / package.__name__).mkdir()
        (folder / "fading.py").write_text(source)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
    with (
        mock.patch.dict(tagging.TAGGERS, fading="fading"),
        mock.patch.dict(PACKAGED, fading="tagging.fading"),  # It copies TAGGERS on import.
    ):
        yield
    for package in (tagging, configs):
        sys.modules.pop(f"{package.__name__}.fading", None)


def test_a_new_tagger_trains_tags_and_exports(fading, configured, deontic, tmp_path):
    results = train(configured("fading", {"training.steps": 20}), tmp_path / "run")
    assert results["steps"] == 20 and results["test"]["macro_f1"] > 95

    turns = [{"speaker": "A", "text": "hello there"}, {"speaker": "B", "text": "please help"}]
    tags = Tagger(tmp_path / "run")(turns)
    assert [tag.predicted for tag in tags] == ["greeting", "request"]
    assert deontic("export", tmp_path / "run", "--output", tmp_path / "export")[0] == 0
    assert Tagger(tmp_path / "export")(turns) == tags
