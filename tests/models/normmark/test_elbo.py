import dataclasses
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy import special, stats

from deontic_jax import NormMark, NormMarkConfig, Turns, dialogue_elbo, turn_elbo
from deontic_jax.data.batching import stack
from deontic_jax.data.packing import Packer
from deontic_jax.models.normmark import chain
from deontic_jax.models.normmark.chain import sample_turn, transition_matrix
from deontic_jax.models.normmark.distributions import (
    Gaussian,
    categorical_kl,
    gaussian_kl,
    gumbel_softmax,
)
from deontic_jax.models.normmark.elbo import Objective, Terms, packed_elbo
from deontic_jax.tagging.batches import as_sentences

KEY = jax.random.key(0)
TINY = NormMarkConfig(
    3, vocab_size=6, encoding_size=3, latent_size=1, hidden_size=8, decoder_size=4
)


def make(**changes):
    """A model with parameters far from their initial symmetry."""
    model, rng = NormMark(dataclasses.replace(TINY, **changes)), np.random.default_rng(0)
    shapes = jax.eval_shape(model.init, KEY)["params"]
    return model, jax.tree.map(lambda x: np.float32(rng.normal(0, 0.5, x.shape)), shapes)


def dialogue(labels, seed=0):
    rng, n = np.random.default_rng(seed), len(labels)
    tokens = rng.integers(1, 6, (n, 3)) * (np.arange(3) < rng.integers(1, 4, (n, 1)))
    known = np.array([label is not None for label in labels])
    label = np.array([label or 0 for label in labels])
    return Turns(np.float32(rng.normal(size=(n, 3))), tokens, label, known, np.ones(n, bool))


def tag(model, params, encodings):
    def step(carry, encoding):
        return chain.tag_turn(model, params, carry, encoding)

    return jax.lax.scan(step, model.start(params), encodings)[1]


def close(a, b, atol=1e-5):
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, atol=atol, rtol=1e-5), a, b)


@pytest.mark.parametrize(
    "changes", [{}, {"order": 3, "extended": True, "exact_sum": True, "encoding_dropout": 0.3}]
)
def test_the_scan_equals_a_plain_loop(changes):
    model, params = make(**changes)
    turns = dialogue([0, None, None, 2, None])
    scanned = dialogue_elbo(model, params, turns, KEY, train=True)
    carry, step = model.start(params), jax.jit(turn_elbo, static_argnums=(0, 5))
    for n in range(5):
        turn = Turns(*(field[n] for field in turns))
        carry, terms = step(model, params, carry, turn, jax.random.fold_in(KEY, n), True)
        close(terms, Terms(*(np.asarray(field)[n] for field in scanned)))
    assert (np.asarray(scanned.kl_c) > 0).tolist() == (~turns.is_labelled).tolist()
    assert (np.asarray(scanned.log_p_c) < 0).tolist() == turns.is_labelled.tolist()


@pytest.mark.parametrize("changes", [{"decoder_skip": True, "extended": True}, {"exact_sum": True}])
def test_packed_words_give_the_terms_and_gradient_of_padded_ones(changes):
    model, params = make(**changes)
    batch = stack([dialogue([0, None, 1], seed=1), dialogue([None, 2], seed=2)])
    sentences = as_sentences(batch.tokens[batch.is_real])
    words = Packer(slots=6, rows=3, width=9)(sentences, np.flatnonzero(batch.is_real))
    keys = jax.random.split(jax.random.split(KEY)[1], 2)

    def with_gradient(terms_of):
        gradient = jax.grad(lambda params: terms_of(params).elbo.sum())
        return jax.jit(lambda params: (terms_of(params), gradient(params)))(params)

    close(
        with_gradient(lambda p: packed_elbo(model, p, batch, words, KEY)),
        with_gradient(lambda p: jax.vmap(lambda *x: dialogue_elbo(model, p, *x))(batch, keys)),
        atol=1e-4,
    )


def test_the_kl_terms_equal_sampled_estimates():
    keys = jax.random.split(KEY, 100_000)
    q = Gaussian(np.array([0.5, -1.0]), np.array([-1.0, 0.3]))
    p = Gaussian(np.array([0.0, 0.4]), np.array([0.5, -0.2]))
    z = jax.jit(jax.vmap(q.sample))(keys)
    log_q, log_p = (stats.norm.logpdf(z, m, np.exp(v / 2)).sum(1) for m, v in (q, p))
    assert gaussian_kl(q, p) == pytest.approx(np.mean(log_q - log_p), abs=0.03)

    log_q, log_p = np.log([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])
    c = np.argmax(gumbel_softmax(jax.random.gumbel(keys[0], (len(keys), 3)), log_q, 0.5), 1)
    assert categorical_kl(log_q, log_p) == pytest.approx(np.mean((log_q - log_p)[c]), abs=0.02)


def by_enumeration(model, params, turns):
    """log p(s, known c) and the ELBO of two turns: every path of c, and quadrature over z."""
    nodes, node_weights = np.polynomial.hermite_e.hermegauss(24)
    grid_weights = np.outer(node_weights, node_weights).ravel() / (2 * np.pi)
    noise = np.array(list(itertools.product(nodes, nodes)))
    net, states = model.bind({"params": params}), jnp.eye(4)

    def log_density(gaussian, z):
        return jax.scipy.stats.norm.logpdf(z, gaussian.mean, jnp.exp(gaussian.log_variance / 2))[0]

    def along(path, noise, from_posterior):
        """log p(s | z, c), log p(c), log q(c), and log p(z) − log q(z)."""
        c_before, z_before, sums = 3, params["first_latent"], jnp.zeros(4)
        for t, h in enumerate(turns.encoding):
            p_z, q_z = net.p_z(z_before[None]), net.q_z(h, z_before[None])
            mean, log_variance = q_z if from_posterior else p_z
            z, c = mean + jnp.exp(log_variance / 2) * noise[t], path[t]
            sums += jnp.array([
                net.decoder(turns.tokens[t], z, states[c, :3], False),
                net.log_p_c(states[c_before][None])[c],
                0.0 if turns.is_labelled[t] else net.log_q_c(h, states[c_before][None])[c],
                log_density(p_z, z) - log_density(q_z, z),
            ])  # fmt: skip
            c_before, z_before = c, z
        return sums

    choices = [
        [c] if known else range(3) for c, known in zip(turns.label, turns.is_labelled, strict=True)
    ]
    paths = np.array(list(itertools.product(*choices)))

    def table(from_posterior):  # [term, path, node]
        over_nodes = jax.vmap(lambda path, e: along(path, e, from_posterior), (None, 0), 1)
        return np.asarray(jax.jit(jax.vmap(over_nodes, (0, None), 1))(paths, noise), float)

    words, log_p_c, _, _ = table(False)
    log_likelihood = special.logsumexp(words + log_p_c, b=grid_weights)
    words, log_p_c, log_q_c, z_ratio = table(True)
    elbo = np.sum(grid_weights * np.exp(log_q_c) * (words + log_p_c - log_q_c + z_ratio))
    return log_likelihood, elbo


@pytest.mark.parametrize("labels", [(None, None), (None, 1)])
def test_the_elbo_equals_enumeration_and_stays_below_the_log_likelihood(labels):
    model, params = make(exact_sum=True, decoder_skip=labels[1] is None)
    turns = dialogue(labels)
    draw = jax.vmap(lambda key: dialogue_elbo(model, params, turns, key).elbo.sum())
    draws = np.asarray(jax.jit(draw)(jax.random.split(KEY, 20_000)), float)
    log_likelihood, elbo = by_enumeration(model, params, turns)
    assert draws.mean() == pytest.approx(elbo, abs=4 * draws.std() / len(draws) ** 0.5)
    assert draws.mean() < log_likelihood


def test_a_cold_gumbel_sample_agrees_with_the_exact_sum_on_average():
    def mean_terms(**changes):
        model, params = make(**changes)
        draw = jax.vmap(lambda key: dialogue_elbo(model, params, dialogue([None, None, 1]), key))
        return jax.tree.map(lambda x: np.mean(x, 0), jax.jit(draw)(jax.random.split(KEY, 20_000)))

    close(mean_terms(temperature=0.01), mean_terms(exact_sum=True), atol=0.03)


def test_padding_changes_neither_loss_nor_gradients():
    model, params = make(order=2, extended=True, shared_size=4, encoding_dropout=0.3)
    turns, real = dialogue([1, None, 2]), np.array([1, 3, 4])
    padded = dialogue([2] * 6, seed=1)._replace(is_real=np.isin(np.arange(6), real))
    padded.encoding[:] = np.nan
    for target, field in zip(padded[:4], turns, strict=False):
        target[real] = field
    padded = padded._replace(tokens=np.pad(padded.tokens, [(0, 0), (0, 2)]))

    @jax.jit
    @jax.value_and_grad
    def objective(params, turns):
        terms = dialogue_elbo(model, params, turns, KEY, train=True)
        return Objective(free_nats=0.1, own_feedback=0.5)(terms, turns, jnp.ones(3), 1.0).sum()

    close(objective(params, padded), objective(params, turns))


@pytest.mark.parametrize(
    ("changes", "reaches"),
    [
        ({"zero": True}, []),
        ({"zero": True, "extended": True}, [1]),
        ({}, [1, 2]),
        ({"order": 2}, [1, 2]),
    ],
)
def test_which_later_turns_an_earlier_turn_reaches(changes, reaches):
    model, params = make(**changes)
    encodings = dialogue([None] * 3).encoding
    changed = encodings + np.float32([[3], [0], [0]])
    before, after = jax.jit(jax.vmap(lambda x: tag(model, params, x)))(
        np.stack([encodings, changed])
    )
    assert [t for t in (1, 2) if np.abs(before[t] - after[t]).max() > 1e-6] == reaches


def test_tagging_sums_over_every_path_of_earlier_labels():
    model, params = make()
    encodings, net = dialogue([None] * 3).encoding, model.bind({"params": params})
    q = np.exp(jax.jit(jax.vmap(lambda h: net.log_q_c(h, jnp.eye(4)[:, None])))(encodings))
    last = np.zeros(3)
    for a, b, c in itertools.product(range(3), repeat=3):
        last[c] += q[0, 3, a] * q[1, a, b] * q[2, b, c]
    close(tag(model, params, encodings)[2], last)


def test_the_objective_is_the_papers_by_default_and_each_remedy_changes_its_term():
    terms = Terms(*np.float32([[-9, -7], [1, 2], [0, 0.5], [-0.25, 0], [-2, 0], [-4, 0]]))
    turns, weights = dialogue([1, None]), np.float32([9, 1, 9])

    def value(weights=weights, **settings):
        return Objective(**settings)(terms, turns, weights, 0.1).tolist()

    assert value() == [-9 - 1 - 0.25 - 2, -7 - 2 - 0.5]
    assert value(labelled_weight=2, alpha=3) == [2 * (-10.25 - 6), -9.5]
    assert value(weights * 3) == [-10.25 - 6, -9.5]
    assert value(reconstruction_weight=0) == [-3.25, -2.5]
    assert value(kl_warmup=0.2) == [-11.75, -8.25]
    assert value(free_nats=1.5) == [-12.75, -9.5]
    assert value(kl_c_weight=0) == [-12.25, -9]
    assert value(own_feedback=1) == [-14.25, -9.5]


def test_a_label_or_token_out_of_range_gives_nan_and_not_a_perfect_score():
    model, params = make()
    turns = dialogue([0, None, 3])._replace(label=np.array([0, -1, 3]))
    assert np.isnan(dialogue_elbo(model, params, turns, KEY).elbo).tolist() == [False, False, True]
    turns = dialogue([0, None, 2])
    turns.tokens[2, -1] = 6
    assert np.isnan(dialogue_elbo(model, params, turns, KEY).elbo).tolist() == [False, False, True]


def test_samples_follow_the_decoders_own_probabilities():
    model, params = make(decoder_skip=True)
    params["decoder"]["shortcut"]["kernel"][0] = 0
    params["decoder"]["from_latent"]["kernel"] *= 0
    params["decoder"]["output"]["bias"][[0, 2]] = -30  # Padding and unknown words are never drawn.
    draw = jax.vmap(lambda key: sample_turn(model, params, jnp.array(1), key, 2, 1.0))
    turns, counts = np.unique(
        jax.jit(draw)(jax.random.split(KEY, 20_000)), axis=0, return_counts=True
    )
    net = model.bind({"params": params})
    log_p = jax.jit(jax.vmap(lambda s: net.decoder(s, jnp.zeros(1), jnp.eye(3)[1], False)))(turns)
    close(counts / counts.sum(), np.exp(log_p), atol=0.015)


def test_a_known_chain_with_ambiguous_turns_is_recovered_and_beats_zero():
    rng = np.random.default_rng(0)
    truth = np.array([[0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [0.8, 0.1, 0.1]])
    labels = np.zeros((600, 6), int)
    for t in range(1, 6):
        labels[:, t] = [rng.choice(3, p=truth[c]) for c in labels[:, t - 1]]
    is_clear = rng.random(labels.shape) < 0.5  # The other turns say nothing of their label.
    encodings = np.float32(np.eye(3)[labels] * is_clear[..., None])
    tokens = np.where(is_clear, 3 + labels, 2)[..., None].repeat(2, -1)
    known = rng.random(labels.shape) < 0.7
    data = Turns(encodings, tokens, labels * known, known, np.ones_like(known))

    def trained(zero):
        model = NormMark(dataclasses.replace(TINY, zero=zero, exact_sum=True))
        optimizer = optax.adam(optax.linear_schedule(0.05, 0, 300))

        def loss(params, key):
            rows = jax.random.randint(key, (48,), 0, 400)
            batch = jax.tree.map(lambda x: jnp.asarray(x)[rows], data)
            elbo = jax.vmap(lambda turns, key: dialogue_elbo(model, params, turns, key))
            return -Objective(alpha=5)(
                elbo(batch, jax.random.split(key, 48)), batch, jnp.ones(3), 1
            ).mean()

        def step(state, key):
            updates, optimizer_state = optimizer.update(jax.grad(loss)(state[0], key), state[1])
            return (optax.apply_updates(state[0], updates), optimizer_state), None

        @jax.jit
        def run():
            params = model.init(KEY)["params"]
            (params, _), _ = jax.lax.scan(
                step, (params, optimizer.init(params)), jax.random.split(KEY, 300)
            )
            probs = jax.vmap(lambda x: tag(model, params, x))(encodings[400:])
            return transition_matrix(model, params), jnp.mean(probs.argmax(-1) == labels[400:])

        return run()

    (transitions, accuracy), (_, zero_accuracy) = trained(False), trained(True)
    close(transitions, np.vstack([truth, [1, 0, 0]]), atol=0.08)
    assert accuracy > zero_accuracy + 0.1
