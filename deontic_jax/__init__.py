"""Social norms in text: judge actions, invert norms, tag dialogues.

These names are the public interface. Each is imported on first use, so the package loads at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deontic_jax.data.corpora.registered import register_corpus as register_corpus
    from deontic_jax.errors import InputError as InputError
    from deontic_jax.models.normmark.elbo import Turns as Turns
    from deontic_jax.models.normmark.elbo import dialogue_elbo as dialogue_elbo
    from deontic_jax.models.normmark.elbo import turn_elbo as turn_elbo
    from deontic_jax.models.normmark.network import NormMark as NormMark
    from deontic_jax.models.normmark.network import NormMarkConfig as NormMarkConfig
    from deontic_jax.norms.operators import Operator as Operator
    from deontic_jax.norms.parser import Reading as Reading
    from deontic_jax.pipelines.inverter import Inversion as Inversion
    from deontic_jax.pipelines.inverter import Inverter as Inverter
    from deontic_jax.pipelines.judge import Judge as Judge
    from deontic_jax.pipelines.judge import Verdict as Verdict
    from deontic_jax.pipelines.loading import load as load
    from deontic_jax.pipelines.parsing import parse as parse
    from deontic_jax.pipelines.tagger import Tag as Tag
    from deontic_jax.pipelines.tagger import Tagger as Tagger
    from deontic_jax.sweeps.definition import Point as Point
    from deontic_jax.sweeps.definition import Sweep as Sweep
    from deontic_jax.sweeps.definition import Table as Table
    from deontic_jax.tasks.arrays import ArrayTask as ArrayTask
    from deontic_jax.tasks.registry import default_config as default_config
    from deontic_jax.tasks.registry import register_task as register_task
    from deontic_jax.tasks.running import train as train
    from deontic_jax.training.stored import load_tokenizer as load_tokenizer

_HOMES = {
    "ArrayTask": "tasks.arrays",
    "InputError": "errors",
    "Inversion": "pipelines.inverter",
    "Inverter": "pipelines.inverter",
    "Judge": "pipelines.judge",
    "NormMark": "models.normmark.network",
    "NormMarkConfig": "models.normmark.network",
    "Operator": "norms.operators",
    "Point": "sweeps.definition",
    "Reading": "norms.parser",
    "Sweep": "sweeps.definition",
    "Table": "sweeps.definition",
    "Tag": "pipelines.tagger",
    "Tagger": "pipelines.tagger",
    "Turns": "models.normmark.elbo",
    "Verdict": "pipelines.judge",
    "default_config": "tasks.registry",
    "dialogue_elbo": "models.normmark.elbo",
    "load": "pipelines.loading",
    "load_tokenizer": "training.stored",
    "parse": "pipelines.parsing",
    "register_corpus": "data.corpora.registered",
    "register_task": "tasks.registry",
    "train": "tasks.running",
    "turn_elbo": "models.normmark.elbo",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
