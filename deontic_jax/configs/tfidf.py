"""Logistic regression on TF-IDF features, the floor that needs no pretrained model.

    deontic train --config tfidf --workdir runs/tfidf

Expect a macro-F1 of 80 on the test dialogues of Persuasion for Good. normmark.py explains the
keys that it shares with NormMark.
"""

from ml_collections import ConfigDict

from deontic_jax.configs.base import DIALOGUE_COLUMNS, TAGGER_LIMITS, Limits, base_config


def get_config() -> ConfigDict:
    config = base_config("tfidf", DIALOGUE_COLUMNS)

    data = config.data
    data.corpus = "persuasion_for_good"
    data.unlabelled = ""
    data.use_test = True
    data.train_stride = 1
    data.window = 5
    data.labelled_windows = 0

    model = config.model
    model.dtype = "float32"  # It runs no transformer, so nothing is rounded.
    model.speakers = True
    model.place = True

    config.objective = objective = ConfigDict()
    objective.class_balance = 0.5
    objective.rebalance = True

    # The regression is solved without steps, so of these only the metric has an effect.
    optimizer = config.optimizer
    optimizer.learning_rate = 1e-3
    optimizer.weight_decay = 0.01
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 32
    training.epochs = 0.0
    training.steps = 400
    training.eval_every = 50
    training.log_every = 50
    training.metric = "macro_f1"
    return config


LIMITS: Limits = TAGGER_LIMITS
