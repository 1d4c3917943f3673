"""The config keys of the taggers. What is not specific to a method has one default for all."""

import math

from ml_collections import ConfigDict

from deontic_jax.models.pooling import POOLINGS
from deontic_jax.tasks.config import Limits, base_config
from deontic_jax.tasks.dialogues.scores import METRICS

PREVIOUS_WEIGHT = 0.7  # Scales the previous turn's encoding down, as few labels overfit it.


def dialogue_config(task: str) -> ConfigDict:
    config = base_config(task, ("dialogue_id", "turns", "text", "label", "speaker"))

    data = config.data
    data.corpus = "persuasion_for_good"
    data.unlabelled = ""
    data.use_test = True  # False while choosing settings.
    data.train_stride = 1  # Uses every n-th train dialogue.
    data.window = 5
    data.labelled_windows = 0  # The label budget; 0 for all.
    config.training.metric = "macro_f1"
    return config


def learned_config(task: str) -> ConfigDict:
    """For a tagger that learns from labels."""
    config = dialogue_config(task)
    config.model.speakers = True  # Adds recurring roles, such as "agent", to a turn's features.
    config.model.place = True  # Adds how far into its dialogue a turn is.
    config.objective = ConfigDict()
    config.objective.class_balance = 0.5  # A class weighs its frequency to the power of minus this.
    config.objective.rebalance = True  # Then shifts predictions to rare classes, as dev supports.

    config.optimizer.learning_rate = 1e-3
    config.optimizer.weight_decay = 0.01
    config.optimizer.clip_norm = 1.0
    config.training.epochs = 0.0
    config.training.steps = 400
    config.training.eval_every = 50
    config.training.log_every = 50
    return config


def encoder_config(task: str) -> ConfigDict:
    """For a tagger on a pretrained encoder."""
    config = learned_config(task)
    config.model.pretrained = "sentence-transformers/all-MiniLM-L6-v2"
    config.model.trainable_layers = 0  # Frozen, so encodings are computed once and cached.
    config.model.pooling = "layers"
    config.model.standardize = True  # Scales each feature of the encodings by its spread in train.
    config.optimizer.encoder_learning_rate = 5e-5
    return config


def with_previous_turn(config: ConfigDict) -> ConfigDict:
    """For a classifier of turns, the counterpart of NormMark's `model.extended`."""
    config.model.previous_turn = False  # Also gives it the previous turn's encoding.
    config.model.previous_weight = PREVIOUS_WEIGHT
    return config


def vae_config(task: str) -> ConfigDict:
    """For a tagger that also reconstructs turns, and so learns from unlabelled ones."""
    config = encoder_config(task)

    model = config.model
    model.temperature = 0.5
    model.latent_size = 32
    model.hidden_size = 128
    model.shared_size = 256
    model.encoding_dropout = 0.4
    model.decoder_size = 128
    model.decoder_dropout = 0.6
    model.decoder_skip = True

    objective = config.objective
    objective.labelled_weight = 1.0  # λ
    objective.alpha = 50.0
    objective.reconstruction_weight = 1.0
    objective.kl_warmup = 0.2
    objective.free_nats = 8.0
    objective.kl_c_weight = 0.0

    data = config.data
    data.use_unlabelled = True
    data.labelled_share = 0.5  # Labelled windows repeat until they are this share of an epoch.
    data.vocab_size = 1000  # Of the decoder.
    data.decoder_length = 20  # The decoder reconstructs this many tokens of a turn.
    return config


_SIZES = ("model.latent_size", "model.hidden_size", "model.decoder_size", "data.window")
_SHARES = ("model.encoding_dropout", "model.decoder_dropout", "data.labelled_share")
LIMITS: Limits = {
    **dict.fromkeys((*_SIZES, "data.train_stride"), (1, math.inf)),
    **dict.fromkeys(_SHARES, (0, 0.99)),
    "objective.kl_warmup": (0, 1),
    "model.pooling": POOLINGS,
    "model.previous_weight": (1e-3, math.inf),
    "model.temperature": (1e-3, math.inf),
    "data.vocab_size": (4, math.inf),
    "data.decoder_length": (2, math.inf),
    "training.metric": METRICS,
}
