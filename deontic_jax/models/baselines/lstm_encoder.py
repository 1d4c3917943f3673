"""Two stacked LSTMs over word embeddings, all trained from scratch."""

import dataclasses
import sys

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from deontic_jax.models.dropout import Dropout
from deontic_jax.models.layers import Params
from deontic_jax.models.lstm import Lstm
from deontic_jax.models.packed import Packed, max_pool


class StackedLstm(nn.Module):
    vocab_size: int
    size: int
    dropout: float

    @nn.compact
    def __call__(self, packed: Packed, train: bool = False) -> Float[Array, "n d"]:
        """Each sequence's maximum over the top layer's states."""
        x = nn.Embed(self.vocab_size, self.size, name="words")(packed.input_ids.T)
        is_first = packed.position_ids.T[..., None] == 0
        for i in range(2):
            x = Lstm(self.size, name=f"layer_{i}")(Dropout(self.dropout)(x, train), is_first)
        return max_pool(x.swapaxes(0, 1), packed)


@dataclasses.dataclass(frozen=True)
class LstmEncoder:
    """`StackedLstm`, called as a `SentenceEncoder` is."""

    network: StackedLstm
    max_length = sys.maxsize

    @property
    def size(self) -> int:
        return self.network.size

    def initial(self, key: jax.Array) -> Params:
        return self.network.init(key, Packed(*jnp.zeros((5, 1, 2), int)))["params"]

    def shapes(self) -> Params:
        return jax.eval_shape(self.initial, jax.random.key(0))

    def __call__(
        self, params: Params, packed: Packed, dropout: jax.Array | None = None
    ) -> Float[Array, "n size"]:
        rngs = {} if dropout is None else {"dropout": dropout}
        return self.network.bind({"params": params}, rngs=rngs)(packed, train=bool(rngs))
