"""Social norms in text: judge actions, invert norms, tag dialogues.

These names are the public interface. Each is imported on first use, so the package loads at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deontic_jax.api.loading import load as load
    from deontic_jax.api.tasks import default_config as default_config
    from deontic_jax.api.tasks import register_task as register_task
    from deontic_jax.api.training import train as train
    from deontic_jax.data.corpora.registered import register_corpus as register_corpus
    from deontic_jax.errors import InputError as InputError
    from deontic_jax.inverting.inverter import Inversion as Inversion
    from deontic_jax.inverting.inverter import Inverter as Inverter
    from deontic_jax.inverting.sets import derive_sets as derive_sets
    from deontic_jax.judging.judge import Judge as Judge
    from deontic_jax.judging.judge import Verdict as Verdict
    from deontic_jax.judging.parsing import parse as parse
    from deontic_jax.judging.rulebooks import read_rulebook as read_rulebook
    from deontic_jax.models.decoding import Search as Search
    from deontic_jax.models.normmark.elbo import Turns as Turns
    from deontic_jax.models.normmark.elbo import dialogue_elbo as dialogue_elbo
    from deontic_jax.models.normmark.elbo import turn_elbo as turn_elbo
    from deontic_jax.models.normmark.network import NormMark as NormMark
    from deontic_jax.models.normmark.network import NormMarkConfig as NormMarkConfig
    from deontic_jax.models.seq2seq import generate as generate
    from deontic_jax.norms.documents import Rule as Rule
    from deontic_jax.norms.operators import Operator as Operator
    from deontic_jax.norms.parser import Reading as Reading
    from deontic_jax.reporting.files import report as report
    from deontic_jax.runs.stored import load_tokenizer as load_tokenizer
    from deontic_jax.sweeps.calling import run_sweep as run_sweep
    from deontic_jax.sweeps.definition import Point as Point
    from deontic_jax.sweeps.definition import Sweep as Sweep
    from deontic_jax.sweeps.definition import Table as Table
    from deontic_jax.tagging.tagger import Tag as Tag
    from deontic_jax.tagging.tagger import Tagger as Tagger
    from deontic_jax.training.arrays import ArrayTask as ArrayTask

_HOMES = {
    "ArrayTask": "training.arrays",
    "InputError": "errors",
    "Inversion": "inverting.inverter",
    "Inverter": "inverting.inverter",
    "Judge": "judging.judge",
    "NormMark": "models.normmark.network",
    "NormMarkConfig": "models.normmark.network",
    "Operator": "norms.operators",
    "Point": "sweeps.definition",
    "Reading": "norms.parser",
    "Rule": "norms.documents",
    "Search": "models.decoding",
    "Sweep": "sweeps.definition",
    "Table": "sweeps.definition",
    "Tag": "tagging.tagger",
    "Tagger": "tagging.tagger",
    "Turns": "models.normmark.elbo",
    "Verdict": "judging.judge",
    "default_config": "api.tasks",
    "derive_sets": "inverting.sets",
    "dialogue_elbo": "models.normmark.elbo",
    "generate": "models.seq2seq",
    "load": "api.loading",
    "load_tokenizer": "runs.stored",
    "parse": "judging.parsing",
    "read_rulebook": "judging.rulebooks",
    "register_corpus": "data.corpora.registered",
    "register_task": "api.tasks",
    "report": "reporting.files",
    "run_sweep": "sweeps.calling",
    "train": "api.training",
    "turn_elbo": "models.normmark.elbo",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
