import importlib
import shlex

import pytest

from deontic_jax import default_config
from deontic_jax.api.tasks import PACKAGED, resolve
from deontic_jax.cli.main import build_parser
from deontic_jax.cli.options import parse_overrides
from deontic_jax.configs.overrides import overridden
from deontic_jax.tagging import TAGGERS


@pytest.mark.parametrize("task", PACKAGED)
def test_the_command_in_a_configs_docstring_is_valid(task):
    text = importlib.import_module(f"deontic_jax.configs.{task}").__doc__
    _, *command = shlex.split(text.split("\n\n")[1].replace("\\\n", ""))
    args, flags = build_parser().parse_known_args(command)
    config = resolve(overridden(default_config(args.config), parse_overrides(flags)))
    assert config.task == task


@pytest.mark.parametrize("task", TAGGERS)
def test_a_baseline_is_compared_with_normmark_on_equal_terms(task):
    """Each config is written out in full, so nothing else keeps them alike."""
    own, normmark = default_config(task), default_config("normmark")
    shared = {
        "data": ["corpus", "window", "labelled_windows", "train_stride", "max_length"],
        "model": ["speakers", "place", "pooling", "standardize", "previous_weight"],
        "objective": ["class_balance", "rebalance"],
        "training": ["metric"],
    }
    for section, keys in shared.items():
        for key in set(keys) & set(own.get(section, ())):
            assert own[section][key] == normmark[section][key], key
