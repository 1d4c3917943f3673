import jax
import numpy as np
import pytest

from deontic_jax import InputError, Tagger, dialogue_elbo, load
from deontic_jax.api.training import dry_run
from tests.conftest import PHRASES, small_talk

LONG = [turn for dialogue in small_talk(40, 3) for turn in dialogue["turns"]]


@pytest.fixture(scope="module")
def tagger(tagger_run):
    return Tagger(tagger_run)


def log_probs(tags):
    return np.log([list(tag.probs.values()) for tag in tags])


def test_streaming_equals_a_whole_dialogue_of_any_length(tagger):
    assert len(LONG) > 128
    whole = log_probs(tagger(LONG))
    _, scanned = jax.jit(lambda x: jax.lax.scan(tagger.advance, tagger.start(), x))(
        tagger.encode(LONG)
    )
    np.testing.assert_allclose(np.log(scanned), whole, atol=1e-2)

    carry, tags = tagger.start(), []
    for turn in LONG[:5]:
        carry, tag = tagger.step(carry, turn)
        tags.append(tag)
    np.testing.assert_allclose(log_probs(tags), whole[:5], atol=1e-2)


def test_the_place_of_a_turn_comes_from_the_carry(tagger):
    """An encoding from another place, or of a turn alone, gives the same tag."""
    encodings = tagger.encode([{"speaker": "A", "text": "please help"}] * 70)
    assert not np.allclose(encodings[0], encodings[9]) and np.allclose(encodings[63], encodings[69])
    first, tenth = (tagger.advance(tagger.start(), encodings[i])[1] for i in (0, 9))
    np.testing.assert_allclose(np.log(first), np.log(tenth), atol=1e-3)


def test_a_dialogue_does_not_depend_on_its_neighbours(tagger):
    _, none, second = tagger.dialogues([LONG[:4], [], LONG[4:9]])
    assert none == []
    np.testing.assert_allclose(log_probs(second), log_probs(tagger(LONG[4:9])), atol=1e-2)


def test_predictions_do_not_change_when_labels_do(tagger):
    assert tagger(LONG[:9]) == tagger([turn | {"label": "request"} for turn in LONG[:9]])


def test_chat_messages_are_turns_and_missing_roles_are_pointed_out(tagger, caplog):
    assert tagger([{"role": "a", "content": "hello there"}]) == tagger(
        [{"speaker": "A", "text": "hello there"}]
    )
    assert not caplog.text
    assert tagger(["hello there"])[0].predicted == "greeting"
    assert "speakers a, b" in caplog.text


def test_the_transitions_are_those_of_the_data(tagger):
    transitions = tagger.transitions()
    assert transitions[None]["greeting"] > 0.9
    assert transitions["greeting"] == pytest.approx(
        {"greeting": 0, "none": 0.5, "request": 0.5}, abs=0.25
    )


def test_sampled_turns_fit_their_label(tagger):
    for label, phrases in PHRASES.items():
        assert np.mean([text in phrases for text in tagger.sample(label, 20)]) > 0.6
    with pytest.raises(InputError, match="Choose from: greeting, none, request"):
        tagger.sample("apology")


def test_load_gives_normmark_itself(tagger, tagger_run):
    model, params = load(tagger_run)
    assert model.config.num_labels == 3
    jax.tree.map(np.testing.assert_array_equal, params, tagger.params)


def test_a_turn_of_another_type_is_refused_and_a_missing_one_is_empty(tagger):
    with pytest.raises(InputError, match="turn 2: 'text' holds a list where text is expected"):
        tagger(["hello", ("A", "hello")])
    assert tagger([float("nan")]) == tagger([""])


def test_dialogues_in_a_script_that_the_encoder_lacks_are_refused(tagger, configured, jsonl):
    mandarin = ["你好 朋友", "请 帮 我", "谢谢 你"]
    with pytest.raises(InputError, match="Most turns in the input are in a script"):
        tagger(mandarin)
    assert len(tagger([*mandarin, *["please help"] * 3])) == 6
    assert len(tagger(["👍 👍"] * 3)) == 3
    assert tagger.step(tagger.start(), mandarin[0])[1].predicted in tagger.labels

    test = jsonl("test.jsonl", [{"turns": [{"text": x, "label": "none"} for x in mandarin]}])
    with pytest.raises(InputError, match="Most turns in test"):
        dry_run(configured("normmark", {"data.test": test}), None, 1)


def test_a_runs_turns_give_the_elbo_that_it_learned(tagger_run):
    tagger = Tagger(tagger_run)

    def terms(*labels):
        texts = ("hello there", "please pass the bread")
        turns = tagger.turns([{"text": t, "label": x} for t, x in zip(texts, labels, strict=True)])
        return dialogue_elbo(tagger.model, tagger.params, turns, jax.random.key(0))

    right, wrong = terms("greeting", "Request"), terms("greeting", "none")
    assert right.log_q_c[1] > -0.1 and wrong.log_q_c[1] < -2
    assert -8 < right.reconstruction[1] < 0  # Chance would be about -14.
    assert terms("greeting", None).log_q_c[1] == 0
    with pytest.raises(InputError, match="no label 'hi'"):
        terms("hi", None)
