import itertools
import json
import math
import shutil

import numpy as np
import pytest

from deontic_jax import train
from deontic_jax.api.evaluation import evaluate
from deontic_jax.api.export import export
from deontic_jax.data.files import Source
from deontic_jax.errors import InputError
from deontic_jax.inverting import generator as module
from deontic_jax.inverting.generator import Generator, NormModel, Triple, evaluate_triples
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.stored import open_model
from deontic_jax.training.entry import Scoring
from tests.reference import stored

MEMORIZE = {
    "model.freeze_embeddings": False,
    "optimizer.learning_rate": 1e-2,
    "training.batch_size": 18,
    "training.steps": 400,
    "training.eval_every": 400,
    "training.log_every": 100,
}


@pytest.fixture(scope="module", params=[("t5", 1), ("bart", 2)], ids=["t5-greedy", "bart-beams"])
def run(request, tiny_config, tmp_path_factory):
    """A finished run, moved, whose pretrained model is gone."""
    name, num_beams = request.param
    config = tiny_config(name, MEMORIZE | {"model.num_beams": num_beams})
    folder = tmp_path_factory.mktemp("runs")
    results = train(config, folder / "trained")
    shutil.rmtree(config.model.pretrained)
    return (folder / "trained").rename(folder / "moved"), results


def test_learns_its_rows_and_scores_the_same_afterwards(run, triples, write_csv):
    workdir, results = run
    assert (results["dev"]["bleu"], results["dev"]["rouge_l"], results["test"]) == (100, 100, None)
    assert evaluate(workdir, Scoring(split="dev")).scores == results["dev"]
    on_file = evaluate(workdir, Scoring(Source(write_csv(triples[::-1])), max_rows=17))
    assert [row["generated"] for row in on_file.predictions] == [t[2] for t in triples[:0:-1]]
    with pytest.raises(InputError, match="was given no test file"):
        evaluate(workdir, Scoring())


def test_writes_rows_in_order_and_never_loses_text_silently(run, triples, caplog):
    generator = Generator.load(open_model(run[0]))
    faulty = [("It's good", "helping {friends}", ""), ("It's good", "helping " * 200, "")]
    judgments, behaviors, norms = zip(*triples, *faulty, *triples[::-1], strict=True)
    assert generator(judgments, behaviors) == list(norms)
    assert "cannot spell" in caplog.text and "{ }" in caplog.text and "are over" in caplog.text
    assert generator([], []) == []
    with pytest.raises(TypeError, match="not one string"):
        generator("good", "help")


def test_an_export_writes_what_its_run_writes(run, triples, write_csv, tmp_path, monkeypatch):
    workdir, results = run
    export(workdir, folder := tmp_path / "export")
    num_beams = json.loads((workdir / "config.json").read_text())["model"]["num_beams"]
    assert json.loads((folder / "generation_config.json").read_text())["num_beams"] == num_beams
    searches, search = [], module.generate
    monkeypatch.setattr(module, "generate", lambda *x: searches.append(x[-1]) or search(*x))
    assert evaluate(folder, Scoring(Source(write_csv(triples)))).scores == results["dev"]
    assert {search.num_beams for search in searches} == {num_beams}
    with pytest.raises(InputError, match="Give a file"):
        evaluate(folder, Scoring(split="dev"))


def test_a_model_that_is_no_generator_is_refused():
    with pytest.raises(InputError, match="is a classifier.*--config generator"):
        Generator.load(open_model(stored.FOLDER / "bart-classifier"))


def writer(config, predict):
    name = config.model.pretrained
    return Generator(predict, NormModel(load_pretrained(name)[0], 1), Tokenizer.load(name))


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


def test_scores_by_their_definitions():
    triple = Triple("It is kind", "feeding stray cats.", "It is kind to feed stray cats.")
    scores = evaluate_triples(lambda *_: ["it is kind to feed stray cats."], [triple]).scores
    # The capital costs BLEU one n-gram of each order, and ROUGE nothing.
    assert scores["bleu"] == pytest.approx(100 * (7 / 8 * 6 / 7 * 5 / 6 * 4 / 5) ** 0.25, abs=0.01)
    assert scores["rouge_l"] == 100
    assert scores["concatenation_rouge_l"] == pytest.approx(100 * 2 * 5 / (6 + 7), abs=0.01)


def test_a_row_without_a_norm_counts_against_the_score():
    triples = [Triple("Do", "x", "Feed the stray cats")] * 2
    result = evaluate_triples(lambda *_: [triples[0].norm, ""], triples)
    assert result.scores["bleu"] == pytest.approx(100 / math.e, abs=0.01)
    assert (result.scores["rouge_l"], result.counts["without_norm"]) == (50, 1)


def test_rouge_reads_chinese():
    result = evaluate_triples(lambda *_: ["应该喂狗"], [Triple("应该", "喂猫", "应该喂猫")])
    assert result.scores["rouge_l"] == 75
