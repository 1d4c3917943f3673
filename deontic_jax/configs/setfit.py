"""SetFit (Tunstall et al. 2022): contrastive tuning of a sentence encoder, then a linear probe.

    deontic train --config setfit --workdir runs/setfit \\
      --config.model.trainable_layers=3 --config.optimizer.encoder_learning_rate=3e-4 \\
      --config.training.steps=160 --config.training.eval_every=160

Expect a macro-F1 of 81 on the test dialogues of Persuasion for Good. normmark.py explains the
keys that it shares with NormMark.
"""

import math

from ml_collections import ConfigDict

from deontic_jax.configs.base import DIALOGUE_COLUMNS, TAGGER_LIMITS, Limits, base_config


def get_config() -> ConfigDict:
    config = base_config("setfit", DIALOGUE_COLUMNS)

    data = config.data
    data.corpus = "persuasion_for_good"
    data.unlabelled = ""
    data.use_test = True
    data.train_stride = 1
    data.window = 5
    data.labelled_windows = 0
    data.triples_per_turn = 20  # An epoch, of two pairs each.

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

    config.objective = objective = ConfigDict()
    objective.class_balance = 0.5
    objective.rebalance = True

    optimizer = config.optimizer
    optimizer.learning_rate = 1e-3
    optimizer.encoder_learning_rate = 5e-5
    optimizer.weight_decay = 0.01
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 16  # In triples.
    training.epochs = 0.0
    training.steps = 200
    training.eval_every = 50
    training.log_every = 50
    training.metric = "macro_f1"
    return config


LIMITS: Limits = {**TAGGER_LIMITS, "data.triples_per_turn": (1, math.inf)}
