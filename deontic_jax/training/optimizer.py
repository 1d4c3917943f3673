"""AdamW with a peak rate for each parameter and one schedule for all."""

from collections.abc import Collection, Mapping

import optax
from ml_collections import ConfigDict


def schedule(config: ConfigDict, num_steps: int) -> optax.Schedule:
    """The share of the peak rate at each step: a linear warm-up, then constant or linear decay."""
    warmup = round(config.warmup * num_steps)
    final = {"constant": 1.0, "linear": 0.0}[config.schedule]
    rise = optax.linear_schedule(1 / (warmup + 1), 1.0, warmup)
    return optax.join_schedules(
        [rise, optax.linear_schedule(1.0, final, num_steps - warmup)], [warmup]
    )


def make_optimizer(
    config: ConfigDict, peak_rates: Mapping[str, float], decayed: Collection[str], num_steps: int
) -> optax.GradientTransformation:
    """For a flat dict of parameters with the keys of `peak_rates`.

    It treats each element alone, so it serves slices as well, and its state starts at zero.
    """
    return optax.chain(
        optax.adamw(
            schedule(config, num_steps),
            weight_decay=config.weight_decay,
            mask={path: path in decayed for path in peak_rates},
        ),
        optax.stateless(lambda updates, _: {k: peak_rates[k] * u for k, u in updates.items()}),
    )
