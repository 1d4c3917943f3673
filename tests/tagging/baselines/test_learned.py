import json
from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from deontic_jax import InputError, Tagger, load, train
from deontic_jax.api.tasks import entry
from deontic_jax.api.training import dry_run
from deontic_jax.data.dialogues import Turn, read_dialogues
from deontic_jax.runs.workdir import Workdir
from deontic_jax.tagging.baselines.setfit import contrastive_loss, draw_triples
from deontic_jax.tagging.task import TaggingTask
from deontic_jax.tagging.terms import terms_of
from deontic_jax.tagging.windows import turns_of

LEARNED = ["tfidf", "probe", "selftrained", "lstm", "bert", "wsvae", "setfit"]
BRIEF = {"training.steps": 40, "training.eval_every": 20}


@pytest.fixture(scope="module")
def run_of(configured, tmp_path_factory):
    folder = tmp_path_factory.mktemp("baselines")

    def run(task):
        rate = {"optimizer.encoder_learning_rate": 3e-3} if task == "setfit" else {}
        train(configured(task, BRIEF | rate), folder / task)
        return folder / task

    return run


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("task", LEARNED)
def test_each_learns_and_tags_as_it_was_tested(task, run_of, deontic):
    run = Workdir(run_of(task))
    assert run.results["test"]["macro_f1"] > 95
    assert (run.results["steps"] == 0) == (task in ("tfidf", "probe", "selftrained"))

    code, out, _ = deontic("tag", run.config.data.test, "--model", run, "--format", "jsonl")
    tagged = [turn for dialogue in lines(out) for turn in dialogue["turns"]]
    tested = lines((run.path / "predictions.jsonl").read_text())
    assert code == 0
    for ours, theirs in zip(tagged, tested, strict=True):
        assert ours["probs"] == pytest.approx(theirs["probs"], abs=1e-4)


def test_all_get_the_same_labelled_turns_and_class_weights(configured):
    def given(task, seed=3):
        config = configured(task, {"data.labelled_windows": 9, "seed": seed})
        data = entry(task).build(config).data
        return [window.turns for window in data.labelled], data.class_weights.tolist()

    assert all(given(task) == given("normmark") for task in LEARNED)
    assert given("tfidf", seed=4) != given("tfidf")


@pytest.mark.parametrize("task", ["probe", "bert"])
def test_only_the_previous_turn_tells_an_answer_from_a_remark(task, configured, jsonl, tmp_path):
    """Two classes, in windows of one turn, so the context always lies outside the window."""
    rng, dialogues = np.random.default_rng(0), []
    for _ in range(24):
        texts = ["it is good", *rng.choice(["please help", "it is good"], 5)]
        asked = [False] + [text == "please help" for text in texts[:-1]]
        turns = [
            {"text": t, "label": "answer" if a else "none"}
            for t, a in zip(texts, asked, strict=True)
        ]
        dialogues.append({"turns": turns})
    dialogues.append({"turns": [{"text": "please help", "label": "none"}]})
    data = dict.fromkeys(("data.train", "data.dev", "data.test"), jsonl("d.jsonl", dialogues * 2))
    changes = BRIEF | data | {"data.window": 1, "model.trainable_layers": 0, "model.place": False}

    def accuracy(previous):
        config = configured(task, changes | {"model.previous_turn": previous})
        results = train(config, tmp_path / str(previous))
        assert results["dev"] == results["test"]
        return results["test"]["accuracy"]

    assert accuracy(True) == 100
    assert accuracy(False) < 80


def test_tfidf_gives_the_probabilities_of_a_scikit_learn_pipeline(configured, tmp_path):
    config = configured(
        "tfidf", {"model.speakers": False, "model.place": False, "objective.class_balance": 1.0}
    )
    results = train(config, tmp_path)
    strength, temperature = results["findings"]["C"], results["calibration"]["temperature"]
    turns = turns_of(list(read_dialogues(config.data.train)))
    vectorizer = TfidfVectorizer(analyzer=terms_of, sublinear_tf=True)
    regression = LogisticRegression(C=strength, class_weight="balanced").fit(
        vectorizer.fit_transform([turn.text for turn in turns]), [turn.label for turn in turns]
    )
    texts = ["please pass the cake", "", "你好"]
    ours = [list(tag.probs.values()) for tag in Tagger(tmp_path)(texts)]
    logits = regression.decision_function(vectorizer.transform(texts))
    np.testing.assert_allclose(ours, jax.nn.softmax(logits / temperature), atol=4e-3)
    assert Tagger(tmp_path)([]) == []


def test_a_tiny_dev_set_does_not_decide_alone(configured, jsonl, tmp_path):
    """Train's labels are noise, but its two dev turns happen to be learnt by heart."""
    rng = np.random.default_rng(0)
    turns = [{"text": f"w{n}", "label": rng.choice(["a", "b"])} for n in range(200)]
    turns.append({"text": "once", "label": "c"})
    files = {"data.train": jsonl("train.jsonl", [{"turns": [turn]} for turn in turns])}
    files["data.dev"] = jsonl("dev.jsonl", [{"turns": turns[:2]}])
    train(configured("tfidf", files | {"data.test": ""}), tmp_path / "run")
    tags = Tagger(tmp_path / "run").dialogues([[f"w{n}"] for n in range(200, 300)])
    assert np.mean([max(tag.probs.values()) for [tag] in tags]) < 0.6


@pytest.mark.parametrize("task", ["tfidf", "probe"])
def test_the_place_alone_can_tell_labels_apart(task, configured, jsonl, tmp_path):
    turns = [{"text": "hello", "label": "early" if i < 4 else "late"} for i in range(9)]
    path = jsonl("d.jsonl", [{"turns": turns}] * 4)
    data = dict.fromkeys(("data.train", "data.dev", "data.test"), path)
    for place, accuracy in ((True, 100), (False, 55.56)):
        results = train(configured(task, data | {"model.place": place}), tmp_path / str(place))
        assert results["test"]["accuracy"] == accuracy


def test_mandarin_is_read_by_character():
    assert {"谢", "谢 谢", "你 ok", "ok", "！ </s>"} <= set(terms_of("谢谢你OK！"))


def test_the_contrastive_loss_of_known_angles():
    triples = jnp.array([[[1, 0], [2, 0], [0, 3]], [[1, 0], [0, 1], [1, 1]], [[0, 0]] * 3], float)
    np.testing.assert_allclose(contrastive_loss(triples), [0, (1 + 0.5) / 2, 0.5], atol=1e-6)
    assert np.isfinite(jax.grad(lambda x: contrastive_loss(x).sum())(triples)).all()


def test_setfit_draws_pairs_within_and_between_classes():
    turns = [
        Turn(f"{label}{i}", label) for label, n in (("a", 8), ("b", 2), ("c", 1)) for i in range(n)
    ]
    triples = draw_triples(turns, {"a": 1, "b": 4, "c": 8}, 900, seed=0)
    for anchor, same, other in triples:
        assert anchor[0] == same[0] != other[0] and (anchor != same or anchor == "c0")
    assert Counter(t.anchor[0] for t in triples) == pytest.approx(dict.fromkeys("abc", 300), abs=50)


def test_setfit_tunes_its_encoder_and_exports_it(run_of, deontic, tiny_nli, tmp_path):
    run = run_of("setfit")
    losses = [row["loss"] for row in lines((run / "metrics.jsonl").read_text()) if "loss" in row]
    assert losses[-1] < losses[0] / 2
    assert deontic("export", run, "--output", tmp_path / "out")[0] == 0
    tuned, pretrained = (load(name, head=False)[1] for name in (tmp_path / "out", tiny_nli))
    assert not all(jax.tree.leaves(jax.tree.map(np.array_equal, tuned, pretrained)))
    assert Tagger(tmp_path / "out")(["please help"]) == Tagger(run)(["please help"])


def test_setfit_resumes_to_the_same_regression(run_of, configured, tmp_path, monkeypatch):
    config = configured("setfit", BRIEF | {"optimizer.encoder_learning_rate": 3e-3})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(TaggingTask, "validate", lambda *_: 1 / 0)
        train(config, tmp_path)
    train(config, tmp_path)
    ours, left_alone = (run / "predictions.jsonl" for run in (tmp_path, run_of("setfit")))
    assert ours.read_text() == left_alone.read_text()


def test_the_window_predictor_learns_from_labelled_windows_alone(run_of, configured):
    logged = [
        row for row in lines((run_of("wsvae") / "metrics.jsonl").read_text()) if "loss" in row
    ]
    assert logged[-1]["window"] < logged[0]["window"]

    task = entry("wsvae").build(configured("wsvae", {"data.labelled_windows": 9}))
    batch = task.collator(8)(task.data.labelled[:3] + task.data.unlabelled[:4])
    terms = jax.jit(task.loss)(task.initial_params(), batch, jax.random.key(0), 0.5)
    assert terms["window"].weight == 3


def test_what_only_normmark_can_do_is_refused_by_name(run_of, deontic, tmp_path):
    run = run_of("tfidf")
    for command in (("tag", "--transitions"), ("tag", "--sample", "none")):
        code, _, err = deontic(*command, "--model", run)
        assert code == 2 and "comes from the tfidf task" in err
    assert "nothing to export" in deontic("export", run, "--output", tmp_path / "out")[2]
    with pytest.raises(InputError, match="are NormMark's"):
        load(run)


@pytest.mark.parametrize("task", LEARNED)
def test_a_dry_run_plans_each(task, configured):
    plan = dry_run(configured(task), None, 2)
    assert (
        (plan["trainable"] > 0)
        == (plan["steps"] > 0)
        == (task not in ("tfidf", "probe", "selftrained"))
    )


def test_test_can_be_left_unread(configured, deontic, tmp_path):
    results = train(configured("tfidf", {"data.use_test": False, "data.test": "absent"}), tmp_path)
    assert results["test"] is None and results["dev"]["accuracy"] == 100
    assert deontic("report", tmp_path)[0] == 0
    assert ",100.0," in (tmp_path / "report/scores.csv").read_text()


def test_a_mistyped_label_for_no_norm_is_refused(configured, tmp_path):
    with pytest.raises(InputError, match="data.no_norm is 'nome'"):
        train(configured("wsvae", {"data.no_norm": "nome"}), tmp_path / "run")
