"""NormMark's config. `experiments/configs/normmark_paper.py` turns every remedy off."""

from ml_collections import ConfigDict

from deontic_jax.tasks.config import Limits
from deontic_jax.tasks.dialogues import config as shared


def default_config() -> ConfigDict:
    config = shared.vae_config("normmark")
    config.model.order = 1
    config.model.zero = False
    config.model.extended = True
    config.model.previous_weight = shared.PREVIOUS_WEIGHT
    config.model.reset_each_window = False  # In prediction too; otherwise the carry runs on.
    config.model.exact_sum = False
    config.objective.own_feedback = 1.0
    return config


LIMITS: Limits = {**shared.LIMITS, "model.order": (1, 9), "objective.own_feedback": (0, 1)}
