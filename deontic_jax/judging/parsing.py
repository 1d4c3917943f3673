"""The parser, with a pretrained model for the judgment words that it does not know."""

import functools
import logging
import os

from deontic_jax.data.files.rows import given_text, plain_text, quoted
from deontic_jax.errors import InputError
from deontic_jax.norms import parser
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, Settle
from deontic_jax.norms.statement import Unreadable

log = logging.getLogger(__name__)

Model = str | os.PathLike[str] | None


def parse(norm: str, *, model: Model = None) -> Reading:
    """Reads a norm's judgment, behavior and operator, and whom it binds and when.

    `model` is an entailment model as `Judge` takes it. It is loaded, once, only when a judgment
    word is not in the lexicon. If the default model cannot be had, such a norm gets a `problem`.
    """
    return parser.parse(plain_text(given_text(norm, "parse", "norm")), lazy_settle(model))


def lazy_settle(model: Model = None) -> Settle:
    """Asks the model what a judgment word means. JAX is imported only when that first happens."""

    def settle(predicate: str) -> Operator | None:
        loaded = _loaded_settle(os.fspath(model)) if model else _default_settle()
        if loaded is None:
            raise Unreadable(
                f"the grammar does not know {quoted(predicate)}, and the model that would read it "
                "cannot be loaded: use a plainer word, or give a model"
            )
        return loaded(predicate)

    return settle


@functools.cache
def _default_settle() -> Settle | None:
    """Nobody asked for this model, so its loading is announced, and its absence is no error."""
    from deontic_jax.configs.entailment import DEFAULT_MODEL

    log.warning(
        "A norm has a word that the grammar does not know, so %s is loaded to read it. "
        "If it is not on disk, that downloads about 380 MB.",
        DEFAULT_MODEL,
    )
    try:
        return _loaded_settle(DEFAULT_MODEL)
    except InputError as error:
        log.warning("%s", error)
        return None


@functools.lru_cache(maxsize=1)
def _loaded_settle(model: str) -> Settle:
    from deontic_jax.judging.tuned import entailment_scorer
    from deontic_jax.runs.stored import open_model

    return entailment_scorer(open_model(model)).settle
