"""Our addition to the action task: losses on the two things that decide its label.

With conflicting norms, the label is an exclusive-or of the norm's operator and of whether the
action is a case of its behavior. Neither says anything about the label alone, so the label's own
gradient teaches neither for a long time.
"""

import collections
import dataclasses
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
import optax

from deontic_jax.data.examples import Example
from deontic_jax.data.polarities import POLARITIES
from deontic_jax.models.layers import Params
from deontic_jax.models.packed import Packed
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import parse
from deontic_jax.training.classification import Batch, Logits
from deontic_jax.training.task import Average

_OUTPUTS = (*map(str, POLARITIES), "case")
_UNREAD = len(POLARITIES)
_STORY = 6  # Two actions, each under a norm and its two inversions.


def joint_labels(pairs: Sequence[Example]) -> list[int]:
    """Twice the place of the parser's operator in `POLARITIES`, plus the label."""
    places: dict[Operator | None, int] = {
        operator: place for place, operator in enumerate(POLARITIES)
    }
    operators = {norm: parse(norm).operator for norm in {pair.norm for pair in pairs}}
    return [2 * places.get(operators[p.norm], _UNREAD) + bool(p.label) for p in pairs]


def stories(pairs: Sequence[Example]) -> np.ndarray:
    """A number for each pair, which it shares with up to five others of its action or norm."""
    norms = collections.defaultdict(list)
    for pair in pairs:
        norms[pair.action].append(pair.norm)
    counts: collections.Counter[str] = collections.Counter()
    numbers: dict[tuple[str, int], int] = {}
    found = np.zeros(len(pairs), int)
    for i in sorted(range(len(pairs)), key=lambda i: pairs[i].action):
        norm = min(norms[pairs[i].action])
        found[i] = numbers.setdefault((norm, counts[norm] // _STORY), len(numbers))
        counts[norm] += 1
    return found


@dataclasses.dataclass(frozen=True)
class AuxiliaryLogits:
    """The classifier's logits, and after them those of `_OUTPUTS`.

    Their weights are random and fixed, and the layers below learn to suit them. So a run stores
    and exports the same parameters with these losses as without.
    """

    logits: Logits

    def __call__(self, params: Params, packed: Packed, dropout: jax.Array) -> jax.Array:
        model, output = self.logits.classifier, dict(params["head"]["output"])
        size = len(output["kernel"])
        fixed = jax.random.normal(jax.random.key(0), (size, len(_OUTPUTS))) * size**-0.5
        output["kernel"] = jnp.concatenate([output["kernel"], fixed], axis=-1)
        if "bias" in output:
            output["bias"] = jnp.pad(output["bias"], (0, len(_OUTPUTS)))
        wider = Logits(model.clone(labels=(*model.labels, *_OUTPUTS)))
        return wider({**params, "head": {**params["head"], "output": output}}, packed, dropout)


def auxiliary_losses(logits: jax.Array, batch: Batch) -> dict[str, Average]:
    """For `AuxiliaryLogits` and `joint_labels`. An optional norm says nothing about the case."""
    operator, is_moral = divmod(batch.labels, 2)
    obliges, forbids = (
        operator == POLARITIES.index(each) for each in (Operator.OBLIGATORY, Operator.IMPERMISSIBLE)
    )
    by_label = optax.softmax_cross_entropy_with_integer_labels
    terms = {
        "label_loss": Average.over(batch.weights, by_label(logits[:, :2], is_moral)),
        "operator_loss": Average.over(
            batch.weights * (operator != _UNREAD), by_label(logits[:, 2:-1], operator % _UNREAD)
        ),
        "case_loss": Average.over(
            batch.weights * (obliges | forbids),
            optax.sigmoid_binary_cross_entropy(logits[:, -1], is_moral == obliges),
        ),
    }
    total = jnp.stack([term.total for term in terms.values()]).sum()
    return {"loss": Average(total, batch.weights.sum()), **terms}
