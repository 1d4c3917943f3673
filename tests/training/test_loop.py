import json
import logging
import shutil

import jax
import numpy as np
import pytest

from deontic_jax import InputError, Judge, load, train
from deontic_jax.tasks.entailment.task import EntailmentTask
from deontic_jax.training.task import Evaluation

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

        monkeypatch.setattr(EntailmentTask, "validate", validate)
        monkeypatch.setattr(EntailmentTask, "test", lambda *_: None)

    return script


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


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
    # Only the update takes the step counter, with its device axis.
    assert sum("Compiling" in m and "(ShapedArray(int32[1])" in m for m in caplog.messages) == 1

    dev_scores(1.0, 2.0, KeyboardInterrupt(), 3.0, 4.0)
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "resumed")
    train(config, tmp_path / "resumed")

    alone, resumed = load(tmp_path / "alone")[1], load(tmp_path / "resumed")[1]
    jax.tree.map(np.testing.assert_array_equal, alone, resumed)
    assert lines(tmp_path / "alone/metrics.jsonl") == lines(tmp_path / "resumed/metrics.jsonl")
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


def test_a_loss_that_is_not_finite_names_its_step(configured, tmp_path):
    with pytest.raises(InputError, match="not finite at step 2"):
        train(configured("entailment", SHORT | {"optimizer.learning_rate": 1e38}), tmp_path)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("run.json", '"format_version": 1', '"format_version": 99', "format version 99"),
        ("model/config.json", '"intermediate_size": 32', '"intermediate_size": 8', "checkpoint"),
    ],
)
def test_a_workdir_that_does_not_fit_is_refused(judge_run, tmp_path, file, old, new, message):
    path = shutil.copytree(judge_run, tmp_path / "run") / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "run")
