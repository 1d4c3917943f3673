"""From an encoder's token states to one vector for each packed sequence."""

import dataclasses

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from deontic_jax.models.encoder import Encoder
from deontic_jax.models.layers import Params, parameter_shapes
from deontic_jax.models.packed import Packed, max_pool, mean_pool

POOLINGS = {"mean", "layers"}


@dataclasses.dataclass(frozen=True)
class SentenceEncoder:
    """Pools by the last layer's "mean", or by the mean and maximum of three "layers".

    A sentence model's own vector may also be the last layer's "max", or its "first" token.

    The last layer of a sentence model keeps a turn's topic and sheds its form, such as a question
    mark or a "please", which the layers below still hold.
    """

    encoder: Encoder
    pooling: str = "mean"

    @property
    def size(self) -> int:
        return self.encoder.config.hidden_size * (6 if self.pooling == "layers" else 1)

    @property
    def max_length(self) -> int:
        return self.encoder.config.max_length

    def shapes(self) -> Params:
        return parameter_shapes(self.encoder)

    def __call__(
        self, params: Params, packed: Packed, dropout: jax.Array | None = None
    ) -> Float[Array, "n size"]:
        _, captured = self.encoder.apply(
            {"params": params},
            *packed[:-1],
            train=dropout is not None,
            rngs=None if dropout is None else {"dropout": dropout},
            capture_intermediates=lambda module, _: (module.name or "").startswith("layer_"),
        )
        by_layer = captured["intermediates"]  # A shared layer has one entry, with every call.
        states = [x for i in range(len(by_layer)) for x in by_layer[f"layer_{i}"]["__call__"]]
        if self.pooling == "first":
            return states[-1][packed.starts[:, 0], packed.starts[:, 1]]
        if self.pooling != "layers":
            return {"mean": mean_pool, "max": max_pool}[self.pooling](states[-1], packed)
        depths = [states[max(len(states) * third // 3 - 1, 0)] for third in (1, 2, 3)]
        return jnp.hstack([pool(x, packed) for x in depths for pool in (mean_pool, max_pool)])
