import logging
from types import SimpleNamespace

import pytest

from deontic_jax import InputError, default_config
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.tagging.splits import read_splits
from deontic_jax.tagging.windows import TaggingData, class_weights, label_counts, training_windows


def data(**settings):
    return overridden(
        default_config("normmark"), {f"data.{k}": v for k, v in settings.items()}
    ).data


def windows(**settings):
    train = [
        Dialogue(str(d), tuple(Turn(f"{d}.{t}", "ab"[t % 2]) for t in range(12))) for d in range(5)
    ]
    extra = [Dialogue("x", (Turn("x", "a"),))]
    found = training_windows(
        SimpleNamespace(train=train, unlabelled=extra), data(**settings), lead_in=2, seed=0
    )
    return [w for w in found if w.labels], [w for w in found if not w.labels]


def rows(*label_lists):
    return [
        {"turns": [{"text": "hi", "label": label} for label in labels]} for labels in label_lists
    ]


def test_windows_cover_each_turn_once_and_lead_in_with_earlier_turns():
    labelled, _ = windows()
    assert [turn.text for w in labelled for turn in w.turns] == [
        f"{d}.{t}" for d in range(5) for t in range(12)
    ]
    assert [[turn.text for turn in w.lead_in] for w in labelled[2:4]] == [["0.8", "0.9"], []]


def test_no_label_beyond_the_budget_is_seen():
    labelled, unlabelled = windows(labelled_windows=4)
    assert (len(labelled), len(unlabelled)) == (4, 12)
    hidden = [t for w in labelled for t in w.lead_in] + [
        t for w in unlabelled for t in w.lead_in + w.turns
    ]
    assert {turn.label for turn in hidden} == {None}
    assert {w.turns for w in labelled} < {w.turns for w in windows(labelled_windows=8)[0]}
    with pytest.raises(InputError, match="only 15"):
        windows(labelled_windows=16)


def test_unlabelled_windows_can_be_left_out(configured):
    def read(use_unlabelled):
        changes = {"data.labelled_windows": 4, "data.use_unlabelled": use_unlabelled}
        return TaggingData(configured("normmark", changes), lead_in=1, can_use_unlabelled=True)

    used, left_out = read(True), read(False)
    assert used.unlabelled and (left_out.labelled, left_out.unlabelled) == (used.labelled, [])


def test_class_weights_range_from_none_to_scikit_learns_balanced():
    assert class_weights([30, 10], 0).tolist() == [1, 1]
    assert class_weights([30, 10], 1) == pytest.approx([40 / (2 * 30), 40 / (2 * 10)])


def test_one_class_is_refused():
    with pytest.raises(InputError, match="at least two classes"):
        label_counts(windows(window=1)[0][:1])


def test_a_lone_train_file_sets_dev_aside_and_keeps_every_class(jsonl, caplog):
    file = jsonl("train.jsonl", rows(*[["a", "b"]] * 5, *[[f"rare{n}"] for n in range(5)], [None]))
    with caplog.at_level(logging.INFO, "deontic_jax"):
        splits = read_splits(data(train=file))
    assert (len(splits.train), len(splits.dev), splits.test) == (9, 2, [])
    assert {turn.label for dialogue in splits.dev for turn in dialogue.turns} == {"a", "b"}
    assert "2 of the 10 labelled dialogues" in caplog.text


@pytest.mark.parametrize(
    ("labels", "message"),
    [([[None], [None]], "no labelled turn"), ([["a", "b"]], "too few labelled")],
)
def test_too_few_labels_name_the_file(jsonl, labels, message):
    with pytest.raises(InputError, match=f"train.jsonl has {message}"):
        read_splits(data(train=jsonl("train.jsonl", rows(*labels))))
