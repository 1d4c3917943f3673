"""The keys that every task has, and the values that keys may take."""

import math
from collections.abc import Iterable, Mapping

from ml_collections import ConfigDict

from deontic_jax.models.pooling import POOLINGS

DIALOGUE_COLUMNS = ("dialogue_id", "turns", "text", "label", "speaker", "turn", "time")


def base_config(task: str, columns: Iterable[str]) -> ConfigDict:
    """`columns` are those that the task reads from a user's file."""
    config = ConfigDict()
    config.task = task
    config.seed = 0

    config.model = model = ConfigDict()
    model.pretrained = ""  # A hub id or a Hugging Face folder.
    model.freeze_embeddings = False
    model.trainable_layers = -1  # Only this many at the top; -1 for all.
    model.dtype = "auto"  # Of the transformer's products: bfloat16 where it is fast, else float32.
    model.remat = False  # Computes each layer again for its gradient, to save memory.

    config.data = data = ConfigDict()
    data.corpus = ""  # Serves when `train` names no file.
    data.train = ""
    data.dev = ""
    data.test = ""
    data.keep_copies = False  # Trains on copies of dev and test too, as a published split may.
    data.columns = ConfigDict(dict.fromkeys(columns, ""))  # Their headers, if they differ.
    data.encoding = ""  # Detected unless given.
    data.as_written = ""  # This and the next are as the flags for reading, with commas in a list.
    data.missing_labels = ""
    data.skip_extra_headers = False
    if "turns" in data.columns:
        data.dialogue_per = ""
        data.sort_turns = False
    data.max_length = 128

    config.optimizer = optimizer = ConfigDict()
    optimizer.learning_rate = 3e-5
    optimizer.schedule = "linear"
    optimizer.warmup = 0.06  # A share of all steps.
    optimizer.weight_decay = 0.0
    optimizer.clip_norm = 0.0  # 0 for none.

    config.training = training = ConfigDict()
    training.batch_size = 32  # Over all devices.
    training.epochs = 1.0
    training.steps = 0  # One of the two is 0.
    training.eval_every = 0  # In steps; 0 for each epoch. Each evaluation also saves.
    training.patience = 0  # Evaluations without a new best before stopping; 0 for no limit.
    training.metric = "accuracy"  # The dev score that picks the best checkpoint.
    training.log_every = 20
    training.profile_steps = 0  # Records a JAX profile of this many, soon after the start.
    training.save_minutes = 10.0  # Between evaluations; 0 for never.
    training.accumulate = 1  # A device works off its share of a batch in this many parts.
    training.shard_optimizer = False
    return config


# For a key, its choices or its (lowest, highest) value. Any other number may not be negative.
Limits = Mapping[str, set[str] | tuple[float, float]]

BASE_LIMITS: Limits = {
    "seed": (0, 2**31 - 1),
    "model.trainable_layers": (-1, math.inf),
    "model.dtype": {"auto", "float32", "bfloat16"},
    "data.max_length": (8, math.inf),
    "optimizer.learning_rate": (1e-12, math.inf),
    "optimizer.schedule": {"constant", "linear"},
    "optimizer.warmup": (0, 1),
    "training.batch_size": (1, math.inf),
    "training.log_every": (1, math.inf),
    "training.accumulate": (1, math.inf),
}

# For the keys that several taggers have.
TAGGER_LIMITS: Limits = {
    "model.pooling": POOLINGS,
    "model.previous_weight": (1e-3, math.inf),
    "model.temperature": (1e-3, math.inf),
    "model.latent_size": (1, math.inf),
    "model.hidden_size": (1, math.inf),
    "model.decoder_size": (1, math.inf),
    "model.encoding_dropout": (0, 0.99),
    "model.decoder_dropout": (0, 0.99),
    "objective.kl_warmup": (0, 1),
    "data.window": (1, math.inf),
    "data.train_stride": (1, math.inf),
    "data.labelled_share": (0, 0.99),
    "data.vocab_size": (4, math.inf),
    "data.decoder_length": (2, math.inf),
    "training.metric": {"macro_f1", "macro_precision", "macro_recall", "accuracy"},
}
