import json
import shutil

import pytest

from deontic_jax import train
from deontic_jax.api.evaluation import evaluate
from deontic_jax.api.export import export
from deontic_jax.data.files import Source
from deontic_jax.errors import InputError
from deontic_jax.inverting.generator import writer
from deontic_jax.inverting.generator.trained import Generator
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
    generator = Generator(run[0])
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
    searches, search = [], writer.generate
    monkeypatch.setattr(writer, "generate", lambda *x: searches.append(x[-1]) or search(*x))
    assert evaluate(folder, Scoring(Source(write_csv(triples)))).scores == results["dev"]
    assert {search.num_beams for search in searches} == {num_beams}
    with pytest.raises(InputError, match="Give a file"):
        evaluate(folder, Scoring(split="dev"))


def test_a_model_that_is_no_generator_is_refused():
    with pytest.raises(InputError, match="is a classifier.*--config generator"):
        Generator(stored.FOLDER / "bart-classifier")
