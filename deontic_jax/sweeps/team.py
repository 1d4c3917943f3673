"""Whether this sweep is one of several whose points' processes join to train each point together.

So it is in a Slurm job with several tasks.
"""

from deontic_jax.training import cluster


def is_in_team() -> bool:
    return bool(cluster.settings())


def leads() -> bool:
    """As in a run, only the first writes and prints. Where only JAX knows the order, all do."""
    return not cluster.own_index()
