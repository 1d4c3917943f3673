"""An LSTM that starts afresh wherever a packed sequence begins."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

State = tuple[Float[Array, "*b d"], Float[Array, "*b d"]]  # The cell and the output.


class Lstm(nn.Module):
    """One layer, with time as the first axis."""

    size: int

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "l *b e"], is_first: Bool[Array, "l *b 1"] | None = None
    ) -> Float[Array, "l *b d"]:
        shape = self.size, 4 * self.size
        recurrent = self.param("recurrent", nn.initializers.lecun_normal(), shape)
        from_inputs = nn.Dense(4 * self.size, name="input_gates")(inputs)
        blank = jnp.zeros((*inputs.shape[1:-1], self.size))
        return run_lstm(recurrent, (blank, blank), from_inputs, is_first)[1]


def run_lstm(
    recurrent: Float[Array, "d 4*d"],
    state: State,
    from_inputs: Float[Array, "l *b 4*d"],
    is_first: Bool[Array, "l *b 1"] | None = None,
) -> tuple[State, Float[Array, "l *b d"]]:
    """The inputs' share of the gates is one matrix product, which the caller makes."""

    # Keeping only the products for the gradient is faster than keeping every gate.
    @functools.partial(
        jax.checkpoint, policy=jax.checkpoint_policies.dots_saveable, prevent_cse=False
    )
    def step(state: State, now: tuple[Array, Array | None]) -> tuple[State, Array]:
        from_input, restart = now
        cell, output = state if restart is None else (jnp.where(restart, 0, x) for x in state)
        write, forget, content, show = _gates(from_input + output @ recurrent)
        cell = forget * cell + write * content
        output = show * jnp.tanh(cell)
        return (cell, output), output

    return jax.lax.scan(step, state, (from_inputs, is_first))


def _gates(x: Float[Array, "*b 4*d"]) -> tuple[Array, Array, Array, Array]:
    """σ(x), σ(x + 2), tanh(x) and σ(x) of its quarters, in one pass: σ(x) = (tanh(x/2) + 1) / 2.

    The forget gate's offset keeps the first inputs in the cell while training begins.
    """
    by_quarter = np.array([[0.5, 0.5, 1, 0.5], [0, 1, 0, 0]], np.float32)
    scale, offset = np.repeat(by_quarter, x.shape[-1] // 4, axis=1)
    write, forget, content, show = jnp.split(jnp.tanh(x * scale + offset), 4, axis=-1)
    return (write + 1) / 2, (forget + 1) / 2, content, (show + 1) / 2
