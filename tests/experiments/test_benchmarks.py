"""The benchmarks on tiny models. Their sides share this process, and nothing here is timed."""

import contextlib
import importlib
import json
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests.conftest import food_pairs
from tests.reference import stored

FOLDER = Path(__file__).parents[2] / "experiments" / "benchmarks"
TAGGER = Path(__file__).parents[1] / "reference" / "exports-v1" / "tagger"


@pytest.fixture
def scripts(monkeypatch):
    """Imports the scripts by name."""

    @contextlib.contextmanager
    def side(name, checkout=None):
        with ThreadPoolExecutor(1) as executor:
            yield turns.Side(name, executor)

    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", "")  # So that it is put back.
    turns = importlib.import_module("turns")
    for name in ("races", "changes"):
        monkeypatch.setattr(f"{name}.side", side)
    monkeypatch.setattr("ours.keep_programs", lambda: None)  # These two change the whole process.
    monkeypatch.setattr("races.ALLOCATOR", "builtins.int")
    yield importlib.import_module
    for path in FOLDER.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.fixture
def race(scripts, monkeypatch, tmp_path, capsys):
    """Runs a race by its command; gives the rows by side, and the line of the table."""
    pytest.importorskip("torch")

    def run(work, *arguments):
        races, flags = scripts("races").RACES, ["--results", str(tmp_path / "speed.json")]
        monkeypatch.setitem(races, work, races[work]._replace(arguments=arguments))
        scripts("speed").main([work, "--seconds=0", "--rounds=1", "--compile-seconds=0", *flags])
        capsys.readouterr()
        scripts("speed").main(["--table", *flags])
        kept = json.loads((tmp_path / "speed.json").read_text())[work]
        assert "bfloat16" in kept["machine"]
        rows, line = {row["side"]: row for row in kept["rows"]}, capsys.readouterr().out
        assert "problem" not in rows["deontic_jax"]
        assert any(name in line for name, row in rows.items() if "our_speedup" in row)
        return rows

    return run


def test_judging(race, scripts, tiny_nli, monkeypatch):
    pytest.importorskip("onnxruntime")
    peers = scripts("peers")  # A tiny model can afford bfloat16 on any processor.
    monkeypatch.setattr(peers, "PRECISIONS", (peers.EXACT, peers.AUTOCAST, peers.NARROW))
    rows = race("judging", str(tiny_nli), food_pairs())
    assert sum("trial_rates" in row for row in rows.values()) == 5


def test_training(race, tiny_nli):
    assert race("training", str(tiny_nli), food_pairs())["deontic_jax"]["count"] == 32


def test_decoding(race, tmp_path):
    folder = stored.with_words("t5", tmp_path / "t5", ["good", "bad", "|", "cake"])
    special = {"pad_token": "<pad>", "eos_token": "</s>", "tokenizer_class": "TokenizersBackend"}
    (folder / "tokenizer_config.json").write_text(json.dumps(special))
    phrases = [("good", "cake"), ("bad", "cake cake")]
    assert race("greedy", 1, str(folder), phrases)["deontic_jax"]["count"] == 2


def test_normmark_is_the_same_model_in_pytorch(race, configured):
    config = configured("normmark")
    changes = {f"data.{key}": config.data[key] for key in ("train", "dev", "keep_copies", "window")}
    changes |= {"model.pretrained": config.model.pretrained, "training.batch_size": 16}
    assert race("normmark", changes)["deontic_jax"]["deviation"] < 1e-3


def test_the_fastest_peer_within_the_bound_gets_its_best_batch_size(scripts, monkeypatch):
    search, clock = scripts("search"), types.SimpleNamespace(now=0)
    monkeypatch.setattr("turns.time", types.SimpleNamespace(perf_counter=lambda: clock.now))

    def peer(cost, best_size, text="right"):
        def run(items, size):
            clock.now += len(items) * cost * (1 if size == best_size else 1.2)
            return [text] * len(items)

        return lambda: search.Peer(run, compiled=peer(0.9 * cost, best_size, text))

    peers = {search.EXACT: peer(1, 2), "narrow": peer(0.5, 4), "wrong": peer(0.1, 2, "wrong")}
    found = search.Search(search.Field(peers, (2, 4, 8), 2, int, "cpu"), scripts("bounds").TEXTS)
    assert found.size(list(range(100)), seconds=10) == 10
    assert found.finalists(compile_seconds=60) == ["narrow, compiled", "narrow"]
    assert (found.rows()["narrow"]["batch_size"], found.rows()["wrong"]["deviation"]) == (4, 1)


def test_a_trainer_that_loses_its_updates_is_outside_the_bound(scripts):
    bounds, weights = scripts("bounds"), np.linspace(0.02, 0.1, 100)
    exact, lossy = (
        bounds.first_step([1.0], [w], [w + w.dtype.type(1e-6)])
        for w in (np.float32(weights), np.float16(weights))
    )
    assert (bounds.STEPS.deviation(exact, exact), bounds.STEPS.deviation(lossy, exact)) == (0, 1)


def test_precisions_and_checkouts_are_compared(scripts, tiny_nli, monkeypatch):
    changes, usage = scripts("changes"), scripts("commands").measure("--help")
    assert usage.cpu_seconds > 0 < usage.peak_mib
    monkeypatch.setattr(changes, "measure", lambda *_, **__: usage)
    works = {
        "all_told": changes.all_told(Path(), 8, 1, str(tiny_nli), food_pairs()),
        "tags": changes.tags(str(TAGGER), [["hello there", "please help", "the cake is good"]]),
        "sweep": changes.sweep(Path(), str(tiny_nli), food_pairs()),
    }
    table = scripts("table").markdown({k: {"rows": v, "machine": ""} for k, v in works.items()})
    assert " of 8 (" in table and " of 3 (" in table and "| 1.00 |" in table


def test_a_side_runs_the_checkout_that_it_is_given(scripts, tmp_path):
    (tmp_path / "deontic_jax").mkdir()
    (tmp_path / "deontic_jax/__init__.py").write_text("def name(): return 'earlier'")
    with scripts("turns").side("one", tmp_path) as side:
        side.hold("deontic_jax.name")
        assert side.ask("upper") == "EARLIER"
