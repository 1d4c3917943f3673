from pathlib import Path

import numpy as np
import pytest

from deontic_jax import InputError, NormMarkConfig, default_config
from deontic_jax.api.tasks import read_config, resolve
from deontic_jax.configs.overrides import overridden
from deontic_jax.models.normmark.elbo import Objective

CONFIGS = sorted((Path(__file__).parents[2] / "experiments/configs").glob("*.py"))


def test_text_is_read_as_the_type_of_its_key():
    changes = {"training.epochs": "2", "model.zero": "True", "data.train": "007", "seed": "3"}
    config = overridden(default_config("normmark"), changes)
    values = config.training.epochs, config.model.zero, config.data.train, config.seed
    assert repr(values) == "(2.0, True, '007', 3)"
    assert config.training.steps == 0


def test_numpys_scalars_become_plain_values():
    config = default_config("normmark")
    config.optimizer.learning_rate = np.linspace(0, 1, 3)[1]
    config = overridden(resolve(config), {"seed": np.int64(3), "model.zero": np.True_})
    assert (
        repr((config.optimizer.learning_rate, config.seed, config.model.zero)) == "(0.5, 3, True)"
    )


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("training.epoch", "2", "Did you mean 'training.epochs'"),
        ("learning_rate", "1e-3", "Did you mean 'optimizer.learning_rate'"),
        ("qqq", "1", "The keys are: "),
        ("training.batch_size", "1.5", "Give a whole number"),
        ("training.batch_size", "0", "at least 1"),
        ("optimizer.learning_rate", "nan", "Give a number"),
        ("model.zero", "maybe", "true or false"),
        ("model.order", "10", "from 1 to 9"),
        ("objective.alpha", "-1", "at least 0"),
        ("optimizer.schedule", "cosine", "Choose from: constant, linear"),
    ],
)
def test_a_bad_setting_says_what_to_do(key, value, message):
    with pytest.raises(InputError, match=message):
        resolve(overridden(default_config("normmark"), {key: value}))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("config.training.epoch = 2", "epochs"),
        ("config.unlock().trainng = 2", "Unknown config key 'trainng'"),
        ("config.training.steps = 5", "set the other to 0"),
        ("config = None", "A config is a ConfigDict"),
    ],
)
def test_a_fault_in_a_config_file_is_a_message(tmp_path, body, message):
    path = tmp_path / "mine.py"
    path.write_text(
        "from deontic_jax import default_config\n"
        f"def get_config():\n  config = default_config('entailment')\n  {body}\n  return config"
    )
    with pytest.raises(InputError, match=message):
        read_config(str(path))


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_each_experiment_config_is_valid_and_changes_something(path):
    config = read_config(str(path))
    assert config.to_dict() != default_config(config.task).to_dict()


def test_the_papers_normmark_recipe_turns_every_remedy_off():
    config = read_config(str(next(path for path in CONFIGS if path.stem == "normmark_paper")))
    settings = config.objective.to_dict()
    assert settings.pop("class_balance") == 0
    assert not settings.pop("rebalance")
    del settings["labelled_weight"]  # The paper states none.
    assert Objective(**settings) == Objective()
    paper = vars(NormMarkConfig(2, 8, 4))
    assert all(paper[key] == value for key, value in config.model.items() if key in paper)
