"""Chooses the type that the operands of a transformer's products are rounded to."""

import os
from pathlib import Path

from deontic_jax.errors import InputError

DTYPES = ("auto", "float32", "bfloat16")
_CPU = Path("/proc/cpuinfo")


def chosen_dtype(asked: str, trained_in: str | None = None) -> str:
    """ "auto" is bfloat16 where that is fast, unless the model is of a run in float32.

    DEONTIC_DTYPE, if it is set, stands in for "auto".
    """
    is_auto = asked == "auto"
    dtype = (is_auto and os.environ.get("DEONTIC_DTYPE")) or asked
    if dtype not in DTYPES:
        name = "DEONTIC_DTYPE" if is_auto else "dtype"
        raise InputError(f"{name} is {dtype!r}. Choose from: {', '.join(DTYPES)}.")
    if dtype != "auto":
        return dtype
    return "bfloat16" if trained_in != "float32" and has_fast_bfloat16() else "float32"


def has_fast_bfloat16() -> bool:
    import jax

    device = jax.local_devices()[0]
    if device.platform == "cpu":  # Without the instructions, it is slower than float32.
        return _CPU.exists() and "avx512_bf16" in _CPU.read_text()
    # NVIDIA's cards have it from Ampere on. TPUs, which give no capability, always do.
    major = str(getattr(device, "compute_capability", "")).partition(".")[0]
    return not major.isdigit() or int(major) >= 8
