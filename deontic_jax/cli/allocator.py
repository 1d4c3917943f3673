"""Has glibc keep the memory that a training step frees, for the next step."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # From malloc.h.


def reuse_freed_memory() -> None:
    """On a CPU, XLA otherwise maps a step's scratch memory anew, and faults on every page of it.

    It must come before JAX starts its threads. It changes the whole process, which a command may
    do and a library should not.
    """
    if platform.libc_ver()[0] == "glibc":
        for setting, value in ((_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(setting, value)
