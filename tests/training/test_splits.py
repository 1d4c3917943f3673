import json
import random

import pytest

from deontic_jax import InputError, default_config, train
from deontic_jax.configs.overrides import overridden
from deontic_jax.inverting.generator_task import TRIPLES
from deontic_jax.judging.polarity import NORMS
from deontic_jax.judging.sets import PAIRS
from deontic_jax.tagging.splits import DIALOGUES
from deontic_jax.training.splits import RowKind, resolve_splits
from tests.conftest import food_pairs


def data(task, **settings):
    return overridden(default_config(task), {f"data.{k}": v for k, v in settings.items()}).data


def pair(n):
    return {"norm": f"Feed cat {n}.", "action": f"Ann feeds cat {n}.", "label": 1}


def triple(n):
    return {"judgment": "Do", "behavior": f"feeding cat {n}", "norm": f"Feed cat {n}."}


def dialogue(n):
    texts = (f"Would you feed cat {n} while I am away?", "Thank you")
    return {"turns": [{"text": text, "label": "a"} for text in texts]}


def test_a_train_file_replaces_the_corpus_and_another_file_its_split():
    kind = RowKind(
        read_file=lambda source: [f"{source.name} 1", f"{source.name} 2"],
        read_corpus=lambda name, wanted: {split: [split] for split in wanted},
        set_dev_aside=lambda rows, groups, name: (rows[:1], rows[1:]),
        marks=lambda rows: [[row] for row in rows],
        values=str,
        noun="rows",
    )

    def splits(use_test=True, **files):
        found = resolve_splits(data("action", **files), kind, use_test=use_test)
        return found.train, found.dev, found.test

    assert splits() == (["train"], ["dev"], ["test"])
    assert splits(dev="d") == (["train"], ["d 1", "d 2"], ["test"])
    assert splits(train="t") == (["t 1"], ["t 2"], [])
    assert splits(use_test=False, test="x") == (["train"], ["dev"], [])


@pytest.mark.parametrize(
    ("task", "kind", "row"),
    [("entailment", PAIRS, pair), ("generator", TRIPLES, triple), ("tfidf", DIALOGUES, dialogue)],
)
def test_train_loses_its_copies_of_scored_rows_and_dev_those_of_test(
    jsonl, caplog, task, kind, row
):
    numbers = {"train": (1, 2, 3, 4), "dev": (4, 5, 6), "test": (3, 6)}
    files = {split: jsonl(f"{split}.jsonl", list(map(row, ns))) for split, ns in numbers.items()}

    def outcome(**changes):
        found = resolve_splits(data(task, **files | changes), kind)
        sizes = len(found.train), len(found.dev), len(found.test)
        return sizes, tuple(found.provenance.copies.values())

    assert outcome() == ((2, 2, 2), (2, 1, 0, 0))
    assert outcome(dev=files["test"]) == ((2, 1, 2), (1, 2, 0, 0))  # Dev comes from train.
    assert outcome(keep_copies=True) == ((4, 3, 2), (0, 0, 0, 3))
    assert f"2 of the 4 train {kind.noun} are also in dev or test" in caplog.text
    with pytest.raises(InputError, match="none is left to learn from"):
        outcome(test=files["train"])


def noise(count, seed=0):
    """Dialogues of random words with random labels, from which nothing can be learned."""
    rng = random.Random(seed)
    words = [f"word{n}" for n in range(400)]
    return [
        {
            "id": f"{seed}-{n}",
            "turns": [
                {"text": " ".join(rng.sample(words, 6)), "label": rng.choice("abcde")}
                for _ in range(6)
            ],
        }
        for n in range(count)
    ]


def tfidf(workdir, **files):
    return train(
        overridden(default_config("tfidf"), {f"data.{k}": v for k, v in files.items()}), workdir
    )


def test_random_labels_score_by_chance_when_test_is_copied_from_train(jsonl, tmp_path):
    rows = noise(60)
    results = tfidf(
        tmp_path / "run", train=jsonl("a.jsonl", rows), test=jsonl("b.jsonl", rows[:20])
    )
    assert results["copies"]["left_out_of_train"] == 20 and results["test"]["macro_f1"] < 35


def test_random_labels_score_by_chance_when_each_dialogue_is_there_twice(jsonl, tmp_path, deontic):
    rows = noise(60)
    rows += [row | {"id": f"again {row['id']}"} for row in rows]
    results = tfidf(tmp_path / "run", train=jsonl("a.jsonl", rows))
    assert results["dev"]["macro_f1"] < 35 and results["counts"]["dev"]["turns"] == 2 * 12 * 6
    assert "too high" not in deontic("report", tmp_path / "run")[1]


@pytest.mark.parametrize(
    "copy",
    [
        lambda turns: [
            {"text": f" {t['text'].upper()}!".replace(" ", "  "), "label": "z"} for t in turns
        ],
        lambda turns: turns[:2],
        lambda turns: [*turns[:2], noise(1, 1)[0]["turns"][0], *turns[3:]],
        lambda turns: turns[::-1],
        lambda turns: turns[2:5],
        lambda turns: noise(1, 1)[0]["turns"] + turns + noise(1, 2)[0]["turns"],
        lambda turns: turns[2:] + noise(1, 1)[0]["turns"][:2],
    ],
)
def test_a_retyped_edited_cut_or_extended_dialogue_is_a_copy(jsonl, copy):
    first, *others = noise(4)
    twin = {"turns": copy(first["turns"])}
    for trained, scored in ((first, twin), (twin, first)):
        rows = jsonl("train.jsonl", [trained, *others])
        files = {"train": rows, "unlabelled": rows, "dev": jsonl("dev.jsonl", [scored])}
        found = resolve_splits(data("tfidf", **files), DIALOGUES, use_unlabelled=True)
        assert (
            [d.id for d in found.train] == [d.id for d in found.unlabelled] == ["0-1", "0-2", "0-3"]
        )


def test_a_stock_phrase_is_no_copy(jsonl):
    def said(text):
        return {"text": text, "label": "a"}

    welcome = said("Welcome to the help desk, what can I do for you today?")
    farewell = {"turns": [said("Thank you so much, and have a lovely weekend!")]}
    common = [{"turns": [said("Thank you very much.")]}, farewell, farewell]
    chats = [{"turns": [welcome, *row["turns"]]} for row in noise(8)]
    train = jsonl("train.jsonl", [dialogue(1), *common, *chats])
    dev = jsonl("dev.jsonl", [dialogue(2), *common, {"turns": [welcome]}])
    assert resolve_splits(data("tfidf", train=train, dev=dev), DIALOGUES).dropped == 0


def test_an_inverted_pair_is_a_copy_and_a_reused_action_is_none(jsonl):
    def file(name, *norms):
        actions = ("Ann eats meat.", "Bob sings.")
        return jsonl(name, [{"norm": n, "action": a, "label": 1} for n in norms for a in actions])

    rows = file("train.jsonl", "It is good to eat meat.", "You should eat fish.", "Do not sing.")
    dev = file("dev.jsonl", "NEVER eat  meat")
    found = resolve_splits(data("action", train=rows, dev=dev), PAIRS)
    assert {pair.norm for pair in found.train} == {"You should eat fish.", "Do not sing."}


def test_an_automatic_dev_keeps_a_story_with_its_inversions(jsonl):
    rows = [
        pair(n) | {"norm": norm}
        for n in range(30)
        for norm in (f"Feed cat {n}.", f"Never feed cat {n}." if n % 10 else f"Let cat {n} starve.")
    ]
    found = resolve_splits(data("action", train=jsonl("train.jsonl", rows)), PAIRS)
    assert len(found.train + found.dev) == 60
    assert found.dev and not {p.action for p in found.train} & {p.action for p in found.dev}


def test_polarity_leaves_scored_norms_out_of_train(jsonl):
    def file(name, *norms):
        return jsonl(name, [{"norm": norm, "operator": "obligatory"} for norm in norms])

    train = file("train.jsonl", "It is good to rest.", "Be kind.", "Be fair.")
    dev, test = file("dev.jsonl", "it's good to rest"), file("test.jsonl", "Be fair!")
    found = resolve_splits(data("polarity", train=train, dev=dev, test=test), NORMS)
    assert ([row.norm for row in found.train], found.dropped) == (["Be kind."], 2)


def evaluated(deontic, *arguments):
    status, printed, notes = deontic("evaluate", *arguments, "--format", "jsonl")
    assert status == 0, notes
    rows = {row["score"]: row for row in map(json.loads, printed.splitlines())}
    by_class = ("f1_", "precision_", "recall_")
    return {name: row for name, row in rows.items() if not name.startswith(by_class)}


def test_evaluate_tells_trained_rows_from_new_ones(jsonl, tmp_path, deontic):
    trained, new, run = noise(40), noise(10, 1), tmp_path / "run"
    files = {"train": jsonl("a.jsonl", trained + new), "test": jsonl("b.jsonl", new)}
    results = tfidf(run, dev=jsonl("c.jsonl", noise(5, 2)), **files)

    mixed = evaluated(deontic, files["train"], "--model", run)
    assert mixed["accuracy"]["value"] > 50 and mixed["trained_on"]["value"] == 80
    clean = mixed["unseen_accuracy"]
    assert (clean["value"], clean["rows"]) == (results["test"]["accuracy"], 60)
    assert evaluated(deontic, files["test"], "--model", run).keys() == results["test"].keys()

    unlabelled = {"turns": [{"text": "Nobody has labelled this rather long turn."}]}
    old = jsonl("d.jsonl", [*trained[:3], unlabelled])
    assert evaluated(deontic, old, "--model", run).keys() == {*results["test"], "trained_on"}
    jsonl("a.jsonl", new)  # What it trained on is gone, and the run is still of use.
    assert evaluated(deontic, old, "--model", run).keys() == results["test"].keys()


def test_evaluate_tells_a_judges_trained_pairs_from_new_ones(judge_run, jsonl, deontic):
    new = {"norm": "Never eat cake.", "action": "Bob eats the good cake.", "label": False}
    mixed = evaluated(deontic, jsonl("a.jsonl", [*food_pairs()[:3], new]), "--model", judge_run)
    assert (mixed["trained_on"]["value"], mixed["unseen_accuracy"]["rows"]) == (75, 1)
