"""WS-VAE-BERT: a VAE for each turn, also taught by whether a window holds any norm.

    deontic train --config wsvae --workdir runs/wsvae \\
      --config.optimizer.learning_rate=3.33e-4 --config.training.eval_every=100

Expect a macro-F1 of 78.5 on the test dialogues of Persuasion for Good. normmark.py explains
the keys that it shares with NormMark.
"""

from ml_collections import ConfigDict

from deontic_jax.configs.base import DIALOGUE_COLUMNS, TAGGER_LIMITS, Limits, base_config


def get_config() -> ConfigDict:
    config = base_config("wsvae", DIALOGUE_COLUMNS)

    data = config.data
    data.corpus = "persuasion_for_good"
    data.unlabelled = ""
    data.use_test = True
    data.train_stride = 1
    data.window = 5
    data.labelled_windows = 0
    data.use_unlabelled = True
    data.labelled_share = 0.5
    data.vocab_size = 1000
    data.decoder_length = 20
    data.no_norm = "none"  # The label of a turn without a norm.

    model = config.model
    model.pretrained = "sentence-transformers/all-MiniLM-L6-v2"
    model.trainable_layers = 0
    model.pooling = "layers"
    model.standardize = True
    model.speakers = True
    model.place = True
    model.temperature = 0.5
    model.latent_size = 32
    model.hidden_size = 128
    model.shared_size = 256
    model.encoding_dropout = 0.4
    model.decoder_size = 128
    model.decoder_dropout = 0.6
    model.decoder_skip = True

    config.objective = objective = ConfigDict()
    objective.labelled_weight = 1.0
    objective.alpha = 50.0
    objective.reconstruction_weight = 1.0
    objective.kl_warmup = 0.2
    objective.free_nats = 8.0
    objective.kl_c_weight = 0.0
    objective.window_weight = 50.0  # As α: a window's label counts as much as a turn's.
    objective.class_balance = 0.5
    objective.rebalance = True

    optimizer = config.optimizer
    optimizer.learning_rate = 1e-3
    optimizer.encoder_learning_rate = 5e-5
    optimizer.weight_decay = 0.01
    optimizer.clip_norm = 1.0

    training = config.training
    training.batch_size = 32  # In windows.
    training.epochs = 0.0
    training.steps = 400
    training.eval_every = 50
    training.log_every = 50
    training.metric = "macro_f1"
    return config


LIMITS: Limits = TAGGER_LIMITS
