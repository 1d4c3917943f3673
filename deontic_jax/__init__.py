"""Social norms in text: judge actions, invert norms, tag dialogues.

These names are the public interface. Each is imported on first use, so the package loads at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deontic_jax.errors import InputError as InputError
    from deontic_jax.norms.operators import Operator as Operator
    from deontic_jax.norms.parser import Reading as Reading
    from deontic_jax.pipelines.inverter import Inversion as Inversion
    from deontic_jax.pipelines.inverter import Inverter as Inverter
    from deontic_jax.pipelines.judge import Judge as Judge
    from deontic_jax.pipelines.judge import Verdict as Verdict
    from deontic_jax.pipelines.loading import load as load
    from deontic_jax.pipelines.parsing import parse as parse
    from deontic_jax.tasks.registry import default_config as default_config
    from deontic_jax.tasks.registry import train as train
    from deontic_jax.training.stored import load_tokenizer as load_tokenizer

_HOMES = {
    "InputError": "errors",
    "Inversion": "pipelines.inverter",
    "Inverter": "pipelines.inverter",
    "Judge": "pipelines.judge",
    "Operator": "norms.operators",
    "Reading": "norms.parser",
    "Verdict": "pipelines.judge",
    "default_config": "tasks.registry",
    "load": "pipelines.loading",
    "load_tokenizer": "training.stored",
    "parse": "pipelines.parsing",
    "train": "tasks.registry",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
