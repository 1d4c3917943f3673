"""A pretrained encoder, fine-tuned to classify single turns.

    deontic train --config bert --workdir runs/bert \\
      --config.model.trainable_layers=3 --config.training.steps=500 \\
      --config.training.eval_every=125 --config.optimizer.learning_rate=3e-3 \\
      --config.optimizer.encoder_learning_rate=3e-4

Expect a macro-F1 of 79 on the test dialogues of Persuasion for Good. normmark.py explains the
keys that it shares with NormMark.
"""

import math

from ml_collections import ConfigDict

from deontic_jax.configs.base import DIALOGUE_COLUMNS, TAGGER_LIMITS, Limits, base_config


def get_config() -> ConfigDict:
    config = base_config("bert", DIALOGUE_COLUMNS)

    data = config.data
    data.corpus = "persuasion_for_good"
    data.unlabelled = ""
    data.use_test = True
    data.train_stride = 1
    data.window = 5
    data.labelled_windows = 0

    model = config.model
    model.pretrained = "sentence-transformers/all-MiniLM-L6-v2"
    model.trainable_layers = -1
    model.freeze_embeddings = True
    model.pooling = "layers"
    model.standardize = True
    model.speakers = True
    model.place = True
    model.previous_turn = False  # Also shows the classifier the previous turn's encoding.
    model.previous_weight = 0.7
    model.hidden_size = 256  # 0 for a linear classifier.
    model.encoding_dropout = 0.4

    config.objective = objective = ConfigDict()
    objective.class_balance = 0.5
    objective.rebalance = True

    optimizer = config.optimizer
    optimizer.learning_rate = 1e-3
    optimizer.encoder_learning_rate = 5e-5
    optimizer.weight_decay = 0.01
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 8  # In windows.
    training.epochs = 0.0
    training.steps = 400
    training.eval_every = 50
    training.log_every = 50
    training.metric = "macro_f1"
    return config


LIMITS: Limits = {**TAGGER_LIMITS, "model.hidden_size": (0, math.inf)}
