"""What descriptions are worth with 10 labelled windows, and with none, on an English corpus.

    deontic sweep experiments/sweeps/normmark_described_small.py --workdir runs/described_small

DEONTIC_CORPUS is persuasion_for_good or dailydialog. The NLI model reads each training turn once
for each description in labels/, so only about 2,300 turns of the corpus serve, labelled or not.
"""

import json
from pathlib import Path

from papers import moghimifar as paper

from deontic_jax import Sweep, Table
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.cache import cache_dir
from deontic_jax.tagging.splits import DIALOGUES
from deontic_jax.training.splits import read_split

STRIDES = {"persuasion_for_good": 3, "dailydialog": 28}
BASELINES = ("TF-IDF", "Probe", "Probe + previous turn")


def as_files(corpus):
    """The keys for a part of train, with labels and without, and for the whole of dev and test."""
    data, folder = paper.small_config("probe", corpus, 0).data, cache_dir() / "described" / corpus
    splits = {split: read_split(data, DIALOGUES, split) for split in ("train", "dev", "test")}
    splits["train"] = splits["bare"] = splits["train"][:: STRIDES[corpus]]
    folder.mkdir(parents=True, exist_ok=True)
    for name, dialogues in splits.items():
        fields = ("text", "speaker") if name == "bare" else ("text", "speaker", "label")
        rows = ({"turns": [{f: getattr(t, f) for f in fields} for t in d.turns]} for d in dialogues)
        text, path = "".join(json.dumps(row) + "\n" for row in rows), folder / f"{name}.jsonl"
        if not path.exists() or path.read_text() != text:  # Another worker may be reading it.
            path.write_text(text)
    files = {f"data.{name}": str(folder / f"{name}.jsonl") for name in splits}
    bare = {"data.train": files.pop("data.bare"), "data.dev": "", "data.labelled_windows": 0}
    return files | {"data.train_stride": 1}, bare


def get_sweep():
    corpus, points = paper.chosen_corpus("persuasion_for_good"), []
    files, bare = as_files(corpus)
    described = {"data.labels": str(Path(__file__).parents[1] / "labels" / f"{corpus}.csv")}
    methods = {
        "NormMark with descriptions": ("normmark", described),
        "NormMark": ("normmark", {}),
        **{name: paper.BASELINES[name] for name in BASELINES},
        "NormMark with descriptions and no labels": ("normmark", described | bare),
    }
    for row, (task, changes) in methods.items():
        config = overridden(paper.small_config(task, corpus, budget=10), files)
        points += paper.row_points(row, config, changes)
    scores = paper.SCORES | {"calibration_error": "Calibration error"}
    return Sweep(points, [Table("With 10 labelled windows, and with none", scores)])
