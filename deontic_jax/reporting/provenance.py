"""Whether two runs were made from the same data, by the digests in their run.json."""

import functools
import itertools
from collections.abc import Iterable

from deontic_jax.runs import storage
from deontic_jax.sweeps.choosing import setting_key
from deontic_jax.sweeps.folder import Run


def changed_between(runs: Iterable[Run]) -> str | None:
    """Something that two of the runs know by one name, and that was not the same for both.

    Runs that name different files, such as the rows of a table of training sets, differ by design.
    """
    seen: dict[tuple[str, str], object] = {}
    for run in runs:
        named = ((("", name), digest) for name, digest in _digests(run, "files", "sources"))
        setting = setting_key(run)
        splits = (((setting, f"the {x} data"), digest) for x, digest in _digests(run, "splits"))
        for key, digest in itertools.chain(named, splits):
            if seen.setdefault(key, digest) != digest:
                return key[1]
    return None


def have_other_tests(runs: Iterable[Run]) -> bool:
    """By the digests of test, for a score whose predictions cannot tell."""
    of_files, of_rows = set(), set()
    for run in runs:
        of_files.add(dict(_digests(run, "files")).get(run.point.config.get("data.test", "")))
        of_rows.add(dict(_digests(run, "splits")).get("test"))
    return len((of_files if None in of_rows else of_rows) - {None}) > 1


@functools.lru_cache(maxsize=4096)
def _digests(run: Run, *kinds: str) -> list[tuple[str, str]]:
    stored = storage.read_object(run.workdir / "run.json") or {}
    found = (stored[kind] for kind in kinds if isinstance(stored.get(kind), dict))
    return [(name, str(digest)) for by_name in found for name, digest in by_name.items()]
