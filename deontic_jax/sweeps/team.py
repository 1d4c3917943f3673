"""Whether this sweep is one of several whose points' processes join to train each point together.

So it is in a Slurm job with several tasks. `training.hosts` learns the same from JAX, which a
sweep's own process must leave alone.
"""

import os


def is_in_team() -> bool:
    return bool(os.environ.get("DEONTIC_CLUSTER") or os.environ.get("DEONTIC_COORDINATOR"))


def leads() -> bool:
    """As in a run, only the first writes and prints. Where only JAX knows the order, all do."""
    is_slurm = os.environ.get("DEONTIC_CLUSTER") == "slurm"
    index = os.environ.get("DEONTIC_PROCESS_ID") or (is_slurm and os.environ.get("SLURM_PROCID"))
    return not (index and index.isdecimal() and int(index) > 0)
