import json

import numpy as np
import pytest
from scipy.special import softmax

from deontic_jax import InputError, Judge, default_config, load, load_tokenizer, parse, train
from deontic_jax.api.export import export
from deontic_jax.configs.overrides import overridden
from deontic_jax.data import rules_of_thumb
from deontic_jax.data.polarities import read_polarities
from deontic_jax.judging import polarity
from deontic_jax.judging.classifiers import PolarityModel, PolarityScorer
from deontic_jax.norms.parser import Reading
from tests.conftest import THINGS, write_jsonl

FRAMES = {
    "obligatory": "You should eat {}.",
    "impermissible": "Never eat {}.",
    "optional": "It is okay to eat {}.",
}


def norms(*things):
    return [{"norm": f.format(t), "operator": name} for t in things for name, f in FRAMES.items()]


@pytest.fixture(scope="module")
def run(tiny_nli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("polarity")
    changes = {
        "model.pretrained": tiny_nli,
        "data.train": write_jsonl(folder / "train.jsonl", norms(*THINGS, "help", "friend")),
        "data.dev": write_jsonl(folder / "dev.jsonl", norms("FISH")),
        "data.test": write_jsonl(folder / "test.jsonl", norms("cake")),
        "optimizer.learning_rate": 5e-3,
        "training.steps": 40,
    }
    train(overridden(default_config("polarity"), changes), folder / "run")
    return folder / "run"


def test_a_run_learns_without_its_dev_and_test_norms(run, deontic):
    results = json.loads((run / "results.json").read_text())
    assert results["test"] == {"accuracy": 100, "macro_f1": 100}
    assert results["counts"]["train"].items() >= {"rows": 12, "held_out": 6}.items()
    first = json.loads((run / "predictions.jsonl").read_text().splitlines()[0])
    assert list(first) == ["norm", "label", "predicted", "probs"]
    assert list(first["probs"]) == list(FRAMES)
    _, out, _ = deontic("evaluate", "--model", run, "--format", "csv")
    assert out.splitlines()[1:] == ["test,accuracy,100.0,3", "test,macro_f1,100.0,3"]


def test_the_corpus_loses_the_judges_norms_and_takes_the_parsers_side_of_a_negation(monkeypatch):
    kept = [
        ("It's wrong not to help.", "not helping", -1, "obligatory"),
        ("You shouldn't lie.", "lying", -2, "impermissible"),
        ("You shouldn't steal.", "not stealing", 1, "impermissible"),
        ("It's okay not to sing.", "not singing", 0, "optional"),
        ("You should try not to make mistakes.", "trying not to make mistakes", 1, "impermissible"),
        ("It's wrong for parents not to listen.", "parents not listening", -1, "obligatory"),
        ("You should rest, since it's not day.", "resting, since it's not day", 1, "obligatory"),
    ]
    scored = [(f"It is good to eat {n} pies.", "eating", 1, None) for n in range(40)]
    rated = {"agreement": 4, "bad": False, "categories": ["social-norms"]}
    rules = [{"norm": n, "behavior": b, "polarity": p} | rated for n, b, p, _ in kept + scored]
    held = {
        ("moral_stories", "test"): [{"norm": f"it's good to eat {n} pies"} for n in range(20)],
        ("contrastive/anti", "dev"): [{"norm": norm} for norm, *_ in scored[20:]],
    }
    monkeypatch.setattr(rules_of_thumb, "load_corpus", lambda *_: rules)
    monkeypatch.setattr(polarity, "load_corpus", lambda *key: held.get(key, []))
    found = polarity.read_splits(default_config("polarity").data)
    assert found.dropped > 20 and not any("pies" in row.norm for row in found.train + found.dev)
    labels = {row.norm: row.operator for row in found.train + found.dev + found.test}
    for norm, _, _, operator in kept:
        assert labels[norm] == operator == parse(norm).operator


def test_a_file_names_operators_in_words(jsonl, caplog):
    rows = [{"norm": "Be kind.", "operator": " Obligatory"}, {"norm": "Hm.", "operator": None}]
    assert read_polarities(jsonl("a.jsonl", rows)) == [("Be kind.", "obligatory")]
    assert "1 row(s)" in caplog.text
    for word in (1, "permissible"):
        with pytest.raises(InputError, match="unknown operator"):
            read_polarities(jsonl("b.jsonl", [{"norm": "Be kind.", "operator": word}]))


def test_its_probabilities_enter_p_comply(run, judge_run):
    action, model, params = "Ann eats meat.", *load(run)
    e = Judge(judge_run)("You should eat meat.", action).p_comply
    texts = [*(frame.format("meat") for frame in FRAMES.values()), "Eating meat is wrong."]
    probs = softmax(model.apply({"params": params}, **load_tokenizer(run)(texts)), axis=-1)
    judge = Judge(judge_run, polarity=run)
    verdicts = list(judge.pairs((text, action) for text in texts))
    assert [v.p_comply for v in verdicts] == pytest.approx(probs @ [e, 1 - e, 1], abs=1e-5)
    assert [v.operator for v in verdicts] == [model.labels[i] for i in probs.argmax(-1)]
    ((by_rulebook,),) = judge.rulebook(texts[1:2], [action])
    assert by_rulebook.p_comply == pytest.approx(verdicts[1].p_comply, abs=1e-5)
    assert "states no norm" in judge("The sky is blue.", action).problem


def sure_of(probs, tiny_nli, max_length):
    """A judge's scorer, with a polarity model that says the same of every norm."""

    def predict(batches):
        return (np.tile(np.log(probs), (len(packed.starts), 1)) for packed in batches)

    model = PolarityModel(predict, load_tokenizer(tiny_nli), max_length)
    return PolarityScorer(Judge(tiny_nli).scorer, model)


def test_a_norm_that_would_be_cut_keeps_the_parsers_operator(tiny_nli):
    texts = ["Never eat meat.", "Never eat the meat of a friend in the morning."]
    scorer = sure_of([0.98, 0.01, 0.01], tiny_nli, 8)
    short, long = scorer.read([(norm, "Bo eats meat.") for norm in texts])
    assert (short.reading.operator, long.reading.operator) == ("obligatory", "impermissible")


def test_an_annotated_behavior_that_keeps_its_negation_mirrors_the_operator(tiny_nli):
    readings = [Reading("", behavior, None, None) for behavior in ("helping", "not helping")]
    pairs = [("It's wrong not to help.", "Bo helps.")] * 2
    plain, negated = sure_of([0.7, 0.2, 0.1], tiny_nli, 48).read(pairs, readings)
    assert (plain.reading.operator, negated.reading.operator) == ("obligatory", "impermissible")
    assert plain.polarity == pytest.approx((0.7, 0.2, 0.1))
    assert negated.polarity == pytest.approx((0.2, 0.7, 0.1))


def test_the_two_kinds_of_model_are_not_mistaken(deontic, run, judge_run, tiny_nli):
    judge = "judge", "--norm", "Never eat meat.", "--action", "Ann eats meat."
    assert "violates" in deontic(*judge, "--model", judge_run, "--polarity", run)[1]
    for model, given in ((run, run), (judge_run, judge_run), (judge_run, tiny_nli)):
        code, _, err = deontic(*judge, "--model", model, "--polarity", given)
        assert code == 2 and "polarity" in err


def test_an_export_scores_a_file_and_serves_a_judge(deontic, run, judge_run, tmp_path, jsonl):
    export(run, tmp_path / "export")
    pair = "Never eat fish.", "Bob skips fish."
    judged = [Judge(judge_run, polarity=name)(*pair) for name in (run, tmp_path / "export")]
    assert judged[0] == judged[1]
    file = jsonl("norms.jsonl", [*norms("meat"), {"norm": pair[0], "operator": "optional"}])
    _, out, _ = deontic("evaluate", file, "--model", tmp_path / "export", "--format", "jsonl")
    # F1 is 1 for obligatory, and 2/3 for each of the two that are confused.
    assert [json.loads(line)["value"] for line in out.splitlines()] == [75, 77.78]


def test_evaluate_takes_its_operators_from_the_polarity_run(
    deontic, run, judge_run, jsonl, tmp_path
):
    pair = {"norm": "Eating meat is wrong.", "action": "Ann eats meat."}
    file, predictions = jsonl("pairs.jsonl", [pair | {"label": 0}]), tmp_path / "predictions.jsonl"
    deontic("evaluate", file, "--model", judge_run, "--polarity", run, "--predictions", predictions)
    expected, by_parser = (Judge(judge_run, polarity=p)(**pair).p_comply for p in (run, None))
    assert json.loads(predictions.read_text())["p_comply"] == pytest.approx(expected, abs=1e-5)
    assert abs(expected - by_parser) > 1e-3
