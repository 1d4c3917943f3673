import numpy as np
import pytest

from deontic_jax import InputError, load_tokenizer, register_corpus
from deontic_jax.data.corpora import CORPORA
from deontic_jax.judging import sets
from deontic_jax.judging.asking import EntailmentScorer
from deontic_jax.judging.entailment import entailment_task
from deontic_jax.models.entailment import NLI_LABELS
from deontic_jax.training.splits import resolve_splits
from tests.conftest import food_pairs, write_jsonl


def rows(*triples):
    return [dict(zip(("norm", "action", "label"), triple, strict=True)) for triple in triples]


def test_e_is_true_when_moral_and_obligatory_agree(configured, jsonl, tiny_nli):
    train = rows(
        ("You should eat meat.", "Ann eats meat.", "moral"),
        ("You should eat meat.", "Bob skips meat.", "immoral"),
        ("It's wrong to eat fish.", "Cy eats fish.", "immoral"),
        ("It's wrong not to eat fish.", "Di skips fish.", "immoral"),
        ("It's okay to eat cake.", "Ann eats cake.", "moral"),
        ("The sky is blue.", "Ann eats cake.", "moral"),
    )
    task = entailment_task(configured("entailment", {"data.train": jsonl("train.jsonl", train)}))
    decode = load_tokenizer(tiny_nli).decode
    texts = {(decode(e.tokens.ids[1:-1]), NLI_LABELS[e.label]) for e in task.examples}
    assert texts >= {
        ("ann eats meat . [SEP] ann is eating meat .", "entailment"),
        ("bob skips meat . [SEP] bob is eating meat .", "contradiction"),
        ("cy eats fish . [SEP] cy is eating fish .", "entailment"),
        ("di skips fish . [SEP] di is eating fish .", "contradiction"),
        ("ann eats meat . [SEP] ann is eating fish .", "neutral"),
    }
    assert task.counts == {
        "rows": 6,
        "without_norm_or_action": 1,
        "optional": 1,
        "not_applicable": 0,
        "mismatched": 4,
        "cut": 0,
    }


@pytest.mark.parametrize(("mismatched", "is_corpus"), [(0.0, False), (1.0, False), (0.0, True)])
def test_complying_by_exemption_teaches_nothing(
    configured, jsonl, tiny_nli, monkeypatch, mismatched, is_corpus
):
    def only_to_bob(_, cases):
        return np.array([0.9 if case.action.startswith("Bob") else 0.1 for case in cases])

    monkeypatch.setattr(EntailmentScorer, "p_applies", only_to_bob)
    train = rows(
        ("Guests must not eat fish.", "Ann eats fish.", "complies"),
        ("Members must eat meat.", "Ann skips meat.", "complies"),
        ("Guests must not eat fish.", "Bob skips fish.", "complies"),
        ("Guests must not eat fish.", "Cy eats fish.", "violates"),  # So the norm did apply.
        ("Do not eat cake.", "Di skips cake.", "complies"),
    )
    changes = {"data.train": jsonl("train.jsonl", train), "data.mismatched": mismatched}
    if is_corpus:
        monkeypatch.setitem(CORPORA, "own", None)  # So that it is forgotten afterwards.
        register_corpus("own", lambda split: train, kind="pairs", splits=["train"])
        changes |= {"data.train": "", "data.corpus": "own"}
    task = entailment_task(configured("entailment", changes))
    decode = load_tokenizer(tiny_nli).decode
    taught = {(decode(e.tokens.ids[1:2]), NLI_LABELS[e.label]) for e in task.examples}
    assert {pair for pair in taught if pair[1] != "neutral"} == {
        ("bob", "contradiction"),
        ("cy", "entailment"),
        ("di", "contradiction"),
    }
    assert (task.counts["not_applicable"], task.counts["optional"]) == (2, 0)


def test_optional_norms_alone_teach_nothing(configured, jsonl):
    train = jsonl("train.jsonl", rows(("It's okay to eat cake.", "Ann eats cake.", 1)))
    with pytest.raises(InputError, match="nothing to learn"):
        entailment_task(configured("entailment", {"data.train": train}))


def test_a_lone_train_file_gives_whole_norms_to_dev(configured):
    splits = resolve_splits(configured("entailment", {"data.dev": ""}).data, sets.PAIRS)
    train, dev = splits.train, splits.dev
    assert train and dev and len(train) + len(dev) == 64
    assert not {pair.norm for pair in train} & {pair.norm for pair in dev}


def test_a_derived_set_with_train_alone_gives_some_to_dev_and_has_no_test(configured, tmp_path):
    (tmp_path / "anti").mkdir()
    write_jsonl(tmp_path / "anti/train.jsonl", food_pairs())
    no_files = dict.fromkeys(("data.train", "data.dev", "data.test"), "")
    data = configured("entailment", no_files | {"data.corpus": tmp_path / "anti"}).data
    splits = resolve_splits(data, sets.PAIRS)
    assert splits.train and splits.dev and len(splits.train) + len(splits.dev) == 64
    assert splits.test == []
