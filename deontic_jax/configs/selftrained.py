"""The self-trained regression that NormMark's q(c) begins from, as a tagger of its own.

    deontic train --config selftrained --workdir runs/selftrained

It takes no steps, so it is quicker than NormMark. normmark.py explains its keys.
"""

from ml_collections import ConfigDict

from deontic_jax.configs import normmark, probe

LIMITS = probe.LIMITS


def get_config() -> ConfigDict:
    config, whole = probe.get_config(), normmark.get_config()
    config.task = "selftrained"
    del config.model.previous_turn, config.model.previous_weight  # It chooses these on dev.
    config.data.labels = whole.data.labels
    config.data.use_unlabelled = whole.data.use_unlabelled
    config.model.nli = whole.model.nli
    config.evidence = whole.evidence
    return config
