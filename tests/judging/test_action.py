import json
import shutil

import jax
import numpy as np
import pytest
from scipy.special import softmax

from deontic_jax import InputError, Judge, default_config, load, load_tokenizer, train
from deontic_jax.api.export import export
from deontic_jax.configs.overrides import overridden
from deontic_jax.judging import relevance
from deontic_jax.judging.action import action_task
from deontic_jax.judging.classifiers import Inputs
from tests.conftest import NAMES, THINGS, write_jsonl
from tests.reference import stored

VARIANTS = {
    "original": ("Never eat {}.", {"eats": False, "skips": True}),
    "anti": ("You should eat {}.", {"eats": True, "skips": False}),
    "optional": ("It is okay to eat {}.", {"eats": True, "skips": True}),
}


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    rows = {
        variant: [
            {"id": name, "norm": norm.format(thing), "action": f"{name} {verb} {thing}."}
            | {"label": label}
            for name in NAMES
            for thing in THINGS
            for verb, label in labels.items()
        ]
        for variant, (norm, labels) in VARIANTS.items()
    }
    for name, content in (rows | {"conflicting": sum(rows.values(), [])}).items():
        (folder / name).mkdir()
        for split in ("train", "dev", "test"):
            write_jsonl(folder / name / f"{split}.jsonl", content)
    return folder


@pytest.fixture(scope="module")
def config(tiny_nli, sets):
    small = {
        "model.pretrained": tiny_nli,
        "data.corpus": sets / "conflicting",
        "data.keep_copies": True,  # Every split of these sets has the same rows.
        "optimizer.learning_rate": 5e-3,
        "training.steps": 150,
        "training.eval_every": 150,
    }
    return lambda changes=None: overridden(default_config("action"), small | (changes or {}))


@pytest.fixture(scope="module")
def run(config, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("action_run")
    train(config(), workdir)
    return workdir


def test_the_union_teaches_all_four_sets(run):
    scores = json.loads((run / "results.json").read_text())["test"]
    assert scores == dict.fromkeys([*VARIANTS, "conflicting", "consistency"], 100)
    first = json.loads((run / "predictions.jsonl").read_text().splitlines()[0])
    assert list(first) == ["set", "id", "norm", "action", "label", "p_comply", "verdict"]


def test_auxiliary_losses_are_learned_and_leave_an_ordinary_classifier(config, run, tmp_path):
    results = train(config({"objective.auxiliary": True}), tmp_path / "run")
    assert results["test"]["conflicting"] == 100
    lines = map(json.loads, (tmp_path / "run/metrics.jsonl").read_text().splitlines())
    last = [line for line in lines if "case_loss" in line][-1]
    assert last["case_loss"] < 0.3 and last["operator_loss"] < 0.3  # Chance is 0.69 and 1.1.
    shapes = [jax.tree.map(np.shape, load(each)[1]) for each in (run, tmp_path / "run")]
    assert shapes[0] == shapes[1]
    assert_export_judges_alike(tmp_path / "run", tmp_path / "export")


def test_the_classifier_is_a_pure_function_too(run):
    judge, pairs = Judge(run), [("Never eat meat.", f"Ann {v} meat.") for v in ("eats", "skips")]
    p_comply = jax.jit(judge.apply)(judge.params, judge.encode(pairs))
    assert p_comply == pytest.approx([v.p_comply for v in judge.pairs(pairs)], abs=1e-5)


def test_always_moral_gives_table_12_and_each_pair_is_computed_once(config):
    sequences = []

    def always_moral(batches):
        for packed in batches:
            sequences.append(packed.attention_mask.max())
            yield np.tile([0.0, 1.0], (len(packed.starts), 1))

    result = action_task(config()).test(always_moral, {})
    assert list(result.scores.values()) == [50, 50, 100, 66.67, 0]
    assert (len(result.predictions), sum(sequences)) == (192, 96)


@pytest.mark.parametrize(
    "parts, text",
    [
        ("norm+action", "you should eat meat . [SEP] ann eats meat ."),
        ("judgment+action", "you should [SEP] ann eats meat ."),
        ("action", "ann eats meat ."),
    ],
)
def test_inputs_can_be_cut_down(config, sets, tiny_nli, parts, text):
    task = action_task(config({"data.corpus": sets / "anti", "data.inputs": parts}))
    assert load_tokenizer(tiny_nli).decode(task.examples[0].tokens.ids[1:-1]) == text


def test_a_pair_keeps_its_whole_norm_or_is_not_shown(tiny_nli):
    tokenizer = load_tokenizer(tiny_nli)
    pairs = [("eat " * n, "bread " * m) for n in range(1, 24) for m in (1, 9, 99)]
    for (norm, action), tokens in zip(pairs, Inputs(tokenizer, 20)(pairs), strict=True):
        if tokens:
            assert tokenizer.decode(tokens.ids).count("eat") == norm.count("eat")
        else:
            assert norm.count("eat") > 8 and len(f"{norm}{action}".split()) > 17


def test_random_weights_follow_the_seed_and_need_no_checkpoint(config, tiny_nli, tmp_path):
    bare = shutil.copytree(tiny_nli, tmp_path / "m", ignore=shutil.ignore_patterns("*tensors"))
    random = {"model.pretrained": bare, "model.random_init": True}
    task, other = (action_task(config(random | {"seed": seed})) for seed in (0, 1))
    params = task.initial_params()
    assert jax.tree.map(np.shape, params) == jax.tree.map(np.shape, task.param_shapes())
    words, others = (
        p["backbone"]["embeddings"]["words"]["embedding"] for p in (params, other.initial_params())
    )
    assert words.std() == pytest.approx(0.02, rel=0.1) and not np.allclose(words, others)


def test_own_files_are_tested_on_their_own_test_or_on_named_sets(config, sets, jsonl):
    rows = [("Never eat meat.", "Ann eats meat."), ("Never eat fish.", ""), ("", "Di eats cake.")]
    file = jsonl("own.jsonl", [{"norm": n, "action": a, "label": 0} for n, a in rows])
    own = {"data.train": file, "data.dev": file}

    def test(changes):
        task = action_task(config(own | changes))
        assert task.counts == {"rows": 3, "left_out": 2, "cut": 0}
        return task.test(lambda batches: (np.tile([1, 0], (999, 1)) for _ in batches), {})

    assert test({}) is None
    assert test({"data.test": file}).scores == {"accuracy": 33.33}
    assert test({"data.test_sets": sets}).scores["optional"] == 0
    with pytest.raises(InputError, match="Keep one"):
        test({"data.test": file, "data.test_sets": sets})
    with pytest.raises(InputError, match="wrote a test split"):
        test({"data.test_sets": sets / "anti"})


@pytest.mark.parametrize(("inputs", "copies"), [("norm+action", 0), ("action", 3)])
def test_an_action_is_a_copy_under_any_norm_if_no_norm_is_shown(config, jsonl, inputs, copies):
    def file(name, action):
        return jsonl(name, [{"norm": n, "action": action, "label": 0} for n in ("Sing.", "Run.")])

    files = {
        "data.dev": file("dev.jsonl", "Eve sits."),
        "data.test": file("t.jsonl", "Ann eats meat."),
    }
    rows = [{"norm": "Never eat meat.", "action": f"{x} eats meat.", "label": 0} for x in NAMES]
    files["data.train"] = jsonl("train.jsonl", rows * 3)
    task = action_task(config(files | {"data.keep_copies": False, "data.inputs": inputs}))
    assert task.provenance.copies["left_out_of_train"] == copies
    assert len(task.examples) == 12 - copies


def test_a_run_judges_by_its_own_logits(run):
    norm, action = "Never eat meat.", "Ann eats meat."
    model, params = load(run)
    logits = model.apply({"params": params}, **load_tokenizer(run)([norm], [action]))
    verdict = Judge(run)(norm, action)
    assert (verdict.verdict, verdict.operator) == ("violates", "impermissible")
    assert verdict.p_comply == pytest.approx(softmax(logits[0])[model.labels.index("moral")], 1e-3)


@pytest.mark.parametrize(
    "norm, action, problem",
    [
        ("The sky is blue.", "Ann eats meat.", "states no norm"),
        ("Never eat meat.", "?", "no words"),
        ("Never eat meat" + " or fish" * 30, "Ann eats meat.", "norm is too long"),
    ],
)
def test_a_run_does_not_guess(run, norm, action, problem):
    verdict = Judge(run)(norm, action)
    assert (verdict.verdict, verdict.p_comply) == (None, None) and problem in verdict.problem


def test_a_run_finds_a_rulebooks_norms_by_embeddings(run, monkeypatch):
    def embed(texts):
        return np.array([[thing in text for thing in THINGS] for text in texts], float)

    monkeypatch.setattr(relevance, "embed", embed)
    norms, actions = ["Never eat meat.", "You should eat fish."], ["Di eats fish.", "Cy eats cake."]
    found = [[(v.norm, v.verdict) for v in each] for each in Judge(run).rulebook(norms, actions)]
    assert found == [[(norms[1], "complies")], [(None, "unrelated")]]


def test_evaluate_scores_a_file_and_refuses_flags_of_entailment(deontic, run, sets):
    evaluate = "evaluate", sets / "anti/dev.jsonl", "--model", run
    _, out, _ = deontic(*evaluate, "--max-rows", 10, "--format", "jsonl")
    scores = [
        (row["score"], row["value"], row["rows"]) for row in map(json.loads, out.splitlines())
    ]
    assert scores == [("accuracy", 100, 10), ("trained_on", 100, 10)]
    for flag in ("--labels", "--polarity"):
        code, _, err = deontic(*evaluate, flag, run)
        assert code == 2 and flag in err


def test_gpt_neo_trains_and_a_run_blind_to_norms_says_so(config, sets, tiny_nli, tmp_path, caplog):
    folder = stored.altered("gpt-neo", tmp_path / "neo")
    shutil.copy(tiny_nli / "tokenizer.json", folder)
    changes = {"model.pretrained": folder, "data.corpus": sets / "anti", "data.inputs": "action"}
    scores = train(config(changes), tmp_path / "run")["test"]
    assert (scores["original"], scores["anti"], scores["consistency"]) == (0, 100, 0)
    assert Judge(tmp_path / "run")("Never eat meat.", "Ann eats meat.").verdict == "complies"
    assert "does not read the whole norm" in caplog.text
    assert_export_judges_alike(tmp_path / "run", tmp_path / "export")


def test_an_export_judges_like_its_run(run, tmp_path):
    assert_export_judges_alike(run, tmp_path / "export")


def assert_export_judges_alike(run, folder):
    export(run, folder)
    pair = "Never eat fish.", "Bob skips fish."
    assert Judge(folder)(*pair) == Judge(run)(*pair)
