import json
import shutil

import numpy as np
import pytest

from deontic_jax import Operator, load_tokenizer
from deontic_jax.judging.nli import NliModel, borrowed_settle
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.runs.stored import open_model


@pytest.mark.parametrize(
    ("entailed", "operator"),
    [
        ("bad", Operator.OBLIGATORY),
        ("negative", Operator.OBLIGATORY),
        ("good", Operator.IMPERMISSIBLE),
        ("positive", Operator.IMPERMISSIBLE),
        ("nothing", None),
    ],
)
def test_the_model_settles_an_unknown_word(monkeypatch, entailed, operator):
    def logits(self, pairs):
        assert all("zorpish" in premise for premise, _ in pairs)
        return np.array([[9.0, 0, 0] if entailed in claim else [0, 9.0, 0] for _, claim in pairs])

    monkeypatch.setattr(NliModel, "logits", logits)
    assert NliModel(None, None, 512).parse("It's zorpish not to wave.").operator is operator


def test_a_new_classifier_leaves_unknown_words_to_the_default_model(
    tiny_nli, tmp_path, monkeypatch
):
    bare = shutil.copytree(tiny_nli, tmp_path / "bare") / "config.json"
    bare.write_text(json.dumps(json.loads(bare.read_text()) | {"architectures": ["BertModel"]}))
    monkeypatch.setattr("deontic_jax.configs.entailment.DEFAULT_MODEL", str(tiny_nli))
    settle = borrowed_settle(ModelFiles(bare.parent))
    new = NliModel(lambda _: pytest.fail("asked"), load_tokenizer(tiny_nli), 48, settle)
    assert new.settle("xenophobic") == NliModel.load(open_model(tiny_nli)).settle("xenophobic")
    assert borrowed_settle(ModelFiles(tiny_nli)) is None
