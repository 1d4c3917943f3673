"""Pools of the judgment phrases that people wrote, from the corpora that are on this machine."""

import contextlib
import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from deontic_jax import norms
from deontic_jax.data.cache import cache_dir, read_entry, write_entry
from deontic_jax.data.corpora import CORPORA
from deontic_jax.data.corpora.corpus import Record
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import analyze
from deontic_jax.norms.pools import Pools, Wording, built_in_pools
from deontic_jax.norms.statement import Unreadable

_FULL_AGREEMENT = 4
_SPLITS_READ = (
    ("social_chemistry", "train"),
    *(("moral_stories", split) for split in ("train", "dev", "test")),
)


def default_pools() -> Pools:
    """Social Chemistry's pools if it is on disk, else the built-in ones. Downloads nothing."""
    if not CORPORA["social_chemistry"].is_on_disk("train"):
        return built_in_pools()
    cached = cache_dir() / "pools" / f"{_fingerprint()}.json"
    if content := read_entry(cached):
        phrases, origin = json.loads(content)
    else:
        phrases, origin = _collect()
        with contextlib.suppress(OSError):  # Without a cache it is only slower.
            write_entry(cached, json.dumps([phrases, origin]).encode())
    return Pools(phrases.items(), origin)


def _collect() -> tuple[dict[str, int], str]:
    """The count of each fit phrase, and where they came from."""
    held_out = {
        row["norm"].casefold().rstrip(".")
        for split in ("dev", "test")
        for row in _records("moral_stories", split)
    }
    annotated = Counter(
        (row["judgment"], Operator.from_judgment(row["polarity"]))
        for row in _records("social_chemistry", "train")
        if row["agreement"] == _FULL_AGREEMENT
        and row["polarity"] is not None
        and row["norm"].casefold().rstrip(".") not in held_out
    )
    counts, origins = _fit(annotated), ["Social Chemistry"]
    for operator in (Operator.OBLIGATORY, Operator.IMPERMISSIBLE, Operator.OPTIONAL):
        if any(wording.operator is operator for wording in counts):
            continue
        recovered = _fit(_recover(operator))
        built_in = built_in_pools()
        counts.update(recovered or {w: built_in.weights[w] for w in built_in.wordings(operator)})
        origins.append(f"{'Moral Stories train' if recovered else built_in.origin} for {operator}")
    return {wording.lead: count for wording, count in counts.items()}, ", and ".join(origins)


def _fit(counts: Counter[tuple[str, Operator]]) -> Counter[Wording]:
    """Those that say by themselves what their row says: "should", of a bad act, hides a "not"."""
    fit: Counter[Wording] = Counter()
    for (phrase, operator), count in counts.items():
        wording = Wording.of(phrase)
        if wording and wording.operator is operator:
            fit[wording] += count
    return fit


def _recover(operator: Operator) -> Counter[tuple[str, Operator]]:
    found: Counter[tuple[str, Operator]] = Counter()
    for norm in {row["norm"] for row in _records("moral_stories", "train")}:
        with contextlib.suppress(Unreadable):
            found[analyze(norm).judgment, operator] += 1
    return found


def _records(name: str, split: str) -> Iterable[Record]:
    """Straight from the files: preparing them with TFDS would take longer than this one pass."""
    corpus = CORPORA[name]
    return corpus.read(corpus.fetch(split), split) if corpus.is_on_disk(split) else ()


def _fingerprint() -> str:
    """Of all that the pools depend on: the corpora, the parser and its word lists."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for name, split in _SPLITS_READ:
        if (corpus := CORPORA[name]).is_on_disk(split):
            digest.update(corpus.prepared_dir(split, corpus.fetch(split)).name.encode())
    for file in sorted(Path(norms.__file__).parent.rglob("*")):
        if file.suffix in (".py", ".txt"):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
