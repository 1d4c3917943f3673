"""A run that was not taught relevance answers pairs itself, and leaves rulebooks to its origin."""

import json
import shutil

import jax
import numpy as np
import pytest

from deontic_jax import InputError, Judge, default_config, train
from deontic_jax.api.export import export
from deontic_jax.api.tasks import resolve
from deontic_jax.judging import asking
from deontic_jax.pretrained import hub

PAIRS = [("Never eat meat.", f"Ann {verb} meat.") for verb in ("eats", "skips")]
RULES = ["Never eat meat.", "You should eat fish unless you eat cake."]
ACTIONS = ["Ann eats meat.", "Bob skips fish."]


@pytest.fixture(autouse=True)
def no_embedder(monkeypatch):
    monkeypatch.setattr(asking, "likeness", lambda texts, phrases: np.full(len(texts), 0.9))


@pytest.fixture(scope="module")
def run(configured, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("untaught")
    train(configured("entailment", {"data.mismatched": 0.0}), workdir)
    return workdir


def by_rulebook(model):
    verdicts = list(Judge(model, threshold=0.0).rulebook(RULES, ACTIONS))
    assert all(v.p_comply is not None for found in verdicts for v in found)
    return verdicts


def p_comply(judge):
    return [verdict.p_comply for verdict in judge.pairs(PAIRS)]


def test_a_rulebook_is_judged_as_before_fine_tuning_and_a_pair_is_not(run, tiny_nli):
    assert default_config("entailment").data.mismatched == 0
    assert by_rulebook(run) == by_rulebook(tiny_nli)
    assert p_comply(Judge(run)) == pytest.approx([0, 1], abs=0.05)
    assert p_comply(Judge(tiny_nli)) != pytest.approx([0, 1], abs=0.2)


def test_conditions_are_judged_as_before_fine_tuning(run, tiny_nli):
    norms = ["Never eat meat unless you eat cake.", "Eat fish when you skip meat."]
    pairs = [(norm, action) for norm in norms for action in ACTIONS] + PAIRS
    judge = Judge(run)
    tuned, before = list(judge.pairs(pairs)), Judge(tiny_nli).pairs(pairs)
    assert [v.p_applies for v in tuned] == pytest.approx([v.p_applies for v in before], abs=1e-5)
    assert all(1 - v.p_applies <= v.p_comply + 1e-6 and v.p_applies < 0.99 for v in tuned[:4])
    pure = jax.jit(judge.apply)(judge.params, judge.encode(pairs))
    assert pure == pytest.approx([v.p_comply for v in tuned], abs=1e-5)


def test_a_run_and_its_export_need_no_other_model(configured, tiny_nli, tmp_path):
    origin = shutil.copytree(tiny_nli, tmp_path / "origin")
    changes = {"model.pretrained": origin, "data.mismatched": 0.0, "training.steps": 20}
    train(configured("entailment", changes | {"model.trainable_layers": 1}), tmp_path / "run")
    shutil.rmtree(origin)
    export(tmp_path / "run", tmp_path / "export")
    changes["model.pretrained"] = tmp_path / "export"
    train(configured("entailment", changes), tmp_path / "further")
    for name in ("run", "export", "further"):
        assert by_rulebook(tmp_path / name) == by_rulebook(tiny_nli)
    assert p_comply(Judge(tmp_path / "export")) == pytest.approx(p_comply(Judge(tmp_path / "run")))
    (tmp_path / "export/origin.safetensors").unlink()
    with pytest.raises(InputError, match="lacks origin.safetensors"):
        Judge(tmp_path / "export")


def test_a_further_run_is_scored_as_it_will_judge(configured, run, jsonl, tmp_path):
    export(run, tmp_path / "export")
    pairs = [(RULES[1], f"Cy {verb} cake.") for verb in ("eats", "skips")]
    test = jsonl("test.jsonl", [{"norm": n, "action": a, "label": 1} for n, a in pairs])
    changes = {"model.pretrained": tmp_path / "export", "data.test": test, "training.steps": 1}
    train(configured("entailment", changes | {"data.mismatched": 0.0}), tmp_path / "further")
    rows = map(json.loads, (tmp_path / "further/predictions.jsonl").read_text().splitlines())
    expected = [verdict.p_comply for verdict in Judge(tmp_path / "further").pairs(pairs)]
    assert [row["p_comply"] for row in rows] == pytest.approx(expected, abs=1e-4)


def test_an_origin_that_learned_relevance_keeps_its_answers(configured, tmp_path):
    def answers(name):
        return list(Judge(tmp_path / name).rulebook(RULES, ACTIONS))

    train(configured("entailment", {"training.steps": 20}), tmp_path / "first")
    for earlier, later in (("first", "second"), ("second", "third")):
        export(tmp_path / earlier, exported := tmp_path / f"{earlier}_export")
        changes = {"model.pretrained": exported, "data.mismatched": 0.0, "training.steps": 5}
        train(configured("entailment", changes), tmp_path / later)
        assert answers(later) == answers("first")
    assert any(verdict.norm for found in answers("first") for verdict in found)


@pytest.mark.parametrize("is_export", [False, True])
def test_a_judge_outlasts_a_change_of_directory(run, tiny_nli, tmp_path, monkeypatch, is_export):
    (export if is_export else shutil.copytree)(run, tmp_path / "judge")
    monkeypatch.chdir(tmp_path)
    judge = Judge("judge", threshold=0.0)
    monkeypatch.chdir(run)
    assert list(judge.rulebook(RULES, ACTIONS)) == by_rulebook(tiny_nli)
    assert judge.apply(judge.params, judge.encode(PAIRS)) == pytest.approx([0, 1], abs=0.05)


def test_a_bare_encoder_leaves_rulebooks_to_the_default(
    configured, tiny_nli, tmp_path, monkeypatch
):
    bare = shutil.copytree(tiny_nli, tmp_path / "bare") / "config.json"
    bare.write_text(json.dumps(json.loads(bare.read_text()) | {"architectures": ["BertModel"]}))
    changes = {"model.pretrained": bare.parent, "data.mismatched": 0.0, "training.steps": 1}
    train(configured("entailment", changes), tmp_path / "run")
    monkeypatch.setattr("deontic_jax.judging.tuned.DEFAULT_MODEL", str(tiny_nli))
    assert by_rulebook(tmp_path / "run") == by_rulebook(tiny_nli)
    with pytest.raises(InputError, match="has no classifier, so it could only guess"):
        train(configured("entailment", changes | {"model.zero_shot": True}), tmp_path / "zero")


def test_a_zero_shot_run_is_the_pretrained_judge(configured, tiny_nli, tmp_path):
    results = train(configured("entailment", {"model.zero_shot": True}), tmp_path)
    assert results["steps"] == 0
    rows = list(map(json.loads, (tmp_path / "predictions.jsonl").read_text().splitlines()))
    expected = Judge(tiny_nli).pairs((row["norm"], row["action"]) for row in rows)
    assert [row["p_comply"] for row in rows] == pytest.approx(
        [verdict.p_comply for verdict in expected], abs=1e-4
    )
    judge = Judge(tmp_path)
    assert p_comply(judge) == pytest.approx(p_comply(Judge(tiny_nli)), abs=1e-5)
    pure = jax.jit(judge.apply)(judge.params, judge.encode(PAIRS))
    assert pure == pytest.approx(p_comply(judge), abs=1e-5)


def test_a_fine_tuned_export_is_not_scored_as_zero_shot(configured, run, tmp_path):
    export(run, tmp_path / "export")
    config = configured("entailment", {"model.pretrained": tmp_path / "export"})
    config.model.zero_shot = True
    with pytest.raises(InputError, match="was fine-tuned. Score it with `deontic evaluate"):
        train(config, tmp_path / "run")


def test_the_large_model_has_a_short_name_and_its_own_threshold(tiny_nli, tmp_path, monkeypatch):
    large, asked = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", set()

    def cached(repo, filename, revision):
        asked.add(repo)
        return str(tiny_nli / filename) if (tiny_nli / filename).exists() else object()

    monkeypatch.setattr(hub.hub, "try_to_load_from_cache", cached)
    monkeypatch.setattr(hub, "_listed_files", lambda repo, commit: None)
    monkeypatch.chdir(tmp_path)
    assert Judge("large").threshold == Judge(large).threshold > Judge(tiny_nli).threshold
    assert asked == {large}
    config = default_config("entailment")
    config.model.pretrained = "large"
    assert resolve(config).model.pretrained == large
    record = shutil.copytree(tiny_nli, tmp_path / "large") / "run.json"
    record.touch()  # A run of it may well be called so.
    assert resolve(config).model.pretrained == large
    record.unlink()  # A model's folder comes first.
    assert resolve(config).model.pretrained == "large"
    assert Judge("large").threshold == Judge(tiny_nli).threshold
