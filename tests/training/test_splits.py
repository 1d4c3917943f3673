import pytest

from deontic_jax import default_config
from deontic_jax.configs.overrides import overridden
from deontic_jax.inverting.generator_task import TRIPLES
from deontic_jax.judging.polarity import NORMS
from deontic_jax.judging.sets import PAIRS
from deontic_jax.tagging.splits import DIALOGUES
from deontic_jax.training.splits import RowKind, resolve_splits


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
        set_dev_aside=lambda rows, name: (rows[:1], rows[1:]),
        identity=str,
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
def test_copies_of_scored_rows_are_counted_and_kept(jsonl, caplog, task, kind, row):
    numbers = {"train": (1, 2, 3), "dev": (4, 5), "test": (3, 6)}
    files = {split: jsonl(f"{split}.jsonl", list(map(row, ns))) for split, ns in numbers.items()}
    assert len(resolve_splits(data(task, **files), kind).train) == 3
    assert [message.split(",")[0] for message in caplog.messages] == [
        f"1 of the 2 test {kind.noun} are also in train"
    ]
    resolve_splits(data(task, **files | {"dev": files["train"]}), kind)
    assert f"3 of the 3 dev {kind.noun} are also in train" in caplog.text


def test_a_stock_phrase_is_no_copy(jsonl, caplog):
    thanks = {"turns": [{"text": "Thank you very much.", "label": "a"}]}
    train, dev = (jsonl(f"{n}.jsonl", [dialogue(n), thanks]) for n in (1, 2))
    resolve_splits(data("tfidf", train=train, dev=dev), DIALOGUES)
    assert not caplog.messages


def test_polarity_leaves_scored_norms_out_of_train(jsonl):
    def file(name, *norms):
        return jsonl(name, [{"norm": norm, "operator": "obligatory"} for norm in norms])

    train = file("train.jsonl", "It is good to rest.", "Be kind.", "Be fair.")
    dev, test = file("dev.jsonl", "it's good to rest"), file("test.jsonl", "Be fair!")
    found = resolve_splits(data("polarity", train=train, dev=dev, test=test), NORMS)
    assert ([row.norm for row in found.train], found.dropped) == (["Be kind."], 2)
