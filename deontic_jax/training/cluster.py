"""The processes that the environment tells this one to join, read without JAX."""

import os
from typing import Any

from deontic_jax.errors import InputError

# JAX has two names for TPUs, gcetpu and gketpu, and with None it tells them apart. It asks the
# cloud's metadata host only on a machine that has TPU chips.
_DETECTION = {"slurm": "slurm", "tpu": None}
_BY_HAND = ("DEONTIC_COORDINATOR", "DEONTIC_PROCESSES", "DEONTIC_PROCESS_ID")


def settings() -> dict[str, Any]:
    """For `jax.distributed.initialize`; empty for a process that works alone."""
    address, count, index = by_hand = [os.environ.get(name, "") for name in _BY_HAND]
    if any(by_hand):
        host, _, port = address.rpartition(":")
        is_whole = host and all(map(str.isdecimal, (port, count, index)))
        if not (is_whole and 0 < int(port) < 2**16 and int(index) < int(count)):
            raise InputError(
                f"Cannot join a run with {dict(zip(_BY_HAND, by_hand, strict=True))}. Set them to "
                "the first process's HOST:PORT, the number of processes, and this one's from 0."
            )
        is_loopback = host in ("localhost", "127.0.0.1", "[::1]")
        return {
            "coordinator_address": address,
            "coordinator_bind_address": address if is_loopback else None,
            "num_processes": int(count),
            "process_id": int(index),
            "cluster_detection_method": "deactivate",
        }
    if (cluster := os.environ.get("DEONTIC_CLUSTER", "")) not in ("", *_DETECTION):
        raise InputError(f"DEONTIC_CLUSTER is {cluster!r}. Choose from: {', '.join(_DETECTION)}.")
    return {"cluster_detection_method": _DETECTION[cluster]} if cluster else {}


def own_index() -> int | None:
    """This process's place among them; None if it is alone, or if only JAX knows."""
    found = settings()
    if found.get("cluster_detection_method") == "slurm":
        index = os.environ.get("SLURM_PROCID", "")
        return int(index) if index.isdecimal() else None
    return found.get("process_id")
