import json
import shutil

import jax
import numpy as np
import pytest

from deontic_jax import InputError, load
from deontic_jax.api.training import without_weights
from deontic_jax.tagging.baselines.setfit import contrastive_loss


@pytest.fixture
def setfit(tiny_nli, tmp_path, configured):
    def build(settings, stages=("Transformer", "Pooling", "Normalize")):
        folder = shutil.copytree(tiny_nli, tmp_path / "model")
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling/config.json").write_text(json.dumps(settings))
        modules = [{"type": f"a.models.{x}", "path": f"{n}_{x}"} for n, x in enumerate(stages)]
        (folder / "modules.json").write_text(json.dumps(modules))
        return without_weights(configured("setfit", {"model.pretrained": str(folder)}))

    return build


@pytest.mark.parametrize(
    ("settings", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode": "max"}, lambda x: x.max(0)),
        ({"pooling_mode_mean_tokens": True}, lambda x: x.mean(0)),
    ],
)
def test_setfit_tunes_the_models_own_sentence_vector(setfit, tiny_nli, settings, pool):
    task = setfit(settings)
    encoder, params = load(tiny_nli, head=False)
    triple = task.examples[0]
    ids = [np.array(t.ids) for t in task.encoder.tokenizer.encode(list(triple), max_length=40)]
    vectors = np.array([pool(jax.jit(encoder.apply)({"params": params}, x)) for x in ids])
    batch = task.collator(1)([triple])
    loss = jax.jit(task.loss)({"backbone": params}, batch, jax.random.key(0), 0.0)["loss"]
    assert float(loss[0]) == pytest.approx(float(contrastive_loss(vectors[None])[0]), abs=1e-5)


@pytest.mark.parametrize(
    ("settings", "stages", "cause"),
    [
        ({"pooling_mode_lasttoken": True}, ["Transformer", "Pooling"], "pools by lasttoken"),
        ({"pooling_mode": ["cls", "mean"]}, [], "pools by cls and mean"),
        ({"pooling_mode": "mean"}, ["Transformer", "Pooling", "Dense"], "has a Dense stage"),
    ],
)
def test_a_sentence_vector_that_cannot_be_reproduced_is_refused(setfit, settings, stages, cause):
    with pytest.raises(InputError, match=cause):
        setfit(settings, stages)
