"""The parser, with a pretrained model for the judgment words that it does not know."""

import functools
import os

from deontic_jax.data.files.rows import given_text, plain_text
from deontic_jax.norms import parser
from deontic_jax.norms.parser import Reading, Settle

Model = str | os.PathLike[str] | None


def parse(norm: str, *, model: Model = None) -> Reading:
    """Reads a norm's judgment, behavior and operator.

    `model` is an entailment model as `Judge` takes it. It is loaded, once, only when a judgment
    word is not in the lexicon.
    """
    return parser.parse(plain_text(given_text(norm, "parse", "norm")), lazy_settle(model))


def lazy_settle(model: Model = None) -> Settle:
    name = None if model is None else os.fspath(model)
    return lambda predicate: _settle(name)(predicate)


@functools.lru_cache(maxsize=1)
def _settle(model: str | None) -> Settle:
    from deontic_jax.configs.entailment import DEFAULT_MODEL
    from deontic_jax.judging.entailment.scorer import Scorer  # Imports JAX.

    return Scorer.load(model or DEFAULT_MODEL)[0].settle
