"""A classifier of encoded turns that remembers nothing but, at most, the turn before."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from deontic_jax.models.dropout import Dropout


class TurnClassifier(nn.Module):
    """Two linear layers or, with a `hidden_size` of 0, logistic regression."""

    num_labels: int
    previous_weight: float = 0.0  # Scales the previous turn's encoding; 0 leaves it out.
    hidden_size: int = 0
    dropout: float = 0.0

    @nn.compact
    def __call__(
        self, encoding: Float[Array, "*b d"], previous: Float[Array, "*b d"], train: bool = False
    ) -> Float[Array, "*b k"]:
        """Log-probabilities. `previous` is zero for a dialogue's first turn."""
        seen = [encoding, self.previous_weight * previous] if self.previous_weight else [encoding]
        x = Dropout(self.dropout)(jnp.concatenate(seen, axis=-1), train)
        if self.hidden_size:
            x = Dropout(self.dropout)(nn.gelu(nn.Dense(self.hidden_size, name="hidden")(x)), train)
        return nn.log_softmax(nn.Dense(self.num_labels, name="output")(x))
