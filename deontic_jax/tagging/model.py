"""Every tagger is an encoder of turns and a head. Training and `Tagger` both tag through this.

    dialogues → encoder → one vector for each turn → a scan of the head's `step` → probabilities

Neither part may look at a turn's label, or at a later turn.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import flax.linen as nn
import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from deontic_jax.data.batching import padded
from deontic_jax.data.dialogues import Dialogue
from deontic_jax.models.layers import Params
from deontic_jax.tagging.vocabulary import Vocabulary
from deontic_jax.tagging.windows import places_of
from deontic_jax.training.task import Average, Predict

_STRETCH = 128  # Dialogues are tagged end to end in stretches of turns, so one shape serves all.


class Encoded(NamedTuple):
    vectors: np.ndarray  # [turn, feature], for the turns of all dialogues.
    counts: dict[str, int]  # Of the turns that something went wrong with.


class Tagged(NamedTuple):
    probs: np.ndarray  # [turn, label]. A row of zeros means no answer.
    counts: dict[str, int]


class TurnEncoder(Protocol):
    """A transformer or an LSTM gives features. TF-IDF and prompted models give probabilities."""

    vocabulary: Vocabulary
    train_counts: dict[str, int]  # As `Encoded.counts`, for the turns of train.

    def init(self) -> Params: ...

    def shapes(self) -> Params:
        """Those of `init`, found without reading any weights."""

    def read(self, dialogues: Sequence[Dialogue], name: str) -> Any:
        """The work that needs no parameters, which a run does once. Warnings quote `name`."""

    def encode(self, predict: Predict, inputs: Any, /) -> Encoded:
        """From what `read` gave. It reaches the parameters through `on_devices`."""

    def save(self, folder: Path) -> None:
        """Writes all that it needs besides its parameters."""


class Head(NamedTuple):
    """Pure functions of the head's own parameters, which are stored under `name`.

    Attributes:
        init: key → params.
        loss: (params, encodings [window, turn, feature], `Batch`, key, progress) → the averages of
            `Task.loss`.
        start: params → the carry before a dialogue's first turn.
        step: (params, carry, one turn's encoding) → the next carry, and each label's probability.
        network: The linen module behind these.
    """

    init: Callable[[jax.Array], Params]
    loss: Callable[[Params, Array, Any, jax.Array, jax.Array], dict[str, Average]]
    start: Callable[[Params], Any]
    step: Callable[[Params, Any, Array], tuple[Any, Array]]
    network: nn.Module | None = None
    name: str = "head"


@flax.struct.dataclass
class Call:
    """A batch that names the function to run on it, as a task has only one `predict`."""

    batch: Any
    function: Callable[..., Any] = flax.struct.field(pytree_node=False)
    options: tuple = flax.struct.field(pytree_node=False)


def on_devices(
    predict: Predict, function: Callable[..., Any], batches: Iterable[Any], *options: Any
) -> Iterator[Any]:
    """The pure `function(params, batch, *options)` for each batch.

    Each new function compiles, so give a method or a module's function, and not a lambda.
    """
    return predict(Call(batch, function, options) for batch in batches)


def from_params(predict: Predict, function: Callable[..., Any], *options: Any) -> Any:
    """The same for `function(params, *options)`, which takes no batch."""
    return next(on_devices(predict, _without_batch, [np.zeros(1)], function, *options))


def _without_batch(params: Params, _: Any, function: Callable[..., Any], *options: Any) -> Any:
    return function(params, *options)


class TaggingModel:
    """An encoder that gives the labels' probabilities itself has no head."""

    def __init__(self, encoder: TurnEncoder, head: Head | None, labels: Sequence[str]):
        self.encoder, self.head, self.labels = encoder, head, labels

    def init(self, key: jax.Array) -> Params:
        return self.encoder.init() | jax.jit(self._init_head)(key)

    def shapes(self) -> Params:
        return self.encoder.shapes() | jax.eval_shape(self._init_head, jax.random.key(0))

    def predict(self, params: Params, call: Call) -> Any:
        return call.function(params, call.batch, *call.options)

    def tag(
        self,
        predict: Predict,
        dialogues: Sequence[Dialogue],
        encoded: Encoded,
        fitted: Params | None = None,
    ) -> Tagged:
        """`fitted` takes the place of some of the head's parameters."""
        vectors, counts = encoded
        if self.head is None:
            return Tagged(vectors, counts)
        is_first = np.equal(places_of(dialogues), 0)
        carry, probs = self._blank_carry, [np.zeros((0, len(self.labels)), np.float32)]
        for first in range(0, len(vectors), _STRETCH):
            stretch = tuple(
                padded(x[first : first + _STRETCH], (_STRETCH, *x.shape[1:]))
                for x in (vectors, is_first)
            )
            inputs = [(carry, *stretch, fitted or {})]
            carry, stretch_probs = next(on_devices(predict, _scan, inputs, self.head))
            probs.append(stretch_probs)
        return Tagged(np.concatenate(probs)[: len(vectors)], counts)

    def _init_head(self, key: jax.Array) -> Params:
        return {self.head.name: self.head.init(key)} if self.head else {}

    @functools.cached_property
    def _blank_carry(self) -> Any:
        """Only its shapes matter, since the first turn starts a dialogue."""
        assert self.head
        shapes = jax.eval_shape(self.head.start, self.shapes()[self.head.name])
        return jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), shapes)


def _scan(
    params: Params, stretch: tuple[Any, Float[Array, "t d"], Bool[Array, " t"], Params], head: Head
) -> tuple[Any, Float[Array, "t k"]]:
    carry, encodings, is_first, fitted = stretch
    own = params[head.name] | fitted

    def step(carry: Any, turn: tuple[Array, Array]) -> tuple[Any, Array]:
        encoding, is_first = turn
        carry = jax.tree.map(functools.partial(jnp.where, is_first), head.start(own), carry)
        return head.step(own, carry, encoding)

    return jax.lax.scan(step, carry, (encodings, is_first))
