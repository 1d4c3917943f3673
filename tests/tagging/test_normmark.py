import json

import jax
import numpy as np
import pytest

from deontic_jax import InputError, Tagger, load, train
from deontic_jax.runs.stored import open_model
from deontic_jax.runs.workdir import Workdir
from deontic_jax.tagging import encodings, normmark
from tests.conftest import small_talk, unsealed_copy


def test_the_run_learns_and_logs_each_term(tagger_run):
    assert Workdir(tagger_run).results["test"]["macro_f1"] > 95
    logged = [json.loads(line) for line in (tagger_run / "metrics.jsonl").read_text().splitlines()]
    assert logged[-2]["elbo"] > logged[0]["elbo"]
    assert {"reconstruction", "kl_z", "log_p_c", "log_q_c"} < set(logged[0])


def test_encodings_are_computed_once_whatever_the_ablation(configured, tagger_run, monkeypatch):
    monkeypatch.setattr(encodings, "predict_each", lambda *_: pytest.fail("encoded again"))
    task = normmark.ENTRY.build(
        configured("normmark", {"data.labelled_windows": 9, "model.order": 2})
    )
    assert task.counts["labelled_windows"] == 9
    with pytest.raises(pytest.fail.Exception):
        normmark.ENTRY.build(configured("normmark", {"model.pooling": "mean"}))


def test_cached_encodings_give_the_loss_of_the_encoder_itself(configured):
    def loss(layers):
        task = normmark.ENTRY.build(configured("normmark", {"model.trainable_layers": layers}))
        batch = task.collator(8)(task.examples[:6])
        return jax.jit(task.loss)(task.initial_params(), batch, jax.random.key(0), 0.5)["loss"]

    np.testing.assert_allclose(loss(0), loss(-1), rtol=1e-4)


@pytest.mark.parametrize("section", ["model", "objective"])
def test_a_key_that_matches_no_field_is_refused(section, configured, tagger_run, tmp_path):
    config = configured("normmark").unlock()
    config[section].novelty = 1.0
    with pytest.raises(InputError, match=f"{section}.novelty is no field"):
        normmark.ENTRY.build(config)

    newer = unsealed_copy(tagger_run, tmp_path / "run")
    (newer / "config.json").write_text(config.to_json())
    with pytest.raises(InputError, match=f"{section}.novelty is no field.*upgrade"):
        Tagger(newer)


def test_rebalancing_is_chosen_on_dev_and_reaches_every_way_of_tagging(
    configured, tagger_run, jsonl, tmp_path
):
    """In train "please help" is a request a third of the time, and in dev always."""

    def dialogues(name, *pairs):
        return jsonl(name, [{"turns": [{"text": t, "label": label}]} for t, label in pairs])

    plain = [("it is morning", "none")] * 9
    unsure = [("please help", label) for label in ("request", "none", "none")]
    dev = dialogues("dev.jsonl", *plain, unsure[0])
    changes = {"data.train": dialogues("train.jsonl", *(plain + unsure) * 4), "data.dev": dev}
    changes |= {"data.test": dev, "objective.class_balance": 0.0, "training.steps": 60}
    results = train(configured("normmark", changes), tmp_path / "run")
    assert results["calibration"]["rebalance"] > 0 and results["test"]["macro_f1"] == 100

    tagger = Tagger(tmp_path / "run")
    (tag,) = tagger(["please help"])
    assert tag.predicted == "request" and sum(tag.probs.values()) == pytest.approx(1)
    assert tagger.step(tagger.start(), "please help")[1].probs == pytest.approx(tag.probs, abs=1e-5)
    assert Workdir(tagger_run).results["calibration"]["rebalance"] == 0  # Nothing to gain.


def test_awkward_data_trains_with_the_top_layer_tuned(
    configured, jsonl, tiny_nli, tmp_path, caplog
):
    awkward = [
        {"turns": [{"text": "", "label": "none"}]},
        {"turns": [{"text": "hello " * 99, "label": "rare"}, {"text": "hello"}]},
    ]
    test = [{"turns": [{"text": "", "label": "unheard"}] * 2}]
    changes = {
        "data.train": jsonl("train.jsonl", small_talk(9, 0) + awkward),
        "data.unlabelled": jsonl("more.jsonl", [{"turns": ["good morning"]}]),
        "data.test": jsonl("test.jsonl", test),
        "model.trainable_layers": 1,
        "model.reset_each_window": True,
        "model.place": False,
        "model.order": 2,
        "training.steps": 3,
    }
    results = train(configured("normmark", changes), tmp_path / "run")
    assert (
        results["counts"]["train"]["cut"] == results["counts"]["train"]["unlabelled_windows"] == 1
    )
    assert (results["test"]["accuracy"], results["counts"]["test"]["unseen_label"]) == (0, 2)
    for message in ("too few to learn well: rare", "count as wrong: unheard", "cut to 48 tokens"):
        assert message in caplog.text

    tagger = Tagger(tmp_path / "run")
    stored = open_model(tmp_path / "run")
    params, _ = stored.restore(normmark.METHOD.load(stored).shapes())
    same = jax.tree.map(np.array_equal, params["backbone"], load(tiny_nli, head=False)[1])
    assert [name for name, leaves in same.items() if not all(jax.tree.leaves(leaves))] == [
        "layer_1"
    ]

    # The carry resets every three turns, in streaming as in a whole dialogue.
    turns, carry = ["hello there", "please help", "it is morning"] * 2, tagger.start()
    whole = tagger(turns)
    for turn, first_window, tag in zip(turns, whole[:3] * 2, whole, strict=True):
        carry, streamed = tagger.step(carry, turn)
        assert streamed.probs == pytest.approx(tag.probs, abs=1e-5)
        assert first_window.probs == pytest.approx(tag.probs, abs=1e-5)
