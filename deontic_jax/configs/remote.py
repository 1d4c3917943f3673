"""A prompted language model on a server, which replies with a label's name.

    deontic train --config remote --workdir runs/remote \\
      --config.model.endpoint=http://127.0.0.1:8000/v1 --config.model.name=NAME

The score is that of the server's model. normmark.py explains the keys of `data`.
"""

import math

from ml_collections import ConfigDict

from deontic_jax.configs.base import DIALOGUE_COLUMNS, TAGGER_LIMITS, Limits, base_config

_PROMPT = (
    "Previous turn of a dialogue: {previous}\nThis turn, by {speaker}: {turn}\n\n"
    "Which label fits this turn? Reply with one of these and nothing else: {labels}."
)


def get_config() -> ConfigDict:
    config = base_config("remote", DIALOGUE_COLUMNS)

    data = config.data
    data.corpus = "persuasion_for_good"
    data.unlabelled = ""
    data.use_test = True
    data.train_stride = 1
    data.window = 5
    data.labelled_windows = 0

    model = config.model
    model.dtype = "float32"  # It runs no transformer, so nothing is rounded.
    model.endpoint = ""  # An OpenAI-compatible address.
    model.name = ""  # What the server calls the model.
    model.prompt = _PROMPT  # With {turn} and, if wanted, {speaker}, {previous} and {labels}.
    model.api = "chat"
    model.max_tokens = 16  # At first. A reply that is cut off is asked for again with more.
    model.timeout = 60.0  # In seconds, for each try.
    model.retries = 4
    model.concurrency = 4

    config.training.metric = "macro_f1"
    return config


LIMITS: Limits = {
    **TAGGER_LIMITS,
    "model.api": {"chat", "completions"},
    "model.max_tokens": (1, math.inf),
    "model.timeout": (0.01, 86400),
    "model.concurrency": (1, 64),
}
