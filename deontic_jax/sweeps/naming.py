"""The name of a point's folder, which depends on its config alone."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from deontic_jax.sweeps.plan import defining

_LONGEST_WORD, _LONGEST_DESCRIPTION = 32, 110
_USUALLY_TUNED = ("optimizer.learning_rate", "training.batch_size")


def point_name(config: Mapping[str, Any], default: Mapping[str, Any]) -> str:
    """The task, model and data, as many changes to the default as fit, the seed and a digest.

    The digest is of the changes, so a release that adds a key renames nothing.
    """
    changes = {key: value for key, value in defining(config).items() if value != default[key]}
    leading = ("task", "model.pretrained", "data.train" if config["data.train"] else "data.corpus")
    words = [_word(config[key]) for key in leading if config[key]]
    telling = changes.keys() - {*leading, "seed", "data.dev", "data.test"}
    for key in sorted(telling, key=lambda key: (key not in _USUALLY_TUNED, key)):
        word = f"{_word(key.rpartition('.')[2])}={_word(config[key])}"
        if len("_".join([*words, word])) <= _LONGEST_DESCRIPTION:
            words.append(word)
    digest = hashlib.sha256(json.dumps(changes, sort_keys=True).encode()).hexdigest()
    return "_".join([*words, f"seed={config['seed']}", digest[:8]])


def _word(value: Any) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", PurePath(str(value)).name.lower())[:_LONGEST_WORD]
