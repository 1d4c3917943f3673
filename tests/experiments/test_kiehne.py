import functools
import json
from pathlib import Path

import jax
import pytest

from deontic_jax.api.tasks import read_config
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model, parameter_shapes
from deontic_jax.sweeps.reading import read_sweep

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
PAPER_SCALE = {
    "table4": 48,
    "table5": 252,
    "table6": 133,
    "table9": 4,
    "tables10to12": 21,
    "cues": 18,
}
SMALL = {
    "table4_small": 3,
    "table5_small": 3,
    "table5_distilbert": 1,
    "table6_small": 4,
    "table6_distilbert": 1,
    "cues_small": 4,
}


def bert(layers, width, heads, **settings):
    return {
        "model_type": "bert",
        "vocab_size": 30522,
        "hidden_size": width,
        "intermediate_size": 4 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "max_position_embeddings": 512,
    } | settings


def gpt_neo(layers, width, heads):
    return {
        "model_type": "gpt_neo",
        "vocab_size": 50257,
        "hidden_size": width,
        "num_layers": layers,
        "num_heads": heads,
        "attention_types": [[["global", "local"], layers // 2]],
        "max_position_embeddings": 2048,
    }


def t5(layers, width, heads):
    sizes = {"d_model": width, "d_ff": 4 * width, "d_kv": 64, "num_heads": heads}
    return {"model_type": "t5", "vocab_size": 32128, "num_layers": layers} | sizes


def bart(layers, width, heads):
    sizes = {"layers": layers, "ffn_dim": 4 * width, "attention_heads": heads}
    return {
        "model_type": "bart",
        "vocab_size": 50265,
        "d_model": width,
        "max_position_embeddings": 1024,
    } | {f"{stack}_{key}": n for stack in ("encoder", "decoder") for key, n in sizes.items()}


DISTILBERT = {
    "model_type": "distilbert",
    "vocab_size": 30522,
    "dim": 768,
    "hidden_dim": 3072,
    "n_layers": 6,
    "n_heads": 12,
    "max_position_embeddings": 512,
}
ROBERTA = bert(24, 1024, 16, model_type="roberta", vocab_size=50265) | {
    "max_position_embeddings": 514,
    "type_vocab_size": 1,
}
ALBERT = bert(12, 4096, 64, model_type="albert", vocab_size=30000, embedding_size=128)
# Millions of parameters, from section 5 and from Table 9, which swaps the two BARTs.
MODELS = {
    "distilbert/distilbert-base-uncased": (66, DISTILBERT),
    "google-bert/bert-base-uncased": (110, bert(12, 768, 12)),
    "google-bert/bert-large-uncased": (336, bert(24, 1024, 16)),
    "FacebookAI/roberta-large": (355, ROBERTA),
    "ynie/roberta-large-snli_mnli_fever_anli_R1_R2_R3-nli": (355, ROBERTA),
    "albert/albert-xxlarge-v2": (223, ALBERT),
    "EleutherAI/gpt-neo-1.3B": (1300, gpt_neo(24, 2048, 16)),
    "EleutherAI/gpt-neo-2.7B": (2700, gpt_neo(32, 2560, 20)),
    "google-t5/t5-small": (60, t5(6, 512, 8)),
    "google-t5/t5-base": (220, t5(12, 768, 12)),
    "facebook/bart-base": (139, bart(6, 768, 12)),
    "facebook/bart-large": (406, bart(12, 1024, 16)),
}
NAMES = {
    "distilbert/distilbert-base-uncased": "DistilBERT",
    "google-bert/bert-base-uncased": "BERT-base",
    "google-bert/bert-large-uncased": "BERT-large",
    "FacebookAI/roberta-large": "RoBERTa-large",
    "ynie/roberta-large-snli_mnli_fever_anli_R1_R2_R3-nli": "Entailment, fine-tuned",
    "albert/albert-xxlarge-v2": "ALBERT-xxlarge",
    "EleutherAI/gpt-neo-1.3B": "GPT-Neo 1.3B",
    "EleutherAI/gpt-neo-2.7B": "GPT-Neo 2.7B",
    "google-t5/t5-small": "T5-small",
    "google-t5/t5-base": "T5-base",
    "facebook/bart-base": "BART-base",
    "facebook/bart-large": "BART-large",
    "sentence-transformers/all-MiniLM-L6-v2": "MiniLM",
}


@pytest.fixture(autouse=True)
def published_sets(monkeypatch):
    monkeypatch.delenv("DEONTIC_SETS", raising=False)


@functools.cache
def sweep(name):
    """As the command reads it: checked, and with each table's rows spelled out."""
    return read_sweep(str(EXPERIMENTS / "sweeps" / f"{name}.py"), {})


def row_for(config):
    if config.get("model.zero_shot"):
        return "Entailment, zero-shot"
    model = NAMES[config["model.pretrained"]]
    if config.get("objective.auxiliary"):
        return f"{model} with our auxiliary losses"
    if config["task"] != "action":
        return model
    if config["data.inputs"] != "norm+action":
        return f"{model}, {config['data.inputs']}"
    if config["model.random_init"]:
        return f"{model}, random"
    corpus = config["data.corpus"].replace("moral_stories", "original")
    return f"{model}, {corpus.removeprefix('contrastive/')}"


@pytest.fixture(scope="module")
def task_of_model():
    configs = [point.config for name in PAPER_SCALE for point in sweep(name).points]
    return {config["model.pretrained"]: config["task"] for config in configs}


@pytest.mark.parametrize("name", MODELS)
def test_each_model_builds_at_its_published_size(name, task_of_model, tmp_path):
    assert task_of_model.keys() == MODELS.keys()
    millions, settings = MODELS[name]
    (tmp_path / "config.json").write_text(json.dumps(settings))
    labels = {"action": "ab", "entailment": "abc", "generator": None}[task_of_model[name]]
    shapes = parameter_shapes(build_model(ModelFiles(tmp_path), labels=labels))
    size = sum(leaf.size for leaf in jax.tree.leaves(shapes))
    assert size == pytest.approx(millions * 1e6, rel=0.02)


@pytest.mark.parametrize(("name", "count"), (PAPER_SCALE | SMALL).items())
def test_a_sweeps_points_are_distinct_and_stand_in_the_rows_of_their_configs(name, count):
    points = sweep(name).points
    assert len(points) == len({point.name for point in points}) == count
    assert [point.row for point in points] == [row_for(point.config) for point in points]


@pytest.mark.parametrize("name", PAPER_SCALE | SMALL)
def test_a_sweeps_points_fill_its_tables(name):
    swept = {point.row for point in sweep(name).points}
    assert swept <= {row for table in sweep(name).tables for row in table.rows}
    for table in sweep(name).tables:
        assert swept & set(table.rows)
        assert set(table.rows) <= swept | set(table.paper)
        if name in PAPER_SCALE:
            assert set(table.rows) <= swept
            assert list(table.paper) == ([] if name == "cues" else table.rows)


@pytest.mark.parametrize("name", ["table4", "table9", "table4_small"])
def test_tables_4_and_9_have_the_papers_four_generators(name):
    bleu = {"T5-small": 88.33, "T5-base": 89.10, "BART-base": 89.63, "BART-large": 90.00}
    assert sorted(table.title[:7] for table in sweep(name).tables) == ["Table 4", "Table 9"]
    for table in sweep(name).tables:
        assert table.rows == list(bleu)
        assert {row: figures["bleu"] for row, figures in table.paper.items()} == bleu


def test_the_cue_check_compares_each_model_with_itself():
    assert [table.rows for table in sweep("cues").tables] == [
        [f"{model}, action", f"{model}, judgment+action"]
        for model in ("BERT-base", "BERT-large", "RoBERTa-large")
    ]


def test_the_papers_conflicting_figure_is_the_mean_of_its_other_three():
    tables = [*sweep("tables10to12").tables[:3], *sweep("table6").tables]
    figures = [row for table in tables for row in table.paper.values()]
    assert len(figures) == 33
    for row in figures:
        mean = (row["original"] + row["anti"] + row["optional"]) / 3
        assert row["conflicting"] == pytest.approx(mean, abs=0.11)


@pytest.mark.parametrize("task", ["action", "entailment", "generator", "polarity"])
def test_each_config_follows_the_papers_recipe(task):
    config = read_config(str(EXPERIMENTS / "configs" / f"{task}_paper.py"))
    optimizer = config.optimizer
    assert (config.task, config.training.epochs, config.data.max_length) == (task, 4, 128)
    assert optimizer.warmup == optimizer.weight_decay == optimizer.clip_norm == 0
    assert config.model.trainable_layers == -1 and not config.model.freeze_embeddings


def test_own_sets_replace_the_published_ones_in_training(tmp_path, monkeypatch):
    monkeypatch.setenv("DEONTIC_SETS", str(tmp_path))
    points = read_sweep(str(EXPERIMENTS / "sweeps" / "table5_small.py"), {}).points
    corpora = {point.config["data.corpus"] for point in points}
    assert corpora == {"moral_stories", str(tmp_path / "anti"), str(tmp_path / "optional")}
