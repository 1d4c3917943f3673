import types

import jax
import numpy as np
import pytest
from scipy.special import log_softmax

from deontic_jax.api.tasks import default_config
from deontic_jax.data import rules_of_thumb
from deontic_jax.errors import InputError
from deontic_jax.inverting.generator_task import TRIPLES, GeneratorTask, from_corpus, from_file
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.training.splits import resolve_splits


def rule(norm, **changes):
    row = {"norm": norm, "judgment": "It's good", "behavior": "doing so", "agreement": 3}
    return row | {"bad": False, "categories": ["advice", "social-norms"]} | changes


@pytest.fixture
def corpora(monkeypatch):
    """Rows by (corpus, split), in place of the published ones."""
    rows = {}
    monkeypatch.setattr(rules_of_thumb, "load_corpus", lambda *key: rows.get(key, []))
    present = types.SimpleNamespace(is_obtainable=lambda split: True)
    monkeypatch.setattr(rules_of_thumb, "CORPORA", {"social_chemistry/moral_stories": present})
    return rows


def every_triple():
    return sorted(triple for split in from_corpus().values() for triple in split)


def test_the_papers_filter_keeps_one_row_a_norm_and_none_that_is_scored_on(corpora):
    corpora["social_chemistry", "train"] = [
        rule("It's good to oil hinges."),
        rule("it is good to oil hinges"),
        rule("Disputed.", agreement=2),
        rule("Unrated.", agreement=None),
        rule("Confusing.", bad=True),
        rule("Advice.", categories=["advice"]),
        rule("Unjudged.", judgment=""),
        rule("It's good to label jars."),
        rule("It's good to fold maps."),
    ]
    corpora["moral_stories", "dev"] = [{"norm": "It’s good to label jars"}]
    corpora["moral_stories", "test"] = [{"norm": "IT IS GOOD TO FOLD MAPS!"}]
    assert [triple.norm for triple in every_triple()] == ["It's good to oil hinges."]


def test_prohibitions_are_recovered_only_where_parser_and_annotator_agree(corpora):
    behaviors = {
        "It's rude to hide the remote.": "hiding the remote control",
        "It's wrong not to water ferns.": "not watering ferns.",
        "It's wrong not to dust shelves.": "dusting shelves",
        "You should wind clocks.": "not winding clocks",
        "The sky is blue.": "being blue",
        "It's rude to bend spoons.": "bending spoons",
    }
    corpora["social_chemistry/moral_stories", "train"] = [
        {"norm": norm, "behavior": behavior, "polarity": -1} for norm, behavior in behaviors.items()
    ]
    corpora["moral_stories", "train"] = [{"norm": norm} for norm in list(behaviors)[:-1]]
    assert [triple[:2] for triple in every_triple()] == [
        ("It's rude", "hiding the remote control"),
        ("It's wrong", "not watering ferns."),
    ]


def test_the_split_is_80_10_10_and_no_norm_moves_when_others_come(corpora):
    corpora["social_chemistry", "train"] = [rule(f"Norm {i}") for i in range(3000)]
    whole = from_corpus()
    assert [len(rows) / 3000 for rows in whole.values()] == pytest.approx([0.8, 0.1, 0.1], abs=0.02)
    corpora["social_chemistry", "train"] = corpora["social_chemistry", "train"][::-3]
    assert all(set(rows) < set(whole[split]) for split, rows in from_corpus().items())


def test_bare_norms_are_parsed_with_their_negation(write_csv, caplog):
    norms = ["It's rude to hum.", "It's wrong not to water ferns.", "The sky is blue."]
    assert from_file(write_csv([[norm] for norm in norms], ["norm"])) == [
        ("It's rude", "humming", norms[0]),
        ("It's wrong", "not watering ferns", norms[1]),
    ]
    assert "1 row(s) state no norm" in caplog.text


@pytest.mark.parametrize(
    "row, message",
    [
        (("It's rude", "", "It's rude to hum."), r"norms.csv, row \d: it has no behavior"),
        (("It's rude", "humming", ""), "it has no norm"),
        (("", "", "The sky is blue."), "no row with a norm that can be read"),
    ],
)
def test_faulty_files_are_refused(write_csv, row, message):
    with pytest.raises(InputError, match=message):
        from_file(write_csv([row]))


@pytest.mark.parametrize("size", [2, 200])
def test_a_lone_train_file_gives_up_whole_norms_for_dev(write_csv, size):
    data = default_config("generator").data
    data.train = write_csv([(j, "b", f"Norm {i}") for i in range(size) for j in ("good", "fine")])
    splits = resolve_splits(data, TRIPLES)
    train, dev = ({triple.norm for triple in rows} for rows in (splits.train, splits.dev))
    assert dev and len(train) >= len(dev) and not train & dev
    assert len(splits.train + splits.dev + splits.test) == 2 * size


@pytest.mark.parametrize("name", ["t5", "bart"])
def test_the_packed_loss_is_the_padded_loss(tiny_config, write_csv, triples, name):
    rows = [*triples[:5], ("good", "helping", triples[2][2]), (*triples[2][:2], "help")]
    config = tiny_config(name, {"data.train": write_csv(rows)})
    task = GeneratorTask(config)
    model, params = load_pretrained(config.model.pretrained)
    batch = task.collator(len(rows) + 3)(task.examples)
    assert len(batch.input_ids) < len(rows)
    total, weight = jax.jit(task.loss)(params, batch, jax.random.key(0), 0.0)["loss"]

    tokenizer = Tokenizer.load(config.model.pretrained)
    sources = tokenizer([f"{judgment} | {behavior}" for judgment, behavior, _ in rows])
    ids, mask, _ = tokenizer([norm for *_, norm in rows]).values()
    logits = jax.jit(model.apply)({"params": params}, **sources, target_ids=ids, target_mask=mask)
    log_probs = np.take_along_axis(log_softmax(np.asarray(logits), -1), ids[..., None], -1)[..., 0]
    assert weight == mask.sum()
    assert total == pytest.approx(-(log_probs * mask).sum(), rel=1e-5)


def test_rows_that_would_lose_words_are_left_out_and_counted(tiny_config, write_csv, triples):
    faulty = [("good", "helping {}", "help {}"), ("good", "helping", "help " * 60)]
    task = GeneratorTask(tiny_config("t5", {"data.train": write_csv(triples[:3] + faulty)}))
    assert len(task.examples) == 3
    assert task.counts == {"rows": 5, "too_long": 1, "unspellable": 1}
    with pytest.raises(InputError, match="nothing to learn"):
        GeneratorTask(tiny_config("t5", {"data.train": write_csv(faulty)}))


def test_an_encoder_is_refused(tiny_config):
    with pytest.raises(InputError, match="is a classifier, which cannot write"):
        GeneratorTask(tiny_config("bert"))


def test_a_wholly_frozen_generator_is_refused(tiny_config):
    with pytest.raises(InputError, match="model.trainable_layers"):
        GeneratorTask(tiny_config("t5", {"model.trainable_layers": 0}))
