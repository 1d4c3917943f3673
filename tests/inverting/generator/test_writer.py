import itertools

import numpy as np

from deontic_jax.inverting.generator.writer import NormModel, Writer
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer


def writer(config, predict):
    name = config.model.pretrained
    return Writer(predict, NormModel(load_pretrained(name)[0], 1), Tokenizer.load(name))


def test_many_rows_come_back_in_order_from_few_shapes(tiny_config):
    shapes = set()

    def echo(batches):
        for ids, _ in batches:
            shapes.add(ids.shape)
            yield np.pad(ids, [(0, 0), (1, 0)])

    rows = list(itertools.product(("good", "rude", "to", "help"), range(1, 60)))
    judgments, behaviors = [j for j, _ in rows], [" ".join(["friends"] * n) for _, n in rows]
    written = writer(tiny_config("t5"), echo)(judgments, behaviors)
    assert written == [f"{j} | {b}" for j, b in zip(judgments, behaviors, strict=True)]
    assert len(shapes) <= 3


def test_an_output_without_an_end_is_no_norm(tiny_config, caplog):
    write = writer(tiny_config("t5"), lambda batches: (np.full_like(ids, 5) for ids, _ in batches))
    assert write(["good"], ["helping"]) == [""]
    assert "did not come to an end" in caplog.text
