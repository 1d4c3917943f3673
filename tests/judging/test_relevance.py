import numpy as np

from deontic_jax.judging.relevance import balanced_threshold, other_norms


def test_a_mismatched_norm_always_differs():
    norms = ["a"] * 30 + ["b"]
    assert [norms[i] for i in other_norms(norms, seed=0)] == ["b"] * 30 + ["a"]
    assert not len(other_norms(["a", "a"], seed=0))


def test_the_threshold_is_the_best_of_all_cuts():
    rng = np.random.default_rng(0)
    true, random = rng.normal(1, 1, 60), rng.normal(-1, 2, 40)

    def worse_share(cut):
        return min((true >= cut).mean(), (random < cut).mean())

    best = max(map(worse_share, np.concatenate([true, random])))
    assert worse_share(balanced_threshold(true, random)) == best
