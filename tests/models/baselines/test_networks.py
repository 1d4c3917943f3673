import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import expit, log_softmax

from deontic_jax import NormMarkConfig, Turns
from deontic_jax.data.packing import Packer
from deontic_jax.models.baselines.lstm_encoder import LstmEncoder, StackedLstm
from deontic_jax.models.baselines.wsvae import WsVae, window_terms
from deontic_jax.pretrained.tokenizer import Tokens
from deontic_jax.tagging.batches import as_sentences

KEY = jax.random.key(0)


def textbook_lstm(layer, inputs):
    cell = output = np.zeros(len(layer["recurrent"]))
    for x in inputs:
        gates = x @ layer["input_gates"]["kernel"] + layer["input_gates"]["bias"]
        write, forget, content, show = np.split(gates + output @ layer["recurrent"], 4)
        cell = expit(forget + 2) * cell + expit(write) * np.tanh(content)
        output = expit(show) * np.tanh(cell)
        yield output


def test_packed_turns_equal_a_textbook_lstm_on_each():
    encoder = LstmEncoder(StackedLstm(vocab_size=9, size=4, dropout=0.5))
    params, sentences = jax.device_get(jax.jit(encoder.initial)(KEY)), [[3, 4, 5], [6], [7, 8]]
    packed = Packer(4, 1, 8)([Tokens(ids, [0] * len(ids), False) for ids in sentences])
    for ids, ours in zip(sentences, jax.jit(encoder)(params, packed), strict=False):
        first = textbook_lstm(params["layer_0"], params["words"]["embedding"][ids])
        second = list(textbook_lstm(params["layer_1"], first))
        np.testing.assert_allclose(ours, np.max(second, axis=0), atol=1e-5)


def test_the_terms_of_ws_vae_are_those_of_each_turn_alone(monkeypatch):
    monkeypatch.setattr(jax.random, "normal", lambda key, shape, *_: np.ones(shape, np.float32) / 3)
    model = WsVae(NormMarkConfig(3, 7, 5, latent_size=2, hidden_size=4, decoder_size=4))
    params = jax.jit(model.init)(KEY, jnp.zeros(5), jnp.zeros(5))["params"]
    tokens = np.array([[3, 4, 1], [5, 1, 0]])
    encodings = np.random.default_rng(0).normal(size=(1, 3, 5)).astype(np.float32)
    masks = np.array([[[2, 0, 0]], [[1, 0, 0]], [[1, 1, 0]]])
    turns = Turns(encodings, None, masks[0], masks[1] > 0, masks[2] > 0)
    words = Packer(3, 1, 8)(as_sentences(tokens))
    terms, holds_norm = jax.jit(window_terms, static_argnums=0)(model, params, turns, words, KEY)

    net, gold = model.bind({"params": params}), np.eye(3)[2]
    log_q = np.asarray(net.log_q_c(encodings[0]))
    mean, log_variance = np.asarray(net.q_z(encodings[0, 0], gold))
    z = mean + np.exp(log_variance / 2) / 3
    expected = {
        "log_q_c": [log_q[0, 2], 0, 0],
        "log_p_c": [np.log(1 / 3), 0, 0],
        "kl_c": [0, np.exp(log_q[1]) @ (log_q[1] - log_softmax(np.zeros(3))), 0],
        "kl_z": [np.sum(mean**2 + np.exp(log_variance) - log_variance - 1) / 2],
        "reconstruction": [net.decoder(tokens[0], z, gold, False)],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(getattr(terms, name)[0, : len(values)], values, atol=1e-5)

    last = list(textbook_lstm(jax.device_get(params["window_reader"]), np.exp(log_q[:2])))[-1]
    np.testing.assert_allclose(holds_norm, net.window_output(last), atol=1e-5)
