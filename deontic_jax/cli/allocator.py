"""Sets up glibc's allocator for training on a CPU. It imports no JAX."""

import ctypes
import importlib.util
import os
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # From malloc.h.


def reuse_freed_memory() -> None:
    """Has glibc keep the memory that a training step frees, for the next step.

    On a CPU, XLA otherwise maps a step's scratch memory anew, and faults on every page of it. This
    must come before JAX starts its threads. It changes the whole process, which a command may do
    and a library should not.

    An accelerator's host is left alone. There the steps gain nothing, the runtime's many threads
    would queue for the one arena, and the memory of a save would never be given back.
    """
    if platform.libc_ver()[0] == "glibc" and _trains_on_cpu():
        for setting, value in ((_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(setting, value)


def return_freed_memory() -> None:
    """Between runs, whose arrays would not fit the gaps that those of the last one left."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _trains_on_cpu() -> bool:
    """Unless it is told, JAX prefers any accelerator whose plugin is installed."""
    if asked := os.environ.get("JAX_PLATFORMS"):
        return asked.partition(",")[0] == "cpu"
    return not any(map(importlib.util.find_spec, ("jax_plugins", "libtpu")))
