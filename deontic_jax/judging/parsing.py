"""The parser, with a pretrained model for the judgment words that it does not know."""

import functools
import os

from deontic_jax.data.files.rows import given_text, plain_text
from deontic_jax.norms import parser
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, Settle

Model = str | os.PathLike[str] | None


def parse(norm: str, *, model: Model = None) -> Reading:
    """Reads a norm's judgment, behavior and operator.

    `model` is an entailment model as `Judge` takes it. It is loaded, once, only when a judgment
    word is not in the lexicon.
    """
    return parser.parse(plain_text(given_text(norm, "parse", "norm")), lazy_settle(model))


def lazy_settle(model: Model = None) -> Settle:
    """Asks the model what a judgment word means. JAX is imported only when that first happens."""

    def settle(predicate: str) -> Operator | None:
        from deontic_jax.configs.entailment import DEFAULT_MODEL

        return _loaded_settle(os.fspath(model or DEFAULT_MODEL))(predicate)

    return settle


@functools.lru_cache(maxsize=1)
def _loaded_settle(model: str) -> Settle:
    from deontic_jax.judging.nli import NliModel
    from deontic_jax.runs.stored import open_model

    return NliModel.load(open_model(model)).settle
