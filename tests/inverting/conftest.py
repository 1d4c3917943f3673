import csv
import itertools

import pytest

from deontic_jax.api.tasks import default_config
from deontic_jax.configs.overrides import overridden
from tests.reference import stored

VERBS = {"helping": "help", "calling": "call", "mocking": "mock"}
TRIPLES = [
    (f"It's {word}", f"{gerund} {whom}", f"It's {word} to {VERBS[gerund]} {whom}")
    for word, gerund, whom in itertools.product(
        ("good", "rude"), VERBS, ("friends", "your parents", "your old friends")
    )
]


@pytest.fixture(scope="session")
def triples():
    return TRIPLES


@pytest.fixture(scope="session")
def write_csv(tmp_path_factory):
    def write(rows, header=("judgment", "behavior", "norm")):
        path = tmp_path_factory.mktemp("data") / "norms.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return str(path)

    return write


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory, write_csv):
    """A config for a tiny checkpoint, given a tokenizer that knows the words of `TRIPLES`."""

    def make(name, changes=()):
        words = sorted({word for triple in TRIPLES for word in " | ".join(triple).split()})
        folder = stored.with_words(name, tmp_path_factory.mktemp(name), words)
        path = write_csv(TRIPLES)
        settings = {"model.pretrained": str(folder), "data.train": path, "data.dev": path}
        settings["data.keep_copies"] = True
        return overridden(default_config("generator"), settings | dict(changes))

    return make
