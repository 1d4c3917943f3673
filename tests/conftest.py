"""A tiny random model and runs trained from it, so that no test needs a network."""

import gc
import importlib.metadata
import json
import os
import re
import shutil
import tempfile
from unittest import mock

import numpy as np
import pytest

# Before JAX is imported: tests compile the same few programs again and again.
SCRATCH = tempfile.mkdtemp(prefix="deontic-tests-")
os.environ["DEONTIC_CACHE"] = SCRATCH
os.environ["DEONTIC_DTYPE"] = "float32"  # So that tests mean the same on every processor.
if "PYTEST_XDIST_WORKER" not in os.environ:  # Workers share their parent's.
    os.environ["JAX_COMPILATION_CACHE_DIR"] = f"{SCRATCH}/compiled"
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"
# The models are tiny, so optimizing their programs takes longer than running them.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
if importlib.metadata.version("jaxlib").startswith("0.10."):  # XLA aborts on a flag that it lacks.
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false")
os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")
gc.set_threshold(100_000)  # Tracing makes many objects that live long.

THINGS = ["meat", "bread", "fish", "cake"]
NAMES = ["Ann", "Bob", "Cy", "Di"]
PHRASES = {
    "greeting": ["hello there", "good morning", "hello friend"],
    "request": ["please pass the bread", "please help", "please pass the fish"],
    "none": ["the cake is good", "it is morning", "the meat is there"],
}


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="how often test_kills.py kills a run")
    parser.addoption(
        "--cuda-compiler", action="store_true", help="fail, and not skip, without the CUDA plugin"
    )


def pytest_unconfigure():
    shutil.rmtree(SCRATCH, ignore_errors=True)


def food_pairs():
    """An action is a case of "eating X" if it says "eats X", and is not if it says "skips X"."""
    return [
        {"norm": norm, "action": f"{name} {verb} {thing}.", "label": (verb == "eats") == obliges}
        for thing in THINGS
        for norm, obliges in ((f"You should eat {thing}.", True), (f"Never eat {thing}.", False))
        for name in NAMES
        for verb in ("eats", "skips")
    ]


def small_talk(count, seed):
    rng = np.random.default_rng(seed)
    return [
        {
            "id": f"{seed}-{n}",
            "turns": [
                {"text": rng.choice(PHRASES[label]), "label": label, "speaker": "AB"[i % 2]}
                for i, label in enumerate(["greeting", *rng.choice(["request", "none"], n % 8)])
            ],
        }
        for n in range(count)
    ]


def unsealed_copy(run, folder):
    """A workdir without the digests of its settings, as anyone who edits one can leave it."""
    shutil.copytree(run, folder)
    (folder / "model/digests.json").unlink()
    record = json.loads((folder / "run.json").read_text())
    del record["keys"], record["digest"]
    (folder / "run.json").write_text(json.dumps(record))
    return folder


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


@pytest.fixture
def jsonl(tmp_path):
    return lambda name, rows: write_jsonl(tmp_path / name, rows)


@pytest.fixture
def registries():
    """Takes back the tasks and corpora that a test registers."""
    from deontic_jax.api.tasks import REGISTERED
    from deontic_jax.data.corpora import CORPORA

    with mock.patch.dict(REGISTERED), mock.patch.dict(CORPORA):
        yield


@pytest.fixture
def deontic(capsys):
    """Runs a command; returns its exit code, standard output and standard error."""
    from deontic_jax.cli.main import main

    def run(*argv):
        code = main([str(arg) for arg in argv])
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def tiny_nli(tmp_path_factory):
    """A Hugging Face folder: a two-layer BERT classifier without dropout, and its tokenizer."""
    import safetensors.numpy
    import tokenizers
    from flax.traverse_util import flatten_dict

    from deontic_jax.pretrained import loader
    from deontic_jax.pretrained.hub import ModelFiles

    folder = tmp_path_factory.mktemp("tiny_nli")
    text = json.dumps([food_pairs(), PHRASES, "is eating"]).lower()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ".", *sorted(set(re.findall("[a-z]+", text)))]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: i for i, word in enumerate(words)}, "[UNK]")
    )
    tokenizer.normalizer = tokenizers.normalizers.Lowercase()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {
        "model_type": "bert",
        "architectures": ["BertForSequenceClassification"],
        "id2label": {"0": "CONTRADICTION", "1": "ENTAILMENT", "2": "NEUTRAL"},
        "vocab_size": len(words),
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": 48,
        "hidden_dropout_prob": 0.0,
        "attention_probs_dropout_prob": 0.0,
    }
    (folder / "config.json").write_text(json.dumps(config))
    rng = np.random.default_rng(0)
    shapes = flatten_dict(loader.parameter_shapes(loader.build_model(ModelFiles(folder))), sep="/")
    tensors = {
        loader.checkpoint_name(loader.ARCHITECTURES["bert"], path): np.float32(
            path.endswith("scale")
            + rng.normal(0, 0.15, leaf.shape[:: -1 if path.endswith("kernel") else 1])
        )
        for path, leaf in shapes.items()
    }
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def configured(tiny_nli, tmp_path_factory):
    """A task's config for the tiny model and data, with further changes by dotted key."""
    from flax.traverse_util import flatten_dict

    from deontic_jax import default_config
    from deontic_jax.configs.overrides import overridden

    folder = tmp_path_factory.mktemp("data")
    pairs = write_jsonl(folder / "pairs.jsonl", food_pairs())
    small = {
        "entailment": {
            **dict.fromkeys(("data.train", "data.dev", "data.test"), pairs),
            "data.mismatched": 1.0,
            "model.trainable_layers": -1,
            "model.freeze_embeddings": False,
            "optimizer.learning_rate": 5e-3,
            "training.steps": 300,
            "training.eval_every": 150,
        },
        "normmark": {
            "data.train": write_jsonl(folder / "train.jsonl", small_talk(30, 0)),
            "data.dev": write_jsonl(folder / "dev.jsonl", small_talk(8, 1)),
            "data.test": write_jsonl(folder / "test.jsonl", small_talk(40, 2)),
            "data.window": 3,
            "data.decoder_length": 5,
            **{f"model.{part}_size": 16 for part in ("hidden", "shared", "decoder")},
            "model.latent_size": 2,
            "model.decoder_dropout": 0.0,
            "objective.free_nats": 0.0,
            "optimizer.learning_rate": 2e-2,
            "training.batch_size": 16,
            "training.steps": 200,
            "training.eval_every": 200,
        },
    }

    def make(task, changes=None):
        """A baseline gets those of NormMark's changes that it has keys for."""
        default = default_config(task)
        known = flatten_dict(default.to_dict(), sep=".")
        own = {"model.pretrained": str(tiny_nli)} if default.model.pretrained else {}
        own["data.keep_copies"] = True  # These few phrases recur in every split.
        own |= {k: v for k, v in small.get(task, small["normmark"]).items() if k in known}
        return overridden(default, own | (changes or {}))

    return make


@pytest.fixture(scope="session")
def judge_run(configured, tmp_path_factory):
    from deontic_jax import train

    workdir = tmp_path_factory.mktemp("judge_run")
    train(configured("entailment"), workdir)
    return workdir


@pytest.fixture(scope="session")
def tagger_run(configured, tmp_path_factory):
    from deontic_jax import train

    workdir = tmp_path_factory.mktemp("tagger_run")
    train(configured("normmark"), workdir)
    return workdir
