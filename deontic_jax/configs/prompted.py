"""A prompted T5, such as flan-t5, which picks the label that it finds the likeliest reply.

    deontic train --config prompted --workdir runs/prompted

Expect a macro-F1 of 25 on the test dialogues of Persuasion for Good. normmark.py explains the
keys that it shares with NormMark.
"""

from ml_collections import ConfigDict

from deontic_jax.configs.base import DIALOGUE_COLUMNS, TAGGER_LIMITS, Limits, base_config

_PROMPT = 'Someone says: "{turn}" What is the purpose of this sentence? OPTIONS: {labels}'


def get_config() -> ConfigDict:
    config = base_config("prompted", DIALOGUE_COLUMNS)

    data = config.data
    data.corpus = "persuasion_for_good"
    data.unlabelled = ""
    data.use_test = True
    data.train_stride = 1
    data.window = 5
    data.labelled_windows = 0

    model = config.model
    model.pretrained = "google/flan-t5-base"
    model.prompt = _PROMPT  # With {turn} and, if wanted, {speaker}, {previous} and {labels}.

    config.objective = objective = ConfigDict()
    objective.rebalance = True  # Evens out the model's liking for some names, as dev supports.

    config.training.metric = "macro_f1"
    return config


LIMITS: Limits = TAGGER_LIMITS
