"""From the ELBO's terms to what training maximizes: L = L_U + λ·L_L, and the remedies."""

import dataclasses

import jax.numpy as jnp
from jaxtyping import Array, Float

from deontic_jax.models.normmark.elbo import Terms, Turns


@dataclasses.dataclass(frozen=True)
class Objective:
    """With its defaults, the paper's objective."""

    labelled_weight: float = 1.0  # λ
    alpha: float = 1.0  # α, on log q(c | s, c₋).
    reconstruction_weight: float = 1.0  # Below 1, reconstruction drowns the label term less.
    kl_warmup: float = 0.0  # The share of training over which the KL terms rise from nothing.
    free_nats: float = 0.0  # KL(z) costs nothing up to this, so that it does not collapse.
    kl_c_weight: float = 1.0  # KL(c) pulls q(c) to the prior, and so to the commonest class.
    own_feedback: float = 0.0  # How far the label term sees predicted c₋ instead of gold.

    def __call__(
        self, terms: Terms, turns: Turns, class_weights: Float[Array, " k"], progress: Array
    ) -> Float[Array, "*t"]:
        """The value of each turn. `progress` runs from 0 to 1 over training."""
        beta = jnp.minimum(progress / self.kl_warmup, 1) if self.kl_warmup else 1
        kl = jnp.maximum(terms.kl_z, self.free_nats) + self.kl_c_weight * terms.kl_c
        bound = self.reconstruction_weight * terms.reconstruction - beta * kl + terms.log_p_c

        log_q = (1 - self.own_feedback) * terms.log_q_c + self.own_feedback * terms.log_belief
        labelled = self.labelled_weight * (bound + self.alpha * class_weights[turns.label] * log_q)
        return jnp.where(turns.is_labelled, labelled, bound) * turns.is_real
