import numpy as np
import pytest
import sacrebleu
from sklearn.metrics import precision_recall_fscore_support

from deontic_jax.inverting.generator import Triple, evaluate_triples
from deontic_jax.reporting.bootstrap import difference, resampled
from deontic_jax.reporting.predictions import predictions_of


def turns(hits, dialogue_size=1):
    return [
        {"dialogue_id": n // dialogue_size, "turn": n, "label": "a", "predicted": "ab"[not hit]}
        for n, hit in enumerate(hits)
    ]


def verdict(set_name, action, norm, said="complies"):
    fields = {"set": set_name, "id": action, "action": action, "norm": norm}
    return fields | {"label": "complies", "verdict": said}


def whole(scored):
    return scored.tally.score(scored.tally.counts.sum(axis=0, keepdims=True))[0]


def compare(ours, theirs):
    a, b = ([predictions_of(run).scored("accuracy") for run in side] for side in (ours, theirs))
    return difference(0.0, *([resampled(each, whole(each)) for each in side] for side in (a, b)))


@pytest.mark.parametrize("dialogue_size", [1, 9])
def test_the_interval_is_that_of_the_normal_theory_for_independent_dialogues(dialogue_size):
    rng = np.random.default_rng(0)
    ours, theirs = rng.random((2, 400)) < 0.8, rng.random((1, 400)) < 0.6
    gaps = 100 * (ours.mean(axis=0) - theirs[0])
    half = 1.96 * gaps.std() / 20
    # Copies of a turn within its dialogue add no evidence.
    sides = ([turns(np.repeat(x, dialogue_size), dialogue_size) for x in y] for y in (ours, theirs))
    found = compare(*sides)
    assert found.clusters == 400
    assert found.interval == pytest.approx((gaps.mean() - half, gaps.mean() + half), abs=0.1 * half)


def test_items_are_paired_whatever_their_order():
    items = turns(np.random.default_rng(0).random(50) < 0.5)
    assert compare([items], [items[::-1]]).interval == (0, 0)


def test_other_items_or_other_gold_labels_are_not_paired():
    items = turns([True] * 20)
    for other in (items[1:], [{**items[0], "label": "b"}, *items[1:]]):
        assert compare([items], [other]) == (None, None, None, "test items differ")


def test_no_interval_rests_on_a_few_dialogues_or_on_another_score():
    items = turns([True, False] * 20, dialogue_size=20)
    assert compare([items], [items]).problem == "too few independent items"
    assert resampled(predictions_of(items).scored("accuracy"), stored=51.0) is None


def test_macro_scores_of_a_resample_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    gold, predicted = rng.choice([*"abc"], 30), rng.choice([*"abde"], 30)
    items = [
        {"norm": f"{n:02}", "label": gold[n], "predicted": predicted[n]} for n in range(30)
    ] + [{"norm": "unlabelled", "label": None, "predicted": "f"}]
    for size in (3, 30):  # The small one lacks some labels.
        drawn = rng.integers(30, size=size)
        expected = precision_recall_fscore_support(
            gold[drawn], predicted[drawn], average="macro", zero_division=0
        )
        for name, value in zip(("precision", "recall", "f1"), expected, strict=False):
            counts, score = predictions_of(items).scored(f"macro_{name}").tally
            assert score(counts[drawn].sum(axis=0, keepdims=True)) == pytest.approx(100 * value)


def test_the_generators_scores_come_from_its_predictions():
    triples = [
        Triple("it's bad", f"taking {n} cakes", f"It's bad to take {n} cakes.") for n in "123"
    ]
    written = ["It's bad to take 1 cakes.", "It is bad to take 2 cakes", ""]
    evaluation = evaluate_triples(lambda *_: written, triples)
    predictions = predictions_of(evaluation.predictions)
    found = {name: whole(predictions.scored(name)) for name in evaluation.scores}
    assert found == pytest.approx(evaluation.scores, abs=0.006)
    counts, score = predictions.scored("bleu").tally
    twice = sacrebleu.corpus_bleu([written[1]] * 2, [[triples[1].norm] * 2]).score
    assert score(2 * counts[1:2]) == pytest.approx(twice)


def test_a_story_is_one_cluster_under_all_its_norms():
    items = [
        verdict("conflicting", f"{action} {story}", f"{norm} {story}")
        for story in range(6)
        for action in ("helps", "leaves")
        for norm in ("Help", "Never help", "You may help")
    ]
    clusters = predictions_of(items).scored("conflicting").clusters
    assert np.bincount(clusters).tolist() == [6] * 6


def test_consistency_is_the_share_of_verdicts_that_flip():
    said = ["violates", "violates", "violates", "complies"]
    items = [verdict("original", str(n), f"Do {n}") for n in range(5)]
    items += [
        verdict("anti", str(n), f"Never do {n}", said[n]) | {"label": "violates"} for n in range(4)
    ]
    items.append(verdict("anti", "4", "Do 4"))  # Its norm was not inverted.
    assert whole(predictions_of(items).scored("consistency")) == 75
