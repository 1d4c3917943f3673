from pathlib import Path

import pytest

from deontic_jax import InputError
from deontic_jax.sweeps.reading import read_sweep

SWEEPS = Path(__file__).parents[2] / "experiments" / "sweeps"
ALIKE = ("data.corpus", "data.window", "data.max_length", "model.speakers", "model.place")
ALIKE += ("objective.class_balance", "objective.rebalance", "training.metric", "model.pretrained")


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("DEONTIC_CORPUS", "DEONTIC_ENDPOINT", "DEONTIC_REMOTE_MODEL"):
        monkeypatch.delenv(name, raising=False)


def plan(name):
    return read_sweep(str(SWEEPS / f"normmark_{name}.py"), {})


def config_of(sweep, row):
    return next(point.config for point in sweep.points if point.row == row)


@pytest.mark.parametrize("corpus", ["persuasion_for_good", "socialdial"])
def test_the_small_tables_treat_all_methods_alike(corpus, monkeypatch):
    monkeypatch.setenv("DEONTIC_CORPUS", corpus)
    sweep = plan("tables_small")
    compared = [p for p in sweep.points if "recipe" not in p.row and p.config["task"] != "prompted"]
    for key in ALIKE:
        assert len({p.config[key] for p in compared} - {""}) == 1, key
    budgets = {(p.config["data.labelled_windows"], p.config["seed"]) for p in compared}
    assert budgets == {(budget, seed) for budget in (0, 50, 100) for seed in range(3)}
    is_prompted = any(point.config["task"] == "prompted" for point in sweep.points)
    assert is_prompted == (corpus != "socialdial") != bool(sweep.tables[0].not_applicable)


def test_the_paper_scale_follows_appendix_a(monkeypatch):
    monkeypatch.setenv("DEONTIC_REMOTE_MODEL", "glm")
    sweep = plan("tables")
    expected = {
        "LSTM as published (all)": {"training.epochs": 100, "optimizer.learning_rate": 1e-3},
        "BERT as published (50)": {
            "model.place": False,
            "training.epochs": 100,
            "optimizer.encoder_learning_rate": 5e-5,
        },
        "SetFit (100)": {"model.pretrained": "uer/sbert-base-chinese-nli"},
        "NormMark zero (all)": {
            "training.epochs": 50,
            "optimizer.encoder_learning_rate": 1e-5,
            "model.pretrained": "google-bert/bert-base-chinese",
            "model.trainable_layers": -1,
            "model.zero": True,
            "objective.alpha": 1,
        },
        "Remote glm": {"task": "remote", "data.corpus": "ldc_ccu"},
    }
    for row, values in expected.items():
        assert {key: config_of(sweep, row)[key] for key in values} == values

    assert "BERT as published (50)" in sweep.tables[0].paper

    def lead(table):
        f1 = {row: figures["macro_f1"] for row, figures in table.paper.items()}
        recipe = f1.pop(next(row for row in f1 if "recipe" in row))
        return round(recipe - max(f1.values()), 1)

    assert [lead(table) for table in sweep.tables[::2]] == [-2.9, 0.8, 3.7]


@pytest.mark.parametrize("name", ["figure3", "figure3_small"])
def test_figure_3_has_each_order_and_each_window(name):
    sweep = plan(name)
    for table in sweep.tables:
        assert [config_of(sweep, row)[table.plot_against] for row in table.rows] == [*range(1, 10)]
    assert config_of(sweep, "Order 9")["data.window"] >= 10


@pytest.mark.parametrize("size", ["", "_small"])
def test_the_runs_with_unlabelled_turns_are_those_of_the_tables(size):
    names = {point.name for point in plan(f"tables{size}").points}
    for point in plan(f"unlabelled{size}").points:
        assert (point.name in names) == point.config["data.use_unlabelled"]


@pytest.mark.parametrize("name", ["rates_small", "remedies_small", "lambda_small"])
def test_choices_are_made_without_test(name):
    assert not any(point.config["data.use_test"] for point in plan(name).points)


def test_the_small_tables_use_rates_that_were_tried():
    def rates(point):
        keys = ("task", "optimizer.encoder_learning_rate", "optimizer.learning_rate")
        return tuple(map(point.config.get, keys[:2] if point.config["task"] == "setfit" else keys))

    tried = set(map(rates, plan("rates_small").points))
    tuned = [p for p in plan("tables_small").points if p.config["task"] in {t[0] for t in tried}]
    assert {rates(point) for point in tuned if "recipe" not in point.row} <= tried


def test_dailydialog_is_read_from_the_data_folder_by_each_variant(tmp_path, monkeypatch):
    monkeypatch.setenv("DEONTIC_DATA", str(tmp_path))
    configs = {point.row: point.config for point in plan("dailydialog_small").points}
    assert {row: (c["model.zero"], c["model.extended"]) for row, c in configs.items()} == {
        "NormMark zero": (True, False),
        "NormMark plain": (False, False),
        "NormMark extended": (False, True),
    }
    assert {c["data.dev"] for c in configs.values()} == {str(tmp_path / "dailydialog/dev.jsonl")}


def test_the_corpus_cannot_be_changed_behind_the_encoders_back(monkeypatch):
    monkeypatch.setattr("sys.argv", ["deontic", "sweep", "--config.data.corpus=socialdial"])
    with pytest.raises(InputError, match="DEONTIC_CORPUS"):
        plan("tables_small")
