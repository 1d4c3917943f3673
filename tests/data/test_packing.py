import numpy as np
import pytest

from deontic_jax.data.batching import deal, epoch_batches, stack
from deontic_jax.data.packing import Packer, fill_rows, pack_all
from deontic_jax.pretrained.tokenizer import Tokens


def sequences(lengths):
    return [Tokens([n + 1] * length, [n % 2] * length, False) for n, length in enumerate(lengths)]


def unpacked(packed, count):
    return [packed.input_ids[packed.attention_mask == n + 1].tolist() for n in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_inference_batches_hold_every_sequence_once(seed):
    rng = np.random.default_rng(seed)
    given = sequences(rng.choice([2, 3, 20, 45, 96, 97, 400], 300))
    found = {}
    for members, packed in pack_all(given):
        found.update(zip(members, unpacked(packed, len(members)), strict=True))
        rows, columns = packed.starts[: len(members)].T
        assert (packed.position_ids[rows, columns] == 0).all()
        assert packed.input_ids[rows, columns].tolist() == [n + 1 for n in members]
    assert found == {n: tokens.ids for n, tokens in enumerate(given)}


def test_inference_leaves_less_than_a_quarter_of_a_batch_empty():
    for rows in range(1, 50):
        masks = [packed.attention_mask for _, packed in pack_all(sequences([64] * rows))]
        assert rows <= sum(map(len, masks)) < rows + 4


def test_a_batch_that_overflows_grows_and_loses_nothing():
    given = sequences([9] * 6)
    assert unpacked(Packer(slots=6, rows=1, width=10)(given), 6) == [t.ids for t in given]


def test_any_rows_take_at_most_six_shapes_in_training_and_in_inference():
    rng, pack = np.random.default_rng(0), Packer(slots=64, rows=8, width=20)
    assert len({pack(sequences([20] * n)).input_ids.shape for n in range(65)}) == 6
    sets = (sequences(rng.integers(1, top, n)) for top in (30, 513) for n in (1, 2, 7, 30, 99))
    assert len({packed.input_ids.shape for given in sets for _, packed in pack_all(given)}) == 6


def test_rows_are_filled_exactly_where_greedy_filling_is_not():
    lengths = [5, 4, 4, 3, 2, 2]
    assert [sum(lengths[i] for i in row) for row in fill_rows(lengths, 10)] == [10, 10]


def test_an_epoch_has_every_example_once_with_little_padding_and_few_shapes():
    sizes = np.random.default_rng(0).gamma(20, 1.4, 3000).astype(int)
    given, batches = sequences(sizes), epoch_batches(sizes, 32, seed=0, epoch=0)
    assert sorted(np.concatenate(batches)) == list(range(3000))
    masks = [Packer.fitted(sizes, 32)([given[i] for i in b]).attention_mask for b in batches]
    assert len({mask.shape for mask in masks}) <= 2
    assert sizes.sum() / sum(mask.size for mask in masks) > 0.92


def test_sequences_of_few_lengths_still_fit_the_first_shape():
    lengths = [26, 31, 38] * 11
    pack = Packer.fitted(lengths, 33)
    assert len(pack(sequences(lengths)).input_ids) == pack.rows


def test_epochs_differ_and_repeat():
    first, again, second = (epoch_batches(np.arange(50), 8, 0, epoch)[0] for epoch in (0, 0, 1))
    assert first.tolist() == again.tolist() != second.tolist()


def test_fewer_examples_than_a_batch_make_one_batch():
    assert [sorted(batch) for batch in epoch_batches(np.ones(3), 8, 0, 0)] == [[0, 1, 2]]


def test_shards_are_balanced():
    sizes = np.arange(8)
    assert [sizes[shard].sum() for shard in deal(np.arange(8), sizes, 4)] == [7] * 4


def test_stacking_pads_with_zeros():
    assert stack([np.ones((1, 2)), np.ones((2, 1))]).tolist() == [
        [[1, 1], [0, 0]],
        [[1, 0], [1, 0]],
    ]
