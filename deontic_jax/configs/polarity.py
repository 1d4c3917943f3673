"""A classifier that calls a norm obligatory, impermissible or optional (Kiehne et al. 2022).

    deontic train --config polarity --workdir runs/polarity

Expect an accuracy of 98 on dev and 97 on test, on norms from Social Chemistry.
"""

from ml_collections import ConfigDict

from deontic_jax.configs.base import Limits, base_config


def get_config() -> ConfigDict:
    config = base_config("polarity", ("norm", "operator"))

    model = config.model
    model.pretrained = "sentence-transformers/all-MiniLM-L6-v2"
    model.freeze_embeddings = True

    data = config.data
    data.corpus = "social_chemistry"
    data.max_train_rows = 0  # 0 for all.
    data.max_eval_rows = 0

    optimizer = config.optimizer
    optimizer.learning_rate = 2e-4
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 32
    training.epochs = 0.0
    training.steps = 600  # A few words decide, so data of any size is soon learned.
    training.eval_every = 200
    return config


LIMITS: Limits = {"data.corpus": {"social_chemistry"}, "training.metric": {"accuracy", "macro_f1"}}
