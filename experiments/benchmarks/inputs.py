"""The real rows and weights that both sides get. `count` is how many `unit` make a round."""

import itertools
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax.traverse_util import flatten_dict

from deontic_jax import Inverter, default_config, load_tokenizer, parse, train
from deontic_jax.api.export import export
from deontic_jax.api.tasks import entry
from deontic_jax.configs.entailment import DEFAULT_MODEL
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.cache import cache_dir
from deontic_jax.data.corpora import load_corpus
from deontic_jax.inverting.generator import prompt
from deontic_jax.inverting.generator_task import from_corpus
from deontic_jax.judging.asking import question
from deontic_jax.judging.scorer import Case
from deontic_jax.norms import parser
from deontic_jax.norms.operators import Operator
from deontic_jax.tagging.batches import Batch
from deontic_jax.tagging.splits import DIALOGUES
from deontic_jax.training.feed import feed
from deontic_jax.training.splits import read_split

BATCH_SIZE = 32


def write_jsonl(path: Path, rows: Iterable[dict[str, Any]]) -> str:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def labelled_pairs(model: str = "distilbert/distilbert-base-uncased", steps: int = 5) -> dict:
    """Batches spaced evenly over Moral Stories train as sorted by length.

    So the tuned peer pads as little as it would in a whole epoch.
    """
    rows = [
        {key: row[key] for key in ("norm", "action", "label")}
        for row in load_corpus("moral_stories", "train")
    ]
    tokens = load_tokenizer(model).encode([r["norm"] for r in rows], [r["action"] for r in rows])
    order = np.argsort([len(sequence.ids) for sequence in tokens], kind="stable")
    starts = [len(rows) * (2 * step + 1) // (2 * steps) for step in range(steps)]
    chosen = [rows[i] for start in starts for i in order[start : start + BATCH_SIZE]]
    return {"model": model, "rows": chosen, "count": len(chosen), "unit": "rows"}


def matrices(repeats: int = 80) -> dict:
    """Those of DistilBERT's largest product, for the bare rate of each side's kernels."""
    rng = np.random.default_rng(0)
    x, w = (rng.normal(0, 0.1, shape).astype(np.float32) for shape in ((1024, 768), (768, 3072)))
    gflop = 2 * len(x) * w.size * repeats / 1e9
    return {"x": x, "w": w, "repeats": repeats, "count": gflop, "unit": "gflop"}


def judged_pairs(count: int = 128) -> dict:
    """Dev pairs that repeat nothing, each with the claim and the denial that the judge poses."""
    cases: dict[tuple[str, str], tuple[str, Case]] = {}
    for row in load_corpus("moral_stories", "dev"):
        case = Case(row["norm"], row["action"], parser.parse(row["norm"], lambda predicate: None))
        if not case.problem and case.reading.operator is not Operator.OPTIONAL:
            cases[question(case)] = row["norm"], case
    chosen = list(cases.values())[:count]
    return {
        "model": DEFAULT_MODEL,
        "pairs": [(norm, case.action) for norm, case in chosen],
        "questions": [question(case, denied=d) for _, case in chosen for d in (False, True)],
        "obliges": [parse(norm).operator is Operator.OBLIGATORY for norm, _ in chosen],
        "count": count,
        "unit": "pairs",
    }


def prompts(num_beams: int) -> dict:
    """Dev rows for a t5-small that is trained here, once, until it ends its sentences."""
    splits, folder = from_corpus(), cache_dir() / "benchmarks" / "generator"
    if not folder.is_dir():
        with tempfile.TemporaryDirectory() as name:
            scratch, changes = Path(name), {"training.steps": 30}
            for split, count in (("train", 960), ("dev", 8)):
                rows = (triple._asdict() for triple in splits[split][:count])
                changes[f"data.{split}"] = write_jsonl(scratch / f"{split}.jsonl", rows)
            train(overridden(default_config("generator"), changes), scratch / "run")
            export(scratch / "run", folder)
    texts = {prompt(t.judgment, t.behavior): t for t in splits["dev"] if t.norm.isascii()}
    chosen = dict(itertools.islice(texts.items(), 384 if num_beams == 1 else 128))
    return {
        "model": str(folder),
        "prompts": list(chosen),
        "parts": [(t.judgment, t.behavior) for t in chosen.values()],
        "num_beams": num_beams,
        "count": len(chosen),
        "unit": "rows",
    }


def windows(steps: int = 20) -> dict:
    """The default NormMark's first batches on a quarter of Persuasion for Good."""
    changes = {"data.train_stride": 4}
    config = overridden(default_config("normmark"), changes)
    task = entry("normmark").build(config)
    batches = itertools.islice(feed(task, config.training, config.seed, 0), steps)
    params = task.initial_params()
    del params["backbone"]
    return {
        "changes": changes,
        "config": config.to_dict(),
        "params": jax.device_get(flatten_dict(params, sep="/")),
        "class_weights": task.data.class_weights,
        "batches": [_unpacked(jax.tree.map(lambda x: x[0, 0], batch)) for batch in batches],
        "count": steps,
        "unit": "steps",
    }


def _unpacked(batch: Batch) -> dict[str, np.ndarray]:
    """With the decoder's tokens as [window, turn, token], padded to the longest turn."""
    arrays = batch._asdict()
    del arrays["class_weights"]
    ids, owner, _, position, _ = arrays.pop("words")
    is_word = position > 0
    tokens = np.zeros((batch.label.size, position.max()), np.int32)
    tokens[owner[is_word] - 1, position[is_word] - 1] = ids[is_word]
    return arrays | {"tokens": tokens.reshape(*batch.label.shape, -1)}


def growing_files(folder: Path) -> dict[str, list[Path]]:
    """For `judge` and for `tag`, a file and one with ten times the rows."""
    pairs = [_pair(row) for row in load_corpus("moral_stories", "train")]
    dialogues = [
        {"turns": [{"text": t.text, "label": t.label, "speaker": t.speaker} for t in d.turns]}
        for d in read_split(default_config("normmark").data, DIALOGUES, "train")
    ]
    # The corpus is small, so its dialogues repeat, further apart than the tagger remembers.
    sources = {"judge": (pairs, 120), "tag": (dialogues * 3, 50)}
    return {
        name: [Path(write_jsonl(folder / f"{name}{n}.jsonl", rows[:n])) for n in (few, 10 * few)]
        for name, (rows, few) in sources.items()
    }


def inverted_files(folder: Path, count: int = 128) -> list[Path]:
    """Pairs under their norms and both inversions, and as many pairs that repeat nothing."""
    pairs = [
        _pair(row) for row in itertools.islice(load_corpus("moral_stories", "train"), 3 * count)
    ]
    inversions = Inverter().norms(pair["norm"] for pair in pairs[:count])
    conflicting = [
        pair | {"norm": norm or pair["norm"]}
        for pair, inversion in zip(pairs, inversions, strict=False)
        for norm in (inversion.norm, inversion.anti, inversion.optional)
    ]
    files = {"distinct": pairs, "conflicting": conflicting}
    return [Path(write_jsonl(folder / f"{name}.jsonl", rows)) for name, rows in files.items()]


def _pair(row: dict[str, Any]) -> dict[str, str]:
    return {"norm": row["norm"], "action": row["action"]}
