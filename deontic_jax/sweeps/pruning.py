"""Removes the checkpoints that a sweep does not keep."""

from deontic_jax.errors import InputError
from deontic_jax.sweeps.choosing import Row

KEEPS = ("chosen", "best", "all", "none")


def prune(row: Row, keep: str) -> None:
    """Touches only finished runs, and spares a setting until it has lost with all its seeds."""
    if keep == "all":
        return
    chosen = row.chosen
    for setting in row.settings:
        has_lost = setting.is_complete and setting is not chosen
        is_wanted = keep == "best" or (keep == "chosen" and not has_lost)
        for run in setting.finished:
            try:
                run.workdir.remove("checkpoints/latest" if is_wanted else "checkpoints")
            except InputError as error:
                if not isinstance(error.__cause__, FileNotFoundError):  # Another worker is at it.
                    raise
