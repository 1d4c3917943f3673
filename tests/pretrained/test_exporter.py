import jax
import numpy as np
import pytest
import safetensors.numpy
import tokenizers

from deontic_jax.models.decoding import Search
from deontic_jax.pretrained.exporter import save_pretrained, save_search
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer
from tests.reference import stored

WORDS = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "Be", "be", "kind", "[", "]", "SEP"]
RENEWED = {"id2label", "label2id", "problem_type", "forced_eos_token_id", "transformers_version"}


def cased_tokenizer():
    ids = {word: i for i, word in enumerate(WORDS)}
    backend = tokenizers.BertWordPieceTokenizer(ids, lowercase=False).to_str()
    return Tokenizer(tokenizers.Tokenizer.from_str(backend), 0)


def exported(source, folder, **options):
    folder.mkdir(exist_ok=True)
    model, params = load_pretrained(source, **options)
    save_pretrained(folder, ModelFiles(source).config, model, params, cased_tokenizer())
    return model, params


def in_pytorch(auto_class, folder):
    pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    peer, report = getattr(transformers, auto_class).from_pretrained(
        folder, output_loading_info=True
    )
    assert not any(report.values())
    return peer.requires_grad_(False)


def as_torch(arrays):
    import torch

    return {key: torch.tensor(array).long() for key, array in arrays.items()}


@pytest.mark.parametrize("name", [*stored.CLASSIFIERS, *stored.GENERATORS])
def test_a_checkpoint_comes_back_as_transformers_wrote_it(name, tmp_path):
    exported(stored.FOLDER / name, tmp_path)
    tensors = safetensors.numpy.load_file(tmp_path / "model.safetensors")
    np.testing.assert_equal(tensors, stored.tensors(name))
    config, original = ModelFiles(tmp_path).config, stored.config(name)
    assert config["architectures"] == original["architectures"]
    assert config.get("id2label") == (original["id2label"] if name in stored.CLASSIFIERS else None)
    changed = {key for key in original if config.get(key) != original[key]}
    assert changed <= RENEWED
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1


def test_what_was_true_only_of_the_pretrained_model_is_dropped(tmp_path):
    stale = {
        "_name_or_path": "/home/ann/bart",
        "torch_dtype": "float16",
        "problem_type": "regression",
        "no_repeat_ngram_size": 3,
        "auto_map": {"AutoModel": "theirs.Model"},
    }
    source = stored.altered("bart", tmp_path / "source", **stale, dtype="float16")
    exported(source, tmp_path / "out", labels=["no", "yes"])
    config = ModelFiles(tmp_path / "out").config
    assert not config.keys() & stale.keys() and config["dtype"] == "float32"
    assert config["architectures"] == ["BartForSequenceClassification"]
    assert (config["id2label"], config["label2id"]) == (
        {"0": "no", "1": "yes"},
        {"no": 0, "yes": 1},
    )


def test_an_output_layer_that_began_as_a_copy_is_no_longer_tied(tmp_path):
    source = stored.altered("flan-t5", tmp_path / "source", tie_word_embeddings=True)
    exported(source, tmp_path / "out")
    config = ModelFiles(tmp_path / "out").config
    assert (config["tie_word_embeddings"], config["scale_decoder_outputs"]) == (False, False)


@pytest.mark.parametrize("name", stored.CLASSIFIERS)
def test_pytorch_gives_the_logits_of_a_new_head_on_a_bare_backbone(name, tmp_path):
    pytest.importorskip("torch")
    exported(stored.FOLDER / name, tmp_path / "bare", head=False)
    model, params = exported(tmp_path / "bare", tmp_path / "out", labels=["no", "yes"])
    peer, batch = (
        in_pytorch("AutoModelForSequenceClassification", tmp_path / "out"),
        stored.inputs(name),
    )
    ours = jax.jit(model.apply)({"params": params}, **batch)
    np.testing.assert_allclose(peer(**as_torch(batch)).logits, ours, atol=1e-6)
    assert peer.config.id2label == {0: "no", 1: "yes"}


@pytest.mark.parametrize("name", stored.GENERATORS)
def test_pytorch_generates_by_the_exported_settings(name, tmp_path):
    pytest.importorskip("torch")
    model, _ = exported(stored.FOLDER / name, tmp_path)
    save_search(tmp_path, model, Search(**stored.SEARCHES["beams"]))
    peer, batch = in_pytorch("AutoModelForSeq2SeqLM", tmp_path), as_torch(stored.inputs(name))
    ids = peer.generate(batch["input_ids"], attention_mask=batch["attention_mask"]).tolist()
    end = model.config.tokens.end
    for theirs, expected in zip(
        ids, stored.expected(name)["generated/beams"].tolist(), strict=True
    ):
        length = [*expected, end].index(end, 1) + 1
        assert theirs[:length] == expected[:length]


@pytest.mark.parametrize("name", ["bert", "distilbert"])
def test_transformers_tokenizes_as_we_do(name, tmp_path):
    from transformers import AutoTokenizer

    exported(stored.FOLDER / name, tmp_path)
    texts = ["Be kind", "be [SEP] x", "kind " * 40], ["kind", "be", "Be"]
    ours = cased_tokenizer()(*texts, max_length=32)
    if name == "distilbert":
        del ours["token_type_ids"]
    theirs = AutoTokenizer.from_pretrained(tmp_path)(*texts, padding=True, truncation=True)
    assert dict(theirs) == {key: rows.tolist() for key, rows in ours.items()}
