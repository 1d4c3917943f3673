"""The 60/20/20 split of corpora that are published without one."""

import hashlib

SPLITS = ("train", "dev", "test")


def split_of(key: str) -> str:
    """By the key's SHA-256 modulo 10: train (0 to 5), dev (6, 7) or test (8, 9).

    It depends on the key alone, so no item moves when others are added or reordered.
    """
    bucket = int(hashlib.sha256(key.encode()).hexdigest(), 16) % 10
    return "train" if bucket < 6 else "dev" if bucket < 8 else "test"
