"""Two recurrent and two linear layers, trained from scratch on single turns.

    deontic train --config lstm --workdir runs/lstm \\
      --config.optimizer.learning_rate=9e-3 --config.training.eval_every=100

Expect a macro-F1 of 76 on the test dialogues of Persuasion for Good. normmark.py explains the
keys that it shares with NormMark.
"""

from ml_collections import ConfigDict

from deontic_jax.configs.base import DIALOGUE_COLUMNS, TAGGER_LIMITS, Limits, base_config


def get_config() -> ConfigDict:
    config = base_config("lstm", DIALOGUE_COLUMNS)

    data = config.data
    data.corpus = "persuasion_for_good"
    data.unlabelled = ""
    data.use_test = True
    data.train_stride = 1
    data.window = 5
    data.labelled_windows = 0
    data.vocab_size = 3000

    model = config.model
    model.dtype = "float32"  # It runs no transformer, so nothing is rounded.
    model.pretrained = "sentence-transformers/all-MiniLM-L6-v2"  # Only its tokenizer.
    model.speakers = True
    model.place = True
    model.previous_turn = False  # Also shows the classifier the previous turn's encoding.
    model.previous_weight = 0.7
    model.hidden_size = 128
    model.encoding_dropout = 0.2

    config.objective = objective = ConfigDict()
    objective.class_balance = 0.5
    objective.rebalance = True

    optimizer = config.optimizer
    optimizer.learning_rate = 3e-3
    optimizer.weight_decay = 0.01
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 16  # In windows.
    training.epochs = 0.0
    training.steps = 400
    training.eval_every = 50
    training.log_every = 50
    training.metric = "macro_f1"
    return config


LIMITS: Limits = TAGGER_LIMITS
