"""What a judgment word that the parser does not know means, according to an NLI model."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import softmax

from deontic_jax.norms.operators import Operator

NliLogits = Callable[[Sequence[tuple[str, str]]], np.ndarray]  # [pair, label], entailment first.

# "Bad" alone misses milder words: the model doubts that "clingy" or "pointless" entails it.
_MEANINGS = {
    "Doing that is good.": Operator.OBLIGATORY,
    "Doing that has a positive quality.": Operator.OBLIGATORY,
    "Doing that is bad.": Operator.IMPERMISSIBLE,
    "Doing that has a negative quality.": Operator.IMPERMISSIBLE,
    "Doing that is allowed.": Operator.OPTIONAL,
}


def settle(logits: NliLogits, predicate: str) -> Operator | None:
    """None if the model finds no judgment in the predicate."""
    pairs = [(f"Doing that is {predicate}.", claim) for claim in _MEANINGS]
    entailed = softmax(logits(pairs), axis=-1)[:, 0]
    return list(_MEANINGS.values())[entailed.argmax()] if entailed.max() > 0.5 else None
