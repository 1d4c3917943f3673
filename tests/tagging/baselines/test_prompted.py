import jax
import numpy as np
import pytest

from deontic_jax import InputError, Tagger, default_config, load, load_tokenizer, train
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.tagging.baselines.prompts import Prompts, check_prompt
from tests.reference import stored

WORDS = ["hello", "there", "please", "help", "?", "greeting", "taking", "leave", "none"]
LABELS = ["greeting", "none", "taking_leave"]


@pytest.fixture
def config(configured, jsonl, tmp_path):
    folder = stored.with_words("flan-t5", tmp_path / "t5", WORDS)

    def make(text="hello there", labels=LABELS):
        path = jsonl("d.jsonl", [{"turns": [{"text": text, "label": label} for label in labels]}])
        data = dict.fromkeys(("data.train", "data.dev", "data.test"), path)
        changes = {
            "model.pretrained": str(folder),
            "model.prompt": "{turn} ?",
            "objective.rebalance": False,
        }
        return configured("prompted", data | changes)

    return make


def test_probabilities_are_the_likelihoods_of_each_label_decoded_alone(config, tmp_path):
    results = train(config(), tmp_path / "run")
    assert (results["steps"], results["test"]["accuracy"]) == (0, 33.33)

    model, params = load(config().model.pretrained)
    tokenizer, texts = load_tokenizer(tmp_path / "run"), ["hello", "please help " * 9, "hello"]
    targets = tokenizer(["greeting", "none", "taking leave"])
    ids, mask = targets["input_ids"], targets["attention_mask"]
    for text, tag in zip(texts, Tagger(tmp_path / "run")(texts), strict=True):
        inputs = tokenizer([f"{text} ?"] * 3)
        logits = jax.jit(model.apply)(
            {"params": params}, **inputs, target_ids=ids, target_mask=mask
        )
        each = np.take_along_axis(jax.nn.log_softmax(logits), ids[..., None], -1)[..., 0]
        expected = jax.nn.log_softmax((each * mask).sum(1) / results["calibration"]["temperature"])
        np.testing.assert_allclose(np.log(list(tag.probs.values())), expected, atol=1e-3)


def test_mandarin_turns_and_labels_are_refused(config, tmp_path):
    with pytest.raises(InputError, match="is for English"):
        train(config(text="你好，请帮我"), tmp_path / "turns")
    with pytest.raises(InputError, match="cannot spell the label '请求'"):
        train(config(labels=["none", "请求"]), tmp_path / "labels")


def test_a_long_turn_is_cut_and_the_question_is_not():
    prompts = Prompts("{previous}|{speaker}: {turn}|{labels}", LABELS, longest=5)
    turns = Turn("{labels} x", speaker="A"), Turn("b\nc", label="secret")
    assert prompts([Dialogue("", turns), Dialogue("", turns[1:])], "") == (
        [
            "(the dialogue begins)|A: {labe|greeting, none, taking leave",
            "{labe|someone: b c|greeting, none, taking leave",
            "(the dialogue begins)|someone: b c|greeting, none, taking leave",
        ],
        {"cut": 1},
    )


@pytest.mark.parametrize(
    "prompt", ["no turn", "{turn} {text}", "{turn.__class__}", "{turn:9}", "{"]
)
def test_a_faulty_prompt_is_refused(prompt):
    with pytest.raises(InputError, match="model.prompt"):
        check_prompt(prompt)


@pytest.mark.parametrize(
    ("reply", "index"),
    [
        ("Greeting", 0),
        (' **"Taking leave"**.', 2),
        ("Label: taking_leave\nThe speaker says goodbye.", 2),
        ("None. It is small talk.", 1),
        ('The label that fits this turn is "taking leave."', 2),
        ("This turn is a greeting.", 0),
        ('The label that fits this turn is "greeting, none', -1),
        ("This is not a greeting.", -1),
        ("greeting, none, taking leave", -1),
        ("None of these", -1),
        ("", -1),
    ],
)
def test_a_reply_is_a_label_only_if_it_says_nothing_else_first(reply, index):
    assert Prompts.of(default_config("remote"), LABELS).label_in(reply) == index
