import io
import json

import pytest

from deontic_jax.errors import InputError
from deontic_jax.pretrained.tokenizer import Tokenizer


@pytest.fixture
def assemble(tmp_path, monkeypatch):
    """From a folder with code that leaves a marker, for a user who agrees to any question."""
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nbe\nBe\n")
    (tmp_path / "theirs.py").write_text(f"open({str(tmp_path / 'marker')!r}, 'w')")
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))

    def assemble(config, settings):
        (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"} | config))
        (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
        return Tokenizer.load(tmp_path)

    yield assemble
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(("lower", "ids"), [(True, [2, 5, 3]), (False, [2, 6, 3])])
def test_settings_count_and_code_is_left_aside(assemble, lower, ids):
    code = {"auto_map": {"AutoConfig": "theirs.X", "AutoTokenizer": ["theirs.X", "theirs.X"]}}
    settings = code | {"do_lower_case": lower, "tokenizer_class": "BertTokenizer"}
    assert assemble(code, settings).encode(["Be"])[0].ids == ids


def test_a_class_that_would_offer_to_run_code_is_refused(assemble):
    code, named = {"auto_map": {"AutoProcessor": "theirs.X"}}, {"tokenizer_class": "AutoProcessor"}
    for config, settings in ((code, named), (code | named, {})):
        with pytest.raises(InputError, match="tokenizer class 'AutoProcessor'"):
            assemble(config, settings)
