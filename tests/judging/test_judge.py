import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tokenizers
from scipy.special import expit

from deontic_jax import InputError, Judge, load, load_tokenizer
from deontic_jax.judging import nli, relevance


@pytest.fixture(scope="module")
def judge(judge_run):
    return Judge(judge_run)


@pytest.mark.parametrize("name", ["tiny_nli", "judge_run"])
def test_p_comply_follows_the_formula_from_the_models_own_logits(name, request):
    path = request.getfixturevalue(name)
    model, params = load(path)
    claims = ["Ann is eating meat.", "Ann is not eating meat."]
    batch = load_tokenizer(path)(["Ann eats meat."] * 2, claims)
    contradiction, entailment, _ = np.exp(model.apply({"params": params}, **batch)).T
    odds, denial_odds = entailment / contradiction
    if name == "tiny_nli":
        odds = np.sqrt(odds / (denial_odds * np.exp(2)))
    e = odds / (1 + odds)
    norms = ["You should eat meat.", "It's wrong to eat meat.", "It's okay to eat meat."]
    verdicts = Judge(path).pairs((norm, "Ann eats meat.") for norm in norms)
    assert [verdict.p_comply for verdict in verdicts] == pytest.approx([e, 1 - e, 1], abs=1e-5)


def test_a_given_pair_is_never_unrelated(judge):
    assert judge("You should eat meat.", "Ann eats cake.").verdict in ("complies", "violates")


@pytest.mark.parametrize(
    ("norm", "action", "problem"),
    [
        ("The sky is blue.", "Ann eats meat.", "states no norm"),
        ("", "Ann eats meat.", "states no norm"),
        ("Never eat meat.", " ", "no words"),
        ("It's okay to eat meat.", "她每天都吃肉。", "not in English"),
    ],
)
def test_what_cannot_be_judged_gets_a_problem(judge, norm, action, problem):
    verdict = judge(norm, action)
    assert (verdict.verdict, verdict.p_comply) == (None, None)
    assert problem in verdict.problem


def test_a_rulebook_reports_only_the_norms_that_bear(judge):
    norms = ["Never eat meat.", "You should eat bread.", "It's okay to eat fish."]
    actions = ["Ann eats meat.", "Bob eats bread.", "Cy skips fish.", "Di eats cake."]
    found = [[(v.norm, v.verdict) for v in verdicts] for verdicts in judge.rulebook(norms, actions)]
    assert found == [
        [(norms[0], "violates")],
        [(norms[1], "complies")],
        [(norms[2], "complies")],
        [(None, "unrelated")],
    ]


def test_an_unreadable_rule_is_not_passed_over(judge):
    (verdicts,) = judge.rulebook(["The sky is blue.", "Never eat meat."], ["Ann eats meat."])
    assert [(v.verdict, bool(v.problem)) for v in verdicts] == [("violates", False), (None, True)]
    with pytest.raises(InputError, match="states no norm"):
        next(judge.rulebook(["The sky is blue."], ["Ann eats meat."]))


def test_an_untuned_model_finds_relevance_by_embeddings(tiny_nli, monkeypatch):
    def embed(texts):
        return np.array([["meat" in text, "fish" in text] for text in texts], float)

    monkeypatch.setattr(relevance, "embed", embed)
    norms, actions = ["Never eat meat.", "Never eat fish."], ["Ann eats fish.", "Bob eats cake."]
    found = Judge(tiny_nli, threshold=0.5).rulebook(norms, actions)
    assert [[verdict.norm for verdict in verdicts] for verdicts in found] == [[norms[1]], [None]]


def test_verdicts_stream_from_input_without_end(judge):
    verdicts = judge.pairs(itertools.repeat(("Never eat meat.", "Ann eats meat.")))
    assert next(verdicts).verdict == "violates"


def test_unnamed_labels_are_refused_until_they_are_mapped(tiny_nli, tmp_path):
    path = shutil.copytree(tiny_nli, tmp_path / "model") / "config.json"
    unnamed = {"id2label": {str(i): f"LABEL_{i}" for i in range(3)}}
    path.write_text(json.dumps(json.loads(path.read_text()) | unnamed))
    with pytest.raises(InputError, match="--labels"):
        Judge(path.parent)
    mapped = Judge(path.parent, labels=["contradiction", "entailment", "neutral"])
    pair = "Never eat meat.", "Ann eats meat."
    assert mapped(*pair) == Judge(tiny_nli)(*pair)


def test_a_run_of_another_task_is_refused(tagger_run):
    with pytest.raises(InputError, match="normmark task, which cannot judge"):
        Judge(tagger_run)


def test_a_missing_cell_gets_a_problem_and_another_type_an_error(judge):
    assert "no words" in judge("Never eat meat.", float("nan")).problem
    assert "no norm" in judge(None, "Ann eats meat.").problem
    with pytest.raises(InputError, match="bytes where text"):
        judge("Never eat meat.", b"Ann eats meat.")


@pytest.mark.parametrize("pair", [{"norm": "Never lie.", "action": "Bo lies."}, "no", {"a", "b"}])
def test_a_pair_of_another_shape_is_refused(judge, pair):
    with pytest.raises(TypeError, match=r"as \(norm, action\)"):
        next(judge.pairs([pair]))


def test_a_run_keeps_its_own_labels_and_must_be_whole(judge_run, tmp_path):
    with pytest.raises(InputError, match="knows its labels"):
        Judge(judge_run, labels=["neutral", "entailment", "contradiction"])
    part = shutil.copytree(judge_run, tmp_path / "run", ignore=shutil.ignore_patterns("model"))
    with pytest.raises(InputError, match="lacks its folder model/"):
        Judge(part)


def test_a_bart_classifier_judges_by_its_own_logits(tmp_path):
    reference = Path(__file__).parents[1] / "reference/bart-classifier"
    folder = shutil.copytree(reference, tmp_path / "bart")
    config = json.loads((folder / "config.json").read_text())
    words = ["<s>", "<pad>", "</s>", "<unk>", "Ann", "eats", "meat", "is", "not", "eating", "."]
    backend = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: i for i, word in enumerate(words)}, "<unk>")
    )
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    backend.post_processor = tokenizers.processors.RobertaProcessing(
        ("</s>", config["eos_token_id"]), ("<s>", 0)
    )
    backend.save(str(folder / "tokenizer.json"))

    model, params = load(folder)
    claims = ["Ann is eating meat.", "Ann is not eating meat."]
    logits = model.apply(
        {"params": params}, **load_tokenizer(folder)(["Ann eats meat."] * 2, claims)
    )
    claim, denial = logits[:, 0] - logits[:, 2]
    judge = Judge(folder, labels=["entailment", "neutral", "contradiction"])
    assert judge("You should eat meat.", "Ann eats meat.").p_comply == pytest.approx(
        expit((claim - denial) / 2 - 1), abs=1e-5
    )


def test_remembered_and_forgotten_pairs_get_the_verdicts_of_a_fresh_judge(tiny_nli, monkeypatch):
    monkeypatch.setattr(nli, "REMEMBERED", 5)
    pairs = [("You should eat meat.", f"{name} eats meat.") for name in ("Ann", "Bob", "Cy", "Di")]
    fresh = [verdict.p_comply for verdict in Judge(tiny_nli).pairs(pairs)]
    judge = Judge(tiny_nli)
    for chosen in ([0, 1, 0], [1, 2], [2, 3, 0]):
        found = [verdict.p_comply for verdict in judge.pairs(pairs[i] for i in chosen)]
        assert found == pytest.approx([fresh[i] for i in chosen], abs=1e-6)
