import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from deontic_jax.models.decoding import Search, SpecialTokens, decode, top_k

TOKENS = SpecialTokens(start=0, end=1, pad=-1)


@pytest.mark.parametrize("length_penalty", [0.0, 1.0, 2.0])
def test_a_wide_beam_finds_the_best_of_all_sequences(length_penalty):
    # [row, the token before the last, the last, the next]: the state must follow `parents`.
    table = jax.nn.log_softmax(2 * np.random.default_rng(0).normal(size=(8, 3, 3, 3)))
    rows = np.arange(len(table))[:, None]

    def step(earlier, tokens, parents, position):
        return table[rows, earlier[rows, parents], tokens], tokens

    def score(log_probs, ids):
        total = sum(log_probs[gram] for gram in zip((0, 0, *ids), (0, *ids), ids, strict=False))
        return total / len(ids) ** length_penalty

    every = {
        ids[: ids.index(1) + 1] if 1 in ids else ids
        for ids in itertools.product(range(3), repeat=4)
    }
    search = Search(5, num_beams=24, length_penalty=length_penalty, early_stopping="never")
    found = decode(step, jnp.zeros((len(table), 24), jnp.int32), len(table), TOKENS, search)
    for ids, log_probs in zip(found.tolist(), np.asarray(table), strict=True):
        best = max(score(log_probs, other) for other in every)
        assert score(log_probs, [i for i in ids[1:] if i != -1]) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("num_beams", [1, 2])
def test_stops_once_every_row_has_ended(num_beams):
    positions = []

    def step(state, tokens, parents, position):
        jax.debug.callback(positions.append, position)
        is_due = position >= jnp.array([1, 3])[:, None, None]
        logits = jnp.where(is_due, jnp.array([0.0, 20, 0, 0]), jnp.array([0.0, -20, 2, 1]))
        return jnp.broadcast_to(logits, (*tokens.shape, 4)), state

    ids = decode(step, None, 2, TOKENS, Search(50, num_beams=num_beams))
    assert ids[:, :6].tolist() == [[0, 2, 1, -1, -1, -1], [0, 2, 2, 2, 1, -1]]
    assert len(positions) == 4


@pytest.mark.parametrize(
    "settings",
    [
        {"max_length": 1},
        {"num_beams": 0},
        {"early_stopping": "no"},
        {"top_p": 0},
        {"temperature": -1},
    ],
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        Search(**settings)


@pytest.mark.parametrize("size", [100, 1024, 3001])
def test_the_search_by_blocks_finds_what_a_full_sort_does_ties_included(size):
    scores = np.random.default_rng(size).integers(0, 400, (3, 2, size)).astype(np.float32)
    scores[0, 0, 5:] = -np.inf
    values, places = top_k(scores, 4)
    expected = np.argsort(-scores, axis=-1, kind="stable")[..., :4]
    np.testing.assert_array_equal(places, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(scores, expected, -1))


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, [4, 1, 8, 3]),
        ({"temperature": 0.5}, [16, 1, 64, 9]),
        ({"temperature": 0}, [0, 0, 1, 0]),
        ({"top_k": 2}, [4, 0, 8, 0]),
        ({"top_p": 0.8}, [4, 0, 8, 3]),
        ({"top_p": 0.01}, [0, 0, 1, 0]),
        ({"top_k": 3, "top_p": 0.78}, [4, 0, 8, 0]),  # The two best hold 12/15 of the three.
        ({"min_length": 3, "top_k": 9}, [4, 0, 8, 3]),
    ],
)
def test_samples_follow_the_shaped_distribution_at_each_position(settings, weights):
    def step(state, tokens, parents, position):
        return jnp.broadcast_to(jnp.log(jnp.array([4.0, 1, 8, 3])), (*tokens.shape, 4)), state

    ids = np.asarray(decode(step, None, 20_000, TOKENS, Search(3, **settings), jax.random.key(0)))
    for drawn in (ids[:, 1], ids[ids[:, 1] == 2, 2]):
        shares = np.bincount(drawn, minlength=4) / len(drawn)
        np.testing.assert_allclose(shares, np.divide(weights, sum(weights)), atol=0.015)
        assert (shares > 0).tolist() == [weight > 0 for weight in weights]


def test_sampling_needs_a_key_and_one_beam():
    with pytest.raises(ValueError, match="Give a key"):
        decode(None, None, 1, TOKENS, Search(top_k=5))
    with pytest.raises(ValueError, match="one beam"):
        decode(None, None, 1, TOKENS, Search(num_beams=2), jax.random.key(0))
