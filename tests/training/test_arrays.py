import json

import jax.numpy as jnp
import numpy as np
import pytest

from deontic_jax import ArrayTask, InputError, default_config, register_task, train

pytestmark = pytest.mark.usefixtures("registries")

X = np.arange(1.0, 8.0)  # Seven rows, so that the last batch is ragged.
DEFAULTS = {"training.batch_size": 4, "training.metric": "fit", "model.offset": -1.0}


def arguments(**changes):
    return {
        "params": {"w": np.float32(0), "fixed": {"b": np.float32(3)}},
        **dict.fromkeys(("train", "dev", "test"), {"x": X, "y": list(2 * X + 3)}),
        # Not finite on a row of zeros.
        "loss": lambda p, row, key: (
            ((p["w"] * row["x"] + p["fixed"]["b"] - row["y"]) / row["x"]) ** 2
        ),
        "scores": lambda p, row: {"fit": -jnp.abs(p["w"] - 2), "x": row["x"]},
        "is_trained": lambda path: not path.startswith("fixed/"),
    } | changes


def test_it_finds_the_slope_and_scores_every_row_once(tmp_path):
    defaults = DEFAULTS | {"optimizer.learning_rate": 0.2, "training.steps": 80}
    register_task("slope", lambda config: ArrayTask(config, **arguments()), defaults)
    config = default_config("slope")
    config.training.eval_every = 80
    results = train(config, tmp_path)

    params = ArrayTask(config, **arguments()).best_params(tmp_path)
    assert params == {"w": pytest.approx(2, abs=0.05), "fixed": {"b": 3}}
    assert results["test"]["x"] == 4 and results["counts"]["test"] == {"scored": 7}
    predictions = map(json.loads, (tmp_path / "predictions.jsonl").read_text().splitlines())
    assert [row["scores"]["x"] for row in predictions] == X.tolist()

    (tmp_path / "results.json").unlink()
    other = arguments(train={"x": X, "y": X})
    register_task("slope", lambda config: ArrayTask(config, **other), defaults)
    with pytest.raises(InputError, match="training data changed"):
        train(config, tmp_path)
    other = arguments(params={"w": np.float32(0), "fixed": {"b": np.float32(4)}})
    with pytest.raises(InputError, match="frozen parameter of `params` changed"):
        train(config, tmp_path)
    other = arguments(test={"x": X, "y": X})
    with pytest.raises(InputError, match="test data changed"):
        train(config, tmp_path)


def test_rows_with_the_features_of_scored_ones_are_left_out():
    register_task("slope", print, DEFAULTS)
    x = np.random.default_rng(0).normal(size=(9, 2))

    def task(train):
        splits = {"train": {"x": train, "y": np.zeros(len(train))}}
        splits |= {
            "dev": {"x": x[5:8], "y": np.ones(3)},
            "test": {"x": np.float32(x[7:]), "y": np.ones(2)},
        }
        functions = {"loss": lambda p, row, key: p["w"], "scores": lambda p, row: {"fit": p["w"]}}
        return ArrayTask(default_config("slope"), **arguments(**splits, **functions))

    assert [example.row for example in task(x).examples] == [0, 1, 2, 3, 4]
    assert task(x).provenance.copies["left_out_of_dev"] == 1
    with pytest.raises(InputError, match="none is left"):
        task(x[5:])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"train": {"x": X, "y": X[:3]}}, "`train` have 3 and 7 rows"),
        ({"dev": {"x": X[:0]}}, "`dev` have 0 rows"),
        ({"test": {"x": ["a", "b"]}}, "`test` holds text"),
        ({"params": [np.zeros(2)]}, "nested dicts"),
        ({"loss": lambda p, row, key: jnp.zeros(2)}, "returns a scalar"),
        ({"scores": lambda p, row: row["x"]}, "returns a dict"),
        ({"scores": lambda p, row: {"other": row["x"]}}, "'fit'. Choose from: other"),
    ],
)
def test_mistakes_show_before_the_first_step(changes, cause):
    register_task("slope", ArrayTask, DEFAULTS)
    with pytest.raises(InputError, match=cause):
        ArrayTask(default_config("slope"), **arguments(**changes))


@pytest.mark.parametrize(
    ("name", "defaults", "cause"),
    [
        ("normmark", {}, "is taken"),
        ("slope", {"training.step": 5}, "Did you mean 'training.steps'"),
        ("slope", {"model.sizes": [1, 2]}, "a number, a bool or text"),
    ],
)
def test_a_bad_registration_is_refused(name, defaults, cause):
    with pytest.raises(InputError, match=cause):
        register_task(name, ArrayTask, defaults)


def test_a_task_has_no_key_that_would_do_nothing():
    register_task("slope", ArrayTask, DEFAULTS)
    assert default_config("slope").model.to_dict() == {"pretrained": "", "offset": -1.0}
