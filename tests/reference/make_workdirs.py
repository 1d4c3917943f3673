"""Packs a tiny run of every task, a stopped one and a sweep, for later releases to open.

    python -m tests.reference.make_workdirs

It writes the archive of a new format version, and never replaces one.
"""

import contextlib
import shutil
import signal
import tarfile
import tempfile
from pathlib import Path

from flax.traverse_util import flatten_dict

from deontic_jax import default_config
from deontic_jax.api.tasks import PACKAGED
from deontic_jax.cli.main import main
from deontic_jax.configs.overrides import overridden
from deontic_jax.runs.workdir import FORMAT_VERSION
from tests.conftest import PHRASES, THINGS, food_pairs, small_talk, write_jsonl
from tests.reference import stored
from tests.tagging.baselines.stand_in import serving
from tests.training.runs import run

OPERATORS = {"You should eat": "obligatory", "Never eat": "impermissible"}
NORMS = [
    {"judgment": words, "behavior": thing, "norm": f"{words} {thing}", "operator": operator}
    for thing in THINGS
    for words, operator in OPERATORS.items()
]
DATA = {"pairs": food_pairs()[::5], "norms": NORMS, "dialogues": small_talk(8, 0)}
DATA_OF = {"entailment": "pairs", "action": "pairs", "polarity": "norms", "generator": "norms"}
SMALL = {
    **{f"model.{part}_size": 8 for part in ("hidden", "shared", "decoder", "latent")},
    "model.prompt": "{turn}",
    "data.decoder_length": 5,
    "optimizer.learning_rate": 1e-2,
    "training.batch_size": 4,
    "training.steps": 4,
    "training.eval_every": 4,
}
SWEEP = """from deontic_jax import Point, Sweep, default_config


def get_sweep():
    config = default_config("tfidf")
    config.data.train = config.data.test = "dialogues.jsonl"
    config.data.keep_copies = True
    return Sweep([Point(config, row="TF-IDF")])
"""


def config_of(task, url):
    default, data = default_config(task), f"{DATA_OF.get(task, 'dialogues')}.jsonl"
    known = flatten_dict(default.to_dict(), sep=".")
    changes = SMALL | {"data.train": data, "data.test": data, "data.keep_copies": True}
    changes |= {"model.endpoint": url, "model.name": "tiny"}
    if default.model.pretrained:
        changes["model.pretrained"] = "t5" if task in ("generator", "prompted") else "bert"
    if task == "polarity":  # It would drop the norms of test from train.
        changes["data.test"] = write_jsonl(Path("others.jsonl"), NORMS[:2])
    if task == "generator":  # Enough for it to end a sentence.
        changes |= {"training.steps": 60, "training.eval_every": 60}
    return overridden(default, {key: value for key, value in changes.items() if key in known})


def write_all():
    for name, rows in DATA.items():
        write_jsonl(Path(f"{name}.jsonl"), rows)
    shutil.copytree(stored.FOLDER / "exports-v1" / "judge", "bert")
    texts = [*PHRASES, *sum(PHRASES.values(), []), *OPERATORS, *THINGS, "|"]
    stored.with_words("flan-t5", Path("t5"), sorted({w for text in texts for w in text.split()}))
    with serving() as server:
        for task in PACKAGED:
            results = run(config_of(task, server.url).to_dict(), f"workdirs/{task}")
            assert isinstance(results, dict), results
    assert run(config_of("action", "").to_dict(), "stopped", stop_at=1) == 128 + signal.SIGTERM
    Path("sweep.py").write_text(SWEEP)
    assert main(["sweep", "sweep.py", "--workdir", "sweep"]) == 0


def anonymous(member):
    """TensorBoard's files are named after this machine."""
    plain = member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)
    return None if "tensorboard" in member.name else plain


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_all()
        with tarfile.open(stored.FOLDER / f"workdirs-v{FORMAT_VERSION}.tar.xz", "x:xz") as archive:
            archive.add(".", filter=anonymous)
