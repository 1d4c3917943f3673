"""Which precision a run or a model gets, and that it keeps it."""

import json
import shutil
import signal
import tarfile
from pathlib import Path

import numpy as np
import pytest
from flax.traverse_util import flatten_dict

from deontic_jax import InputError, Judge, Tagger, load, train
from deontic_jax.configs.overrides import overridden
from deontic_jax.runs import precision
from tests.reference.make_workdirs import config_of
from tests.reference.stored import FOLDER
from tests.training.runs import lines, run

PAIRS = [("Never eat meat.", f"Ann eats {thing}.") for thing in ("meat", "fish", "cake")]


@pytest.fixture
def processor(monkeypatch):
    """Sets whether it has bfloat16 instructions."""
    monkeypatch.delenv("DEONTIC_DTYPE")
    return lambda is_fast: monkeypatch.setattr(precision, "has_fast_bfloat16", lambda: is_fast)


def p_comply(model, **options):
    return np.array([verdict.p_comply for verdict in Judge(model, **options).pairs(PAIRS)])


def test_a_judge_rounds_only_where_that_is_fast_and_load_never_does(processor, tiny_nli):
    processor(False)
    exact = p_comply(tiny_nli)
    processor(True)
    assert 0 < np.abs(p_comply(tiny_nli) - exact).max() < 0.02
    assert p_comply(tiny_nli, dtype="float32").tolist() == exact.tolist()
    assert load(tiny_nli)[0].config.dtype is None
    assert load(tiny_nli, dtype="auto")[0].config.dtype == "bfloat16"


def test_a_run_in_float32_is_used_in_it(tagger_run, processor):
    def probs(**options):
        return Tagger(tagger_run, **options)(["hello there"])[0].probs

    processor(True)
    assert probs() == probs(dtype="float32") != probs(dtype="bfloat16")


def test_a_run_records_its_precision_and_resumes_in_it(
    processor, configured, tmp_path, monkeypatch
):
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "cache"))
    config, workdir = configured("probe"), tmp_path / "run"
    processor(True)
    results = train(config, workdir)
    assert json.loads((workdir / "config.json").read_text())["model"]["dtype"] == "bfloat16"
    predictions = (workdir / "predictions.jsonl").read_text()

    processor(False)
    (workdir / "results.json").unlink()
    shutil.rmtree(tmp_path / "cache")
    assert train(config, workdir)["test"] == results["test"]
    assert (workdir / "predictions.jsonl").read_text() == predictions
    with pytest.raises(InputError, match=r"model\.dtype"):
        train(configured("probe", {"model.dtype": "float32"}), workdir)

    rounded = set((tmp_path / "cache" / "encodings").iterdir())
    train(config, tmp_path / "exact")
    assert len(set((tmp_path / "cache" / "encodings").iterdir())) == 2 * len(rounded)


@pytest.fixture
def beside_stored_runs(tmp_path, monkeypatch):
    """With the tiny models and the data that they were trained from."""
    with tarfile.open(FOLDER / "workdirs-v1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("task", ["action", "generator", "normmark"])
@pytest.mark.usefixtures("beside_stored_runs")
def test_a_run_in_bfloat16_resumes_and_is_used_as_it_was_scored(task, processor, deontic):
    processor(True)
    config = overridden(config_of(task, ""), {"training.steps": 2, "training.eval_every": 2})
    assert run(config.to_dict(), "run", stop_at=1) == 128 + signal.SIGTERM
    train(config, "run")
    assert json.loads(Path("run/config.json").read_text())["model"]["dtype"] == "bfloat16"

    assert deontic("export", "run", "--output", "export")[0] == 0
    status, _, errors = deontic(
        "evaluate", config.data.test, "--model", "export", "--predictions", "p.jsonl"
    )
    assert status == 0, errors
    scored = lines(Path("run/predictions.jsonl"))
    for ours, theirs in zip(lines(Path("p.jsonl")), scored, strict=True):
        assert flatten_dict(ours, sep=".") == pytest.approx(flatten_dict(theirs, sep="."), abs=1e-6)


@pytest.mark.usefixtures("beside_stored_runs")
def test_a_polarity_model_gets_the_precision_that_was_asked_for(processor):
    def p_operator(dtype):
        judge = Judge("workdirs/entailment", polarity="workdirs/polarity", dtype=dtype)
        return judge.encode(PAIRS[:1])["plan"].operator.tolist()

    processor(False)
    assert p_operator("bfloat16") != p_operator("float32")


@pytest.mark.usefixtures("beside_stored_runs")
def test_a_tagger_without_a_transformer_is_never_rounded(processor):
    rounded, exact = (Tagger("workdirs/lstm", dtype=dtype) for dtype in ("bfloat16", "float32"))
    assert rounded(["hello there"]) == exact(["hello there"])
    processor(True)
    train(config_of("tfidf", ""), "run")
    assert json.loads(Path("run/config.json").read_text())["model"]["dtype"] == "float32"


def test_an_unknown_precision_is_refused(tiny_nli, monkeypatch):
    with pytest.raises(InputError, match="dtype is 'int8'"):
        load(tiny_nli, dtype="int8")
    monkeypatch.setenv("DEONTIC_DTYPE", "half")
    with pytest.raises(InputError, match="DEONTIC_DTYPE is 'half'"):
        Judge(tiny_nli)
