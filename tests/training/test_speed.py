"""The speeds and the profile that a run records."""

import gzip
import itertools
import json
import logging
import types

import pytest
import tensorboardX.proto.event_pb2 as events

from deontic_jax import train
from deontic_jax.training import speed
from deontic_jax.training.monitor import Monitor
from deontic_jax.training.profile import Profile
from tests.training.runs import lines, run

SHORT = {"training.steps": 12, "training.eval_every": 3, "model.trainable_layers": 1}


def test_speeds_leave_out_compiling_and_pauses_and_count_a_short_batch(configured, monkeypatch):
    task = types.SimpleNamespace(examples=[7] * 10, size=int)  # Batches of 4, 4 and 2.
    clock = iter([0, 0, 100, 102, 104, 500, 501]).__next__
    monkeypatch.setattr(speed, "time", types.SimpleNamespace(perf_counter=clock))
    meter = speed.Speedometer(task, configured("entailment", {"training.batch_size": 4}), 0)
    meter.start()
    for _ in range(3):
        meter.count_step()
    assert meter.read() == {"examples_per_second": 6 / 4, "tokens_per_second": 42 / 4}
    meter.start()
    meter.count_step()
    assert meter.read() == {"examples_per_second": 4, "tokens_per_second": 28}


def test_rows_of_arrays_have_no_tokens(configured):
    task = types.SimpleNamespace(examples=[1] * 10, size=int)
    meter = speed.Speedometer(task, configured("entailment"), 0)
    meter.count_step()
    assert list(meter.read()) == ["examples_per_second"]


def test_the_log_and_tensorboard_have_the_same_speeds(judge_run):
    (file,) = (judge_run / "tensorboard").glob("events.*")
    data, board = file.read_bytes(), {}
    while data:  # A record is its length, a checksum, the event and another checksum.
        end = 12 + int.from_bytes(data[:8], "little")
        event, data = events.Event.FromString(data[12:end]), data[end + 4 :]
        board |= {(event.step, value.tag): value.simple_value for value in event.summary.value}
    rows = [row for row in lines(judge_run / "metrics.jsonl") if row["split"] == "train"]
    assert len(rows) > 10
    for row, name in itertools.product(rows, ("examples_per_second", "tokens_per_second")):
        assert board[row["step"], f"train/{name}"] == pytest.approx(row[name])
        assert 9 < row["tokens_per_second"] / row["examples_per_second"] < 14  # A pair's length.


def test_the_bar_shows_the_speeds(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "100")
    monitor = Monitor(types.SimpleNamespace(path=tmp_path), 0, 10, 0)
    monitor.open()
    monitor.record(1, "train", {"loss": 0.5, "examples_per_second": 12.3, "tokens_per_second": 4e4})
    monitor.close()
    assert "loss 0.5  12.3 examples/s  40,000 tokens/s" in capsys.readouterr().err


def test_a_begun_run_can_be_profiled_when_it_resumes(configured, tmp_path, caplog):
    config = configured("entailment", SHORT | {"training.eval_every": 12})
    assert run(config.to_dict(), tmp_path, stop_at=1) == 143
    assert not list(tmp_path.glob("tensorboard/plugins"))
    config.training.profile_steps = 2
    with caplog.at_level(logging.INFO, "deontic_jax"):
        assert train(config, tmp_path)["steps"] == 12
    assert "Profiling steps 6 to 7." in caplog.messages
    (trace,) = tmp_path.glob("tensorboard/plugins/profile/*/*.trace.json.gz")
    traced = json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"]
    names = [event.get("name", "") for event in traced]
    assert sum(name.endswith(" count_step") for name in names) == 2


@pytest.mark.parametrize(
    ("count", "first", "last", "expected"),
    [(0, 0, 9, []), (2, 0, 9, [3, 5]), (2, 0, 4, [2, 4]), (50, 7, 9, [8, 9]), (2, 0, 1, [])],
)
def test_a_profile_fits_into_the_steps_that_are_left(monkeypatch, count, first, last, expected):
    calls, profile = [], Profile("folder", count, first, last)
    for name in ("start_trace", "stop_trace"):
        monkeypatch.setattr(f"jax.profiler.{name}", lambda *_: calls.append(step))
    for step in range(first + 1, last + 1):
        profile.after(step)
    profile.close()
    assert calls == expected
