"""T5 or BART, fine-tuned to write a norm from a judgment and a behavior (Kiehne et al. 2022).

    deontic train --config generator --workdir runs/generator

About six minutes on two CPU cores. Expect a BLEU-4 near 92 on dev.
"""

from ml_collections import ConfigDict

from deontic_jax.configs.base import Limits, base_config

DEFAULT_MODEL = "google-t5/t5-small"


def get_config() -> ConfigDict:
    config = base_config("generator", ("judgment", "behavior", "norm"))

    model = config.model
    model.pretrained = DEFAULT_MODEL
    model.freeze_embeddings = True
    model.dropout = False  # Worth its cost only when rows are seen more than once.
    model.num_beams = 1

    data = config.data
    data.corpus = "social_chemistry"
    data.max_length = 48
    data.max_dev_rows = 256  # 0 for all.
    data.max_test_rows = 0

    optimizer = config.optimizer
    optimizer.learning_rate = 5e-4
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 32
    training.epochs = 0.0
    training.steps = 120  # Mostly copying, the task is soon learned from data of any size.
    training.eval_every = 60
    training.metric = "bleu"
    return config


LIMITS: Limits = {
    "model.num_beams": (1, 16),
    "data.corpus": {"social_chemistry"},
    "training.metric": {"bleu", "rouge_l"},
}
