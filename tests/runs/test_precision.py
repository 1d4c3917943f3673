"""Which precision a run or a model gets, and that it keeps it."""

import json
import shutil

import numpy as np
import pytest

from deontic_jax import InputError, Judge, Tagger, load, train
from deontic_jax.runs import precision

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


def test_an_unknown_precision_is_refused(tiny_nli, monkeypatch):
    with pytest.raises(InputError, match="dtype is 'int8'"):
        load(tiny_nli, dtype="int8")
    monkeypatch.setenv("DEONTIC_DTYPE", "half")
    with pytest.raises(InputError, match="DEONTIC_DTYPE is 'half'"):
        Judge(tiny_nli)
