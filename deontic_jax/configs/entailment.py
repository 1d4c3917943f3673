"""The judge, fine-tuned: does an action entail the behavior that a norm names?

    deontic train --config entailment --workdir runs/entailment

It trains the top nine layers for one epoch, which takes about 100 minutes on one CPU core.
"""

from ml_collections import ConfigDict

from deontic_jax.configs.base import Limits, base_config
from deontic_jax.pretrained.hub import SHORT_NAMES

DEFAULT_MODEL = SHORT_NAMES["base"]


def get_config() -> ConfigDict:
    config = base_config("entailment", ("norm", "action", "label"))

    model = config.model
    model.pretrained = DEFAULT_MODEL
    model.labels = ""  # The model's outputs in order, if it calls them LABEL_0 and so on.
    model.zero_shot = False  # Trains nothing, so that a sweep can score the pretrained model.
    model.freeze_embeddings = True
    model.trainable_layers = 9

    data = config.data
    data.corpus = "moral_stories"
    data.mismatched = 0.0  # Pairs with another row's norm, for each true one. They teach relevance.
    data.max_train_rows = 0  # 0 for all.
    data.max_eval_rows = 0

    optimizer = config.optimizer
    optimizer.learning_rate = 4e-5
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 32
    training.epochs = 1.0
    training.eval_every = 400
    return config


LIMITS: Limits = {"data.mismatched": (0, 1), "training.metric": {"accuracy"}}
