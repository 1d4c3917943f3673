"""The name of a point's folder, which depends on its config alone."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

_LONGEST_WORD, _LONGEST_DESCRIPTION = 32, 110
_USUALLY_TUNED = ("optimizer.learning_rate", "training.batch_size")


def point_name(config: Mapping[str, Any], default: Mapping[str, Any]) -> str:
    """The task, model and data, as many changes to the default as fit, the seed and a digest."""
    leading = ("task", "model.pretrained", "data.train" if config["data.train"] else "data.corpus")
    words = [_word(config[key]) for key in leading if config[key]]
    for key in sorted(config, key=lambda key: (key not in _USUALLY_TUNED, key)):
        is_telling = key not in (*leading, "seed", "data.dev", "data.test")
        word = f"{_word(key.rpartition('.')[2])}={_word(config[key])}"
        fits = len("_".join([*words, word])) <= _LONGEST_DESCRIPTION
        if config[key] != default[key] and is_telling and fits:
            words.append(word)
    digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()
    return "_".join([*words, f"seed={config['seed']}", digest[:8]])


def _word(value: Any) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", PurePath(str(value)).name.lower())[:_LONGEST_WORD]
