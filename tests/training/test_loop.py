import json
import logging
import resource
import shutil
import signal

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from deontic_jax import InputError, Judge, load, train
from deontic_jax.runs.checkpoints import Checkpoints
from deontic_jax.training.classification import ClassifierTask
from deontic_jax.training.task import Average, Evaluation
from tests.conftest import unsealed_copy
from tests.training.runs import arrays, assert_close, assert_identical, lines, metrics, run

SHORT = {"training.steps": 12, "training.eval_every": 3, "model.trainable_layers": 1}


@pytest.fixture
def dev_scores(monkeypatch):
    """Makes the dev evaluations give these scores in turn; an exception is raised instead."""

    def script(*scores):
        remaining = list(scores)

        def validate(self, predict):
            if isinstance(score := remaining.pop(0), BaseException):
                raise score
            return Evaluation({"accuracy": score}, {}, [], {"threshold": score})

        monkeypatch.setattr(ClassifierTask, "validate", validate)
        monkeypatch.setattr(ClassifierTask, "test", lambda *_: None)

    return script


def test_a_workdir_holds_the_whole_run(judge_run):
    results = json.loads((judge_run / "results.json").read_text())
    assert results["test"]["accuracy"] == 100
    assert (
        results["counts"]["test"]["accuracy"] == len(lines(judge_run / "predictions.jsonl")) == 64
    )
    assert {"seed", "devices", "versions", "data_fingerprint", "wall_seconds"} < set(results)
    losses = [row["loss"] for row in lines(judge_run / "metrics.jsonl") if row["split"] == "train"]
    assert losses[-1] < losses[0] / 4
    assert list((judge_run / "tensorboard").glob("events.out.tfevents.*"))
    assert {path.name for path in (judge_run / "checkpoints").iterdir()} == {"best", "latest"}


def test_a_moved_workdir_needs_nothing_else(judge_run, tiny_nli, tmp_path):
    moved = shutil.copytree(judge_run, tmp_path / "moved")
    hidden = tiny_nli.rename(tmp_path / "hidden")
    try:
        assert Judge(moved)("Never eat cake.", "Ann eats cake.").verdict == "violates"
    finally:
        hidden.rename(tiny_nli)


def test_the_best_checkpoint_is_kept_and_patience_ends_the_run(configured, dev_scores, tmp_path):
    dev_scores(1.0, 3.0, 2.0, 9.0)
    results = train(configured("entailment", SHORT | {"training.patience": 1}), tmp_path)
    assert (results["best_step"], results["steps"]) == (6, 9)
    assert results["calibration"] == {"threshold": 3.0}


def test_a_resumed_run_equals_one_left_alone_and_frozen_layers_stay(
    configured, tiny_nli, dev_scores, tmp_path, caplog
):
    config = configured("entailment", SHORT)
    dev_scores(1.0, 2.0, 3.0, 4.0)
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        train(config, tmp_path / "alone")
    # Only the update takes the step counter first.
    assert sum("Compiling" in m and "(ShapedArray(int32[])," in m for m in caplog.messages) == 1

    dev_scores(1.0, 2.0, KeyboardInterrupt(), 3.0, 4.0)
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "resumed")
    train(config, tmp_path / "resumed")

    alone, resumed = load(tmp_path / "alone")[1], load(tmp_path / "resumed")[1]
    jax.tree.map(np.testing.assert_array_equal, alone, resumed)
    assert metrics(tmp_path / "alone") == metrics(tmp_path / "resumed")
    same = jax.tree.map(np.array_equal, alone["backbone"], load(tiny_nli)[1]["backbone"])
    frozen = {name for name, leaves in same.items() if all(jax.tree.leaves(leaves))}
    assert frozen == {"embeddings", "layer_0"}


def test_a_finished_run_is_not_repeated(configured, judge_run):
    before = (judge_run / "results.json").read_text()
    assert train(configured("entailment"), judge_run) == json.loads(before)


def test_another_config_is_refused_with_the_difference(configured, judge_run):
    with pytest.raises(InputError, match="seed is 0 there and 7 here"):
        train(configured("entailment", {"seed": 7}), judge_run)


def test_a_folder_of_other_files_is_left_alone(configured, tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(InputError, match="holds no run"):
        train(configured("entailment"), tmp_path)
    assert (tmp_path / "config.json").read_text() == "mine"


def test_patience_and_the_best_score_outlive_a_stop(configured, dev_scores, tmp_path):
    config = configured("entailment", SHORT | {"training.patience": 2})
    dev_scores(5.0, 4.0, 4.5, 9.0)
    assert run(config, tmp_path, stop_at=7) == 143
    results = train(config, tmp_path)
    assert (results["best_step"], results["steps"], results["dev"]) == (3, 9, {"accuracy": 5.0})


@pytest.fixture(scope="module")
def alone(configured, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("alone")
    train(configured("entailment", SHORT), workdir)
    return workdir


def test_signals_save_between_evaluations_and_the_run_ends_the_same(configured, alone, tmp_path):
    config, before = configured("entailment", SHORT), signal.getsignal(signal.SIGTERM)
    assert run(config, tmp_path, stop_at=1) == 143
    assert arrays(tmp_path)["['step']"] == 2  # The next step was already under way.
    with pytest.raises(KeyboardInterrupt):
        run(config, tmp_path, stop_at=2, number=signal.SIGINT)
    assert arrays(tmp_path)["['step']"] == 5
    train(config, tmp_path)
    assert_identical(tmp_path, alone)
    assert signal.getsignal(signal.SIGTERM) is before


def test_the_clock_saves_between_evaluations(configured, dev_scores, tmp_path, monkeypatch):
    saved, save = [], Checkpoints.save
    monkeypatch.setattr(Checkpoints, "save", lambda *a: saved.append(a[1]) or save(*a))
    dev_scores(1.0)
    train(
        configured("entailment", SHORT | {"training.steps": 3, "training.save_minutes": 1e-9}),
        tmp_path,
    )
    assert saved == [1, 2, 3, 3]


def test_accumulation_and_remat_match_the_plain_step_and_may_change_on_resuming(
    configured, alone, tmp_path
):
    lean = {"training.accumulate": 3, "model.remat": True, "training.shard_optimizer": True}
    assert run(configured("entailment", SHORT | lean), tmp_path, stop_at=7) == 143
    train(configured("entailment", SHORT), tmp_path)
    assert_close(tmp_path, alone)


def test_bfloat16_keeps_float32_weights_and_learns_alike(configured, alone, tmp_path):
    train(configured("entailment", SHORT | {"model.dtype": "bfloat16"}), tmp_path)
    assert {x.dtype.name for x in arrays(tmp_path).values()} == {"float32", "int32"}
    narrow, wide = (
        [r["loss"] for r in lines(w / "metrics.jsonl") if "loss" in r] for w in (tmp_path, alone)
    )
    assert narrow != wide
    assert narrow == pytest.approx(wide, rel=0.03)


@pytest.mark.parametrize(
    ("poison", "message"),
    [
        (lambda x, bad: x + jnp.where(bad, jnp.nan, 0), "loss is not finite at step 6"),
        (
            lambda x, bad: x + jnp.sqrt(x - jax.lax.stop_gradient(x) + ~bad),
            "gradient is not finite at step 6",
        ),
    ],
)
def test_what_is_not_finite_names_its_step_and_costs_no_checkpoint(
    configured, tmp_path, monkeypatch, poison, message
):
    loss = ClassifierTask.loss

    def poisoned(task, params, batch, key, progress):
        total, weight = loss(task, params, batch, key, progress)["loss"]
        return {"loss": Average(poison(total, progress > 4.5 / 12), weight)}

    monkeypatch.setattr(ClassifierTask, "loss", poisoned)
    with pytest.raises(InputError, match=f"{message}; the checkpoint of step 3 is kept"):
        train(configured("entailment", SHORT), tmp_path)
    assert arrays(tmp_path)["['step']"] == 3
    assert all(np.isfinite(x).all() for x in arrays(tmp_path).values())


def test_a_full_disk_or_a_half_written_checkpoint_costs_no_earlier_one(configured, alone, tmp_path):
    config = configured("entailment", SHORT)
    assert run(config, tmp_path, stop_at=3) == 143
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        message = run(config, tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Cannot save step 3" in message and "File too large" in message
    assert arrays(tmp_path)["['step']"] == 3
    (tmp_path / "checkpoints/latest/6/arrays").mkdir(parents=True)
    train(config, tmp_path)
    assert_identical(tmp_path, alone)


def test_a_run_that_died_as_it_began_starts_again(configured, alone, tmp_path):
    (tmp_path / "model").mkdir()
    for name in (".lock", "config.json", "model/tokenizer.json"):
        (tmp_path / name).write_text("{")
    train(configured("entailment", SHORT), tmp_path)
    assert_identical(tmp_path, alone)


def test_a_run_that_never_began_leaves_no_folder(configured, tmp_path):
    with pytest.raises(InputError, match="absent.csv"):
        train(configured("entailment", {"data.train": "absent.csv"}), tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_key_that_is_newer_than_a_run_has_its_default_there(configured, judge_run, tmp_path):
    path = shutil.copytree(judge_run, tmp_path / "run") / "config.json"
    stored = json.loads(path.read_text())
    del stored["seed"]
    path.write_text(json.dumps(stored))
    assert train(configured("entailment"), path.parent)["steps"] == 300
    with pytest.raises(InputError, match="seed is 0 there and 1 here"):
        train(configured("entailment", {"seed": 1}), path.parent)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("run.json", '"format_version": 1', '"format_version": 99', "format version 99"),
        ("model/config.json", '"intermediate_size": 32', '"intermediate_size": 8', "checkpoint"),
    ],
)
def test_a_workdir_that_does_not_fit_is_refused(judge_run, tmp_path, file, old, new, message):
    path = unsealed_copy(judge_run, tmp_path / "run") / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "run")
