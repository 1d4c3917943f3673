"""The real rows of the benchmarks, and the two small models that are trained for them, once."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from deontic_jax import default_config, load_tokenizer, train
from deontic_jax.api.export import export
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.cache import cache_dir
from deontic_jax.data.corpora import load_corpus, load_dialogues
from deontic_jax.data.dialogues import Dialogue
from deontic_jax.inverting.generator_task import from_corpus

BATCH_SIZE = 32
NORMMARK = {"data.train_stride": 8, "data.use_test": False}  # An eighth of Persuasion for Good.
NETWORK_ALONE = {  # What the peer in PyTorch implements.
    "model.evidence": False,
    "model.shared_size": 256,
    "model.encoding_dropout": 0.4,
    "data.labelled_share": 0.5,
}


def write_jsonl(path: Path, rows: Iterable[dict[str, Any]]) -> str:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def labelled_pairs(split: str) -> list[dict[str, Any]]:
    keys = "norm", "action", "label"
    return [{key: row[key] for key in keys} for row in load_corpus("moral_stories", split)]


def sorted_steps(model: str, rows: list[dict[str, Any]], count: int = 32) -> list[list[dict]]:
    """Batches from all over the rows as sorted by length, which pad as little as an epoch's do."""
    tokens = load_tokenizer(model).encode([r["norm"] for r in rows], [r["action"] for r in rows])
    order = np.argsort([len(sequence.ids) for sequence in tokens], kind="stable")
    places = (0.5 + np.arange(count) * (5**0.5 - 1) / 2) % 1  # Any first few are spread evenly.
    starts = (places * (len(rows) - BATCH_SIZE)).astype(int)
    return [[rows[i] for i in order[start : start + BATCH_SIZE]] for start in starts]


def phrases() -> list[tuple[str, str]]:
    """Distinct judgments and behaviors of Social Chemistry's dev."""
    dev = (triple for triple in from_corpus()["dev"] if triple.norm.isascii())
    return list(dict.fromkeys((triple.judgment, triple.behavior) for triple in dev))[:1024]


def generator() -> str:
    """A t5-small that has trained until it ends its sentences."""
    folder = cache_dir() / "benchmarks" / "generator"
    if not folder.is_dir():
        with tempfile.TemporaryDirectory() as name:
            splits, scratch, changes = from_corpus(), Path(name), {"training.steps": 30}
            for split, count in (("train", 960), ("dev", 8)):
                rows = (triple._asdict() for triple in splits[split][:count])
                changes[f"data.{split}"] = write_jsonl(scratch / f"{split}.jsonl", rows)
            train(overridden(default_config("generator"), changes), scratch / "run")
            export(scratch / "run", folder)
    return str(folder)


def tagger() -> str:
    """NormMark's network after half its steps. A finished run is not repeated."""
    folder = cache_dir() / "benchmarks" / "tagger"
    changes = NORMMARK | NETWORK_ALONE | {"training.steps": 200, "training.eval_every": 200}
    if not (folder / "results.json").exists():
        train(overridden(default_config("normmark"), changes), folder)
    return str(folder)


def dev_dialogues() -> list[Dialogue]:
    return load_dialogues(default_config("normmark").data.corpus, "dev")
