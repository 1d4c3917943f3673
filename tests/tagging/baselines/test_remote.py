import hashlib
import json
import signal
import threading
import time

import numpy as np
import pytest
from sklearn.metrics import f1_score

from deontic_jax import InputError, Tagger, default_config, train
from deontic_jax.api.training import without_weights
from deontic_jax.configs.overrides import overridden
from deontic_jax.tagging.baselines.endpoint import Endpoint, replies_folder
from deontic_jax.training import hosts
from tests.conftest import PHRASES
from tests.tagging.baselines.stand_in import KEY, serving


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("DEONTIC_ENDPOINT", raising=False)
    with serving() as server:
        yield server


@pytest.fixture
def run(server, configured, tmp_path):
    def run(**model):
        model = {
            "endpoint": server.url,
            "name": "tiny",
            "prompt": "{turn}",
            "concurrency": 1,
        } | model
        return train(
            configured("remote", {f"model.{k}": v for k, v in model.items()}), tmp_path / "run"
        )

    return run


@pytest.mark.parametrize(
    ("api", "path"), [("chat", "/v1/chat/completions"), ("completions", "/v1/completions")]
)
def test_replies_are_scored_and_strays_counted(run, server, tmp_path, caplog, api, path):
    results = run(api=api)
    rows = [json.loads(line) for line in (tmp_path / "run/predictions.jsonl").open()]
    strays = [row for row in rows if row["text"] == "please help"]
    assert results["counts"]["test"]["no_label"] == len(strays) > 0
    assert f"{len(strays)} of {len(rows)} replies in test are no label" in caplog.text
    assert all(row["predicted"] == (None if row in strays else row["label"]) for row in rows)
    gold, predicted = [row["label"] for row in rows], [str(row["predicted"]) for row in rows]
    f1 = f1_score(gold, predicted, labels=list(PHRASES), average="macro")
    assert results["test"]["macro_f1"] == round(100 * f1, 2)

    assert {request[:2] for request in server.requests} == {(path, f"Bearer {KEY}")}
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert KEY.encode() not in written and KEY not in caplog.text


def test_no_question_is_asked_twice_even_after_a_failure(
    run, server, configured, deontic, tmp_path
):
    server.faults += [None, None, 401]
    with pytest.raises(InputError, match=r"status 401 \(refused\).*OPENAI_API_KEY"):
        run()
    run(timeout=5.0)
    asked = [json.dumps(body) for *_, body in server.requests]
    assert len(set(asked)) == len(asked) - 1

    code, out, _ = deontic("tag", configured("remote").data.test, "--model", tmp_path / "run")
    assert (code, len(server.requests)) == (0, len(asked)) and "greeting" in out


def test_an_interrupt_does_not_wait_for_a_server_that_hangs(server):
    server.faults.append("silence")
    model = overridden(default_config("remote"), {"model.retries": 0}).model
    before = signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt():
        while not server.requests:
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        Endpoint(server.url, model)(["hello there"])
    signal.signal(signal.SIGINT, before)
    assert not server.gave_up


def test_passing_faults_are_retried(run, server):
    server.faults += [429, 500, "silence"]
    assert run(timeout=1.0)["dev"]["accuracy"] > 50
    assert len({json.dumps(body) for *_, body in server.requests[:4]}) == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("silence", "no reply in 1 s"),
        (500, r"status 500 \(Bad \[the key\]\)"),
        (307, "status 307"),
        (200, "format"),
    ],
)
def test_a_lasting_fault_is_named(run, server, fault, cause):
    server.faults += [fault] * 99
    with pytest.raises(InputError, match=cause):
        run(timeout=1.0, retries=0)
    assert {path for path, *_ in server.requests} == {"/v1/chat/completions"}


def test_a_strangers_workdir_sends_nothing_until_its_server_is_named(
    run, server, tmp_path, monkeypatch
):
    run()
    server.requests.clear()
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "another user"))
    with pytest.raises(InputError, match="Set DEONTIC_ENDPOINT"):
        Tagger(tmp_path / "run")
    assert not server.requests
    monkeypatch.setenv("DEONTIC_ENDPOINT", server.url)
    tags = Tagger(tmp_path / "run")(["hello there", "unheard of"])
    assert [tag.predicted for tag in tags] == ["greeting", None]


@pytest.mark.parametrize(
    "address",
    ["", "{host}", "http://127.0.0.256/v1", "http://me:secret@{host}", "http://{host}?key=secret"],
)
def test_an_address_that_is_none_or_holds_a_secret_is_refused(run, server, tmp_path, address):
    with pytest.raises(InputError, match="model.endpoint") as refusal:
        run(endpoint=address.format(host=server.url.removeprefix("http://")))
    assert "secret" not in str(refusal.value) and not (tmp_path / "run/config.json").exists()


def ask(server):
    model = overridden(default_config("remote"), {"model.name": "tiny"}).model
    return Endpoint(server.url, model, lambda text: text == "Greeting.")(["hello there"])[0]


@pytest.mark.parametrize(
    ("reply", "given"),
    [
        ((None, "stop"), ""),
        ((" ", "stop"), ""),
        (("none", "content_filter"), ""),
        (("Let me see. It is", "length"), "Let me see."),
    ],
)
def test_an_empty_or_cut_off_reply_is_not_kept(server, reply, given):
    server.edit = lambda *_: reply
    assert ask(server) == given
    server.edit = lambda said, _: (said, "stop")
    assert ask(server) == "Greeting."


@pytest.mark.parametrize("start", [None, "none", "<think>None. Or"])
def test_a_cut_off_reply_is_asked_for_with_more_room(server, start):
    def reasoning(said, request):
        is_cut = request["max_tokens"] < 500
        return (start, "length") if is_cut else (f"<think>None.</think> {said}", "stop")

    server.edit = lambda *_: (start, "length")
    with pytest.raises(InputError, match="still cut off.*Raise model.max_tokens"):
        ask(server)
    server.edit = reasoning
    assert ask(server) == "Greeting."


def test_an_answer_that_ends_before_the_cut_is_whole(server):
    server.edit = lambda said, _: (f"{said} That is because", "length")
    assert [ask(server), ask(server), len(server.requests)] == ["Greeting.", "Greeting.", 1]


def test_a_reply_that_was_kept_without_its_finish_reason_is_asked_for_again(server):
    question = ["chat", {"model": "tiny", "temperature": 0, "max_tokens": 16}, "hello there"]
    name = hashlib.sha256(json.dumps(question).encode()).hexdigest()[:32]
    replies_folder(server.url).mkdir(parents=True)
    (replies_folder(server.url) / f"{name}.json").write_text('"Gre"')
    assert ask(server) == "Greeting."


@pytest.mark.parametrize(
    ("rejects", "sent"),
    [
        (["temperature"], {"max_tokens"}),
        (["max_tokens"], {"max_completion_tokens", "temperature"}),
        (["max_tokens", "max_completion_tokens", "temperature"], set()),
    ],
)
def test_settings_that_a_server_rejects_are_left_out(server, rejects, sent):
    server.rejects = rejects
    assert ask(server) == "Greeting."
    assert set(server.requests[-1][2]) == {"model", "messages", *sent}


def test_a_request_that_is_bad_without_any_setting_is_named(server):
    server.rejects = ["messages"]
    with pytest.raises(InputError, match=r"status 400 \(Bad messages"):
        ask(server)


def test_a_silent_server_gives_no_score(run, server, tmp_path):
    server.edit = lambda *_: ("", "stop")
    with pytest.raises(InputError, match="got an empty or withheld reply"):
        run()
    assert not (tmp_path / "run/results.json").exists()


def test_only_the_first_host_asks(server, configured, monkeypatch):
    task = without_weights(configured("remote", {"model.endpoint": server.url, "model.name": "a"}))
    questions = task.encoder.read(task.data.splits.dev, "dev")
    from_first = iter([None, ["Greeting."] * len(questions.prompts)])  # No error, then replies.
    monkeypatch.setattr(hosts, "is_first", lambda: False)
    monkeypatch.setattr(hosts, "gather", lambda own: [next(from_first), own])
    encoded = task.encoder.encode(lambda calls: (np.ones((64, 3)) for _ in calls), questions)
    assert encoded.counts["no_label"] == 0 and not server.requests


def test_a_damaged_reply_is_asked_for_again(server):
    ask(server)
    (kept,) = replies_folder(server.url).iterdir()
    kept.write_bytes(kept.read_bytes().replace(b"Greeting", b"Greetinf"))
    assert [ask(server), ask(server), len(server.requests)] == ["Greeting.", "Greeting.", 2]
